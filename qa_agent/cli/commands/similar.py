"""List the nodes most like a named one, with the shared neighbours that explain each.

  qa-agent similar "Toy Story"

Nodes are ranked by the neighbours and the words that they share, as in questions ("films like Toy Story").
--by shared only counts neighbours. After `qa-agent embed`, --by vectors ranks by the stored vectors.
"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from qa_agent.assistant import Assistant
from qa_agent.cli.node_names import names_of
from qa_agent.cli.options import add_graph_options, settings_from
from qa_agent.cli.render import add_format_option, show
from qa_agent.embed.embedder import RANKINGS, check_top
from qa_agent.execution import Answer, Status

LIKENESS = "likeness"
FAINT = 0.1


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="+", metavar="NAME")
    parser.add_argument("--label", help="the node's label, if its name is not enough")
    parser.add_argument("--top", type=int, default=10, metavar="N", help="how many to list (default: %(default)s)")
    parser.add_argument(
        "--by", choices=(LIKENESS, *RANKINGS), default=LIKENESS, type=str.lower, help="default: %(default)s"
    )
    add_format_option(parser)
    add_graph_options(parser)


def run(args: Namespace) -> int:
    with Assistant(settings_from(args)) as assistant:
        node = assistant.find(" ".join(args.name), args.label)
        check_top(args.top)
        scores = assistant.searcher.alike(node.element_id, [node.label], args.top + 1) if args.by == LIKENESS else {}
        if scores:
            found = assistant.embedder.explain(node.element_id, scores, args.top)
        else:
            # With no neighbour or word in common, stored vectors are all that is left to go by.
            by = RANKINGS[0] if args.by == LIKENESS else args.by
            found = assistant.embedder.similar(node.element_id, node.label, args.top, by)
        names = names_of(assistant, (element_id for alike in found for element_id in (alike.node, *alike.through)))
        by_words = {}
        if scores and not all(alike.shared for alike in found):
            by_words = assistant.searcher.words_in_common(node.element_id, [alike.node for alike in found])
        unfinished = assistant.embedder.vectors_are_unfinished()
    columns = [node.label.lower(), "shared", "cosine", "through"]
    rows = [
        [
            names[alike.node],
            alike.shared,
            alike.cosine and round(alike.cosine, 3),
            [names[neighbour] for neighbour in alike.through],
        ]
        for alike in found
    ]
    how = "the cosine of their stored vectors" if args.by == "vectors" else "number of shared neighbours"
    if all(alike.cosine is None for alike in found):
        columns, rows = columns[:2] + columns[3:], [row[:2] + row[3:] for row in rows]
    elif args.by != "vectors":
        how += ", then by their stored vectors"
    if by_words:
        columns.append("words")
        rows = [[*row, by_words.get(alike.node, [])] for row, alike in zip(rows, found, strict=True)]
    if scores:
        how = "the neighbours and the words that they share"
        columns, rows = (
            [*columns, LIKENESS],
            [[*row, scores[alike.node]] for row, alike in zip(rows, found, strict=True)],
        )
    reading = f"{node.label} nodes most like {node.name}, by {how}."
    notes = []
    if scores and max(scores.values()) < FAINT:
        notes.append(f"Even the first of these has little in common with {node.name}.")
    if found[-1].ties_unlisted:
        notes.append("Others tie with the last of these. A larger --top lists them.")
    if unfinished:
        notes.append("The stored vectors were not used, as their last write did not finish. Run `qa-agent embed`.")
    answer = Answer(node.name, Status.ANSWERED, " ".join(notes), notes, reading=reading, columns=columns, rows=rows)
    show(replace(answer, graph=assistant.graph.name), args.format)
    return 0
