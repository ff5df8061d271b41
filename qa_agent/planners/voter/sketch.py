"""A parse on its way to a Plan: the tags not yet explained, and what has been made of the others."""

import re
from dataclasses import dataclass, field

from qa_agent.catalog import NUMBERS, TIMES, ElementType, Property
from qa_agent.index import GraphIndex
from qa_agent.plan import Mention
from qa_agent.plan.parser import attribute
from qa_agent.planners.voter.meanings import meanings_of
from qa_agent.planners.voter.parses import Parse, Placed
from qa_agent.planners.voter.trees import Node, edges_of, neighbours, route
from qa_agent.planners.voter.words import Words, any_of

HOLE = re.compile("\0([ne])(\\d+)\0")
DATES = (*TIMES, "year")


class Misfit(Exception):
    """The parse makes no question."""


def require(condition: object) -> None:
    if not condition:
        raise Misfit


def node_var(index: int) -> str:
    """A stand-in for a step's id, which is chosen once the tree has its root."""
    return f"\0n{index}\0"


def edge_var(index: int) -> str:
    return f"\0e{index}\0"


@dataclass
class Sketch:
    parse: Parse
    words: Words
    graph_index: GraphIndex
    cost: float = 0
    target: Placed | None = None  # the phrase that is asked for
    subject: int = 0
    conditions: list[str] = field(default_factory=list)
    mentions: dict[str, Mention] = field(default_factory=dict)
    cuts: list[int] = field(default_factory=list)  # the nodes at which a negated branch begins
    part: int = -1  # the node at which the branch begins that a percentage counts
    columns: list[str] = field(default_factory=list)
    totals: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    mean_of: str = ""  # an aggregate that is averaged over the groups
    picking: str = ""  # what a top or a having applies to: a node, or the values of a property
    having: list[str] = field(default_factory=list)
    order: list[tuple[str, bool]] = field(default_factory=list)
    top: int = 0

    def __post_init__(self) -> None:
        self.nodes: list[Node] = list(self.parse.nodes)
        self.tags = [one for one in self.parse.placed if one.kind != "skip"]
        self.free = self.of("op", "property", "super", "rank")
        self.pinned = {one.node for one in self.of("value") if one.about.names_one}
        self.earlier = next(iter(self.of("earlier")), None)

    def of(self, *kinds: str) -> list[Placed]:
        return [one for one in self.tags if one.kind in kinds]

    def nouns(self, node: int) -> list[Placed]:
        return [one for one in self.tags if one.is_noun and one.node == node]

    def use(self, *tags: Placed | None) -> None:
        self.free = [one for one in self.free if one not in tags]

    def ops(self, *names: str) -> list[Placed]:
        return [one for one in self.free if one.is_op(*names)]

    def properties(self, *kinds: str) -> list[Placed]:
        found = [one for one in self.free if one.kind == "property" and one.sense.form in ("noun", "verb")]
        return [one for one in found if not kinds or self.held(one).kind in kinds]

    def amounts(self) -> list[Placed]:
        return [one for one in self.properties(*NUMBERS, "duration") if self.held(one).kind != "year"]

    def following(self, tag: Placed) -> Placed | None:
        return next((one for one in self.tags if one.start >= tag.end and one is not tag), None)

    def preceding(self, tag: Placed) -> Placed | None:
        return next((one for one in reversed(self.tags) if one.end <= tag.start and one is not tag), None)

    def follows(self, tag: Placed, *operators: str) -> bool:
        before = self.preceding(tag)
        return before is not None and before.is_op(*operators)

    def gap(self, one: Placed | None, other: Placed) -> list[str]:
        return self.words.all[one.end if one else 0 : other.start]

    def label(self, node: int) -> ElementType:
        return self.graph_index.catalog.labels[self.nodes[node].label]

    def owner(self, tag: Placed) -> ElementType:
        return self.graph_index.catalog.owners[tag.sense.owner]

    def held(self, tag: Placed) -> Property:
        return self.owner(tag).properties[tag.sense.name]

    def thing(self, tag: Placed) -> str:
        return node_var(tag.node) if tag.node >= 0 else edge_var(edges_of(self.parse.nodes, tag.spot)[0])

    def ref(self, tag: Placed) -> str:
        """The expression that a tag stands for: a property, or else its node or relationship."""
        valued = tag.kind in ("property", "test", "filter", "value", "super") and tag.sense.name
        return attribute(self.thing(tag), tag.sense.name) if valued else self.thing(tag)

    def shown(self, tag: Placed) -> str:
        """The same, but a node goes by its name where thousands share one: which kind, and not which of them."""
        if not tag.is_noun and tag.kind != "value":
            return self.ref(tag)
        label = self.label(tag.node)
        kind = len(label.naming) == 1 and not label.has_names and label.properties[label.naming[0]].role == "category"
        return attribute(node_var(tag.node), label.naming[0]) if kind else node_var(tag.node)

    def output(self) -> str:
        """Every expression that is shown, counted or ranked."""
        keys = [key for key, _ in self.order]
        return " ".join([*self.columns, *self.totals, *self.groups, *self.having, self.picking, *keys])

    def nodes_in(self, text: str) -> set[int]:
        found = [(kind, int(index)) for kind, index in HOLE.findall(text)]
        return {index for _, index in found} | {self.nodes[index].parent for kind, index in found if kind == "e"}

    def around(self, node: int) -> list[int]:
        return [other for other, _ in neighbours(tuple(self.nodes), node)]

    def route(self, start: int, end: int) -> list[int]:
        return route(tuple(self.nodes), start, end)

    def usual_total(self, tag: Placed) -> str:
        return meanings_of(self.graph_index).totals.get((tag.sense.owner, tag.sense.name), "")

    def total(self, function: str, tag: Placed) -> str:
        """A value on a shared node that nobody spoke of, such as a machine's type, counts once for each that has it."""
        around = self.around(tag.node) if tag.node >= 0 and not self.nouns(tag.node) else []
        shared = len(around) == 1 and self.label(around[0]).count > 2 * self.label(tag.node).count
        over = f", {node_var(around[0])}" if shared and function in ("sum", "avg", "median") else ""
        return f"{function}({self.ref(tag)}{over})"

    def is_askable(self, tag: Placed) -> bool:
        if tag.kind == "property":
            return tag in self.free and tag.sense.form == "noun"
        if tag.kind == "value":
            return tag.sense.form == "class" and tag.node >= 0
        part = tag.is_op("part") and tag in self.free and not tag.about[1]
        return part or tag.kind in ("label", "role", "event", "member", "earlier")

    def head(self, at: int) -> Placed | None:
        """The main noun of the phrase that begins at a token: the last of a compound, or the thing possessed."""
        found, end, words = None, at, self.words
        for one in (one for one in self.tags if one.start >= at and one.end > one.start):
            gap = words.all[end : one.start]
            owned = gap == ["s"] or (not gap and words.tokens[one.start].gap.startswith("'"))
            first = words.tokens[one.start]
            acts = one.sense.form == "verb" and not first.is_past and not first.word.endswith("ing")
            if found is None and at and (acts or any_of(gap, "do does did has have had can will")):
                return None
            if found and (words.at(at - 1) == "which" if owned else gap or self._closes(found, one)):
                break
            found, end = one if self.is_askable(one) else found, one.end
        return found

    def _closes(self, noun: Placed, following: Placed) -> bool:
        if self.words.opens(following.start) or following.kind == "verb":
            return True
        if noun.kind == "earlier" and not self.words.is_(noun.start, "their his her its those these that this"):
            return True
        plural = self.words.tokens[noun.end - 1].is_plural
        return noun.kind != "value" and (plural or following.kind in ("value", "op"))

    def date(self) -> tuple[str, Property]:
        """The date that "when" or "each year" means: one that a word names, or else the usual one."""
        said = [one for one in self.of("property", "super", "test") if one.sense.name and self.held(one).kind in DATES]
        for one in sorted(said, key=lambda one: one not in self.free):
            self.use(one if one.kind == "property" else None)
            return self.ref(one), self.held(one)
        types = self.graph_index.catalog.types
        hops = [(at, node.hop) for at, node in enumerate(self.nodes) if node.hop and node.hop.way in "<>~"]
        owners = [(edge_var(at), types[hop.types[0]]) for at, hop in hops]
        owners += [
            (node_var(at), self.label(at)) for at in sorted(range(len(self.nodes)), key=self.pinned.__contains__)
        ]
        usual = [(thing, owner) for thing, owner in owners if owner.date and (len(self.nodes) == 1 or not owner.person)]
        require(usual)
        self.cost += 0.2 + 0.6 * (len(usual) > 1)
        thing, owner = usual[0]
        return attribute(thing, owner.date), owner.properties[owner.date]

    def date_part(self, tag: Placed) -> list[str]:
        """A month or a quarter comes with its year, so that two Januaries are not added up."""
        self.use(tag)
        part, (date, held) = tag.about[0], self.date()
        require(held.kind != "year" or part == "year")
        return [f"year({date})"] * (part in ("month", "quarter")) + [f"{part}({date})"]
