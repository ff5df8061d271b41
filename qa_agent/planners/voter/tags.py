"""A span of a question with one of its meanings.

Beside the lexicon's senses, `kind` may be:

    value    stored values of `name`; `about` is a Values. As a `member`, it means the things so classed: "comedies".
    test     a condition on `name`; `about` is its text, with IT for the property
    super    ranked by `name`; `about` is whether it descends
    asker    who, what or where, standing for a node
    earlier  a step of the last Plan; `name` is its id
    op       an operator of grammar.toml, a date part, or a number; `about` is its argument
    skip     a word passed over; `name` is "unknown" if it may have mattered
"""

from typing import NamedTuple

from qa_agent.plan import Mention
from qa_agent.planners.voter.senses import Sense

SAME, MORE, LESS = "=", "+", "-"  # the ways of hops that compare two nodes and walk no edge
IT = "\1"  # no literal can hold this, since repr() spells it out
COMPARING = (SAME, MORE, LESS)


class Tag(NamedTuple):
    start: int
    end: int
    sense: Sense


class Values(NamedTuple):
    mentions: tuple[Mention, ...]
    names_one: bool  # whether each picks out a node, as a name does and a category does not
    every: bool = False  # "both X and Y"


def op(name: str, cost: float = 0, about: object = None) -> Sense:
    return Sense("op", name=name, cost=cost, about=about)


def skip(cost: float, name: str = "") -> Sense:
    return Sense("skip", name=name, cost=cost)
