"""Guess missing links of a relationship type. Guesses are never stored.

  qa-agent predict ACTED_IN --plot roc.png

First, 30% of the links are hidden to test the method. Its AUC is the chance that a hidden link scores above an
unlinked pair: 1 is perfect and 0.5 is a coin toss.
"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from qa_agent import progress
from qa_agent.assistant import Assistant
from qa_agent.cli.node_names import names_of
from qa_agent.cli.options import add_graph_options, settings_from
from qa_agent.cli.recipe_options import add_recipe_options, listed, recipe_from
from qa_agent.cli.render import add_format_option, show
from qa_agent.embed.recipe import COMBINED, PREDICT_RECIPE, PREDICTORS
from qa_agent.execution import Answer, Status

if TYPE_CHECKING:
    from qa_agent.embed.prediction import Prediction

PLOTTED = ("subgraph2vec", "regpattern2vec", "metapath2vec", "paths")


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("type", metavar="TYPE")
    add("--for", dest="name", metavar="NAME", help="guess only this node's links")
    add("--label", help="that node's label, if its name is not enough")
    add("--top", type=int, default=20, metavar="N", help="how many to list (default: %(default)s)")
    add("--method", choices=PREDICTORS, default=COMBINED, type=str.lower, help="default: %(default)s")
    add("--compare", nargs="+", type=str.lower, metavar="METHOD", help="test these methods too")
    add("--plot", type=Path, metavar="FILE", help=f"draw ROC curves (default --compare: {','.join(PLOTTED)})")
    add_format_option(parser)
    add_recipe_options(parser, PREDICT_RECIPE)
    add_graph_options(parser)


def run(args: Namespace) -> int:
    compare = listed(args.compare) or (PLOTTED if args.plot else ())
    recipe = recipe_from(args, PREDICT_RECIPE.method)
    if args.plot:
        from qa_agent.embed import plot

        plot.check(args.plot)
    with Assistant(settings_from(args)) as assistant:
        node = assistant.find(args.name, args.label).element_id if args.name is not None else None
        found = assistant.embedder.predict(args.type, args.top, args.method, compare, node, recipe)
        names = names_of(assistant, (end for guess in found.guesses for end in (guess.start, guess.end)))
    notes = _notes(found)
    answer = Answer(
        args.type,
        Status.ANSWERED,
        " ".join(notes),
        notes,
        reading=f"{found.type} links that may be missing, guessed by the {found.method} method.",
        columns=["from", "guessed_link", "to", "score"],
        rows=[
            [names[guess.start], f"{found.type}?", names[guess.end], round(guess.score, 3)] for guess in found.guesses
        ],
        graph=assistant.graph.name,
    )
    if args.format == "json":
        auc = {
            name: {"random": score.random.auc, "degree_matched": score.matched.auc}
            for name, score in found.scores.items()
        }
        print(json.dumps(answer.to_dict() | {"auc": auc, "hidden": found.hidden, "hits": found.hits}))
    else:
        show(answer, args.format)
    if args.plot:
        plot.save_curves(args.plot, f"{found.type}: {found.hidden:,} hidden links", found.scores)
        progress.tell(f"Drew {args.plot}.")
    return 0


def _notes(found: "Prediction") -> list[str]:
    scores = [f"  {name}: {score.random.auc:.3f} and {score.matched.auc:.3f}" for name, score in found.scores.items()]
    return [
        "These are guesses, not facts, and none was stored. A score ranks them; it is no probability.",
        f"With {found.hidden:,} links hidden as a test, {found.hits[0]} of the best {found.hits[1]} guesses "
        "over the whole graph were hidden links.",
        "AUC on those links, against random pairs and against degree-matched pairs:",
        *scores,
        *found.notes,
    ]
