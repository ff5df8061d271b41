"""The flags of `embed` and `predict` that say how vectors are trained."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields

from qa_agent.embed.recipe import Recipe

_NUMBERS = {
    "walks": "walks from each node",
    "length": "nodes in a walk",
    "window": "how far apart in a walk two nodes still count as near",
    "dimensions": "numbers in a vector",
    "seed": "with --threads 1, a seed gives the same result every time",
}


def add_recipe_options(parser: ArgumentParser, usual: Recipe) -> None:
    add = parser.add_argument_group("training").add_argument
    add("--types", nargs="+", action="extend", metavar="TYPE", help="the relationship types to walk (default: all)")
    for name, meaning in _NUMBERS.items():
        add(f"--{name}", type=int, default=getattr(usual, name), metavar="N", help=f"{meaning} (default: %(default)s)")
    add("--threads", type=int, metavar="N", help="default: one for each core")
    add("--p", type=float, default=usual.p, help="node2vec: above 1, walks seldom step back (default: 1)")
    add("--q", type=float, default=usual.q, help="node2vec: below 1, walks move outward (default: 1)")
    add("--metapath", nargs="+", metavar="LABEL", help="metapath2vec: the labels to follow, such as Actor,Movie,Actor")
    add("--pattern", default="", help="regpattern2vec: an expression over types, such as 'ACTED_IN [^RATED]+'")


def recipe_from(args: Namespace, method: str) -> Recipe:
    values = {option.name: getattr(args, option.name) for option in fields(Recipe)}
    values.update(method=method, types=listed(args.types), metapath=listed(args.metapath))
    return Recipe(**values)


def listed(words: list[str] | None) -> tuple[str, ...]:
    """Names with commas or spaces between them."""
    return tuple(name.strip() for word in words or () for name in word.split(",") if name.strip())
