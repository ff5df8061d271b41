"""A parse on its way to a Plan: the tags not yet explained, and what has been made of the others."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from qa_agent.bank import Knowledge
from qa_agent.catalog import NUMBERS, TIMES, Property
from qa_agent.linking.tokens import Token
from qa_agent.plan import Mention
from qa_agent.plan.reader import attribute
from qa_agent.planners.local.parses import Parse, Placed
from qa_agent.planners.local.trees import Node, edges_of, neighbours, route

HOLE = re.compile("\0([ne])(\\d+)\0")
_AUXILIARIES = {"do", "does", "did", "has", "have", "had", "can", "will"}


class Misfit(Exception):
    """The parse makes no question."""


def node_var(index: int) -> str:
    """A stand-in for a step's id, which is chosen once the tree has its root."""
    return f"\0n{index}\0"


def edge_var(index: int) -> str:
    return f"\0e{index}\0"


@dataclass
class Sketch:
    """`picking` is what a top or a having applies to: a node, or a property by whose values things are grouped."""

    parse: Parse
    tokens: list[Token]
    knowledge: Knowledge
    cost: float = 0
    sure: bool = True
    subject: int = 0
    conditions: list[str] = field(default_factory=list)
    mentions: dict[str, Mention] = field(default_factory=dict)
    cuts: list[int] = field(default_factory=list)  # the nodes at which a negated branch begins
    columns: list[str] = field(default_factory=list)
    totals: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    picking: str = ""
    having: list[str] = field(default_factory=list)
    order: list[tuple[str, bool]] = field(default_factory=list)
    top: int = 0
    part: int = -1  # the node at which the branch begins that a percentage counts
    keeps_columns: bool = False  # a follow-up that shows what the last answer showed
    mean_of: str = ""  # an aggregate that is averaged over the groups

    def __post_init__(self) -> None:
        self.nodes: list[Node] = list(self.parse.nodes)
        self.tags = [one for one in self.parse.placed if one.sense.kind != "skip"]
        self.free = [one for one in self.tags if one.sense.kind in ("op", "property", "super", "rank")]
        self.words = [token.word for token in self.tokens]
        self.pinned = {one.node for one in self.tags if one.sense.kind == "value" and one.sense.about.names_one}
        self.earlier = next((one for one in self.tags if one.sense.kind == "earlier"), None)

    def use(self, *tags: Placed | None) -> None:
        self.free = [one for one in self.free if not any(one is tag for tag in tags)]

    def is_free(self, tag: Placed) -> bool:
        return any(one is tag for one in self.free)

    def ops(self, *names: str) -> list[Placed]:
        return [one for one in self.free if one.sense.kind == "op" and one.sense.name in names]

    def properties(self, *kinds: str) -> list[Placed]:
        found = [one for one in self.free if one.sense.kind == "property" and one.sense.form in ("noun", "verb")]
        return [one for one in found if not kinds or self.held(one).kind in kinds]

    def amounts(self) -> list[Placed]:
        return [one for one in self.properties(*NUMBERS, "duration") if self.held(one).kind != "year"]

    def following(self, tag: Placed) -> Placed | None:
        return next((one for one in self.tags if one.start >= tag.end and one is not tag), None)

    def preceding(self, tag: Placed) -> Placed | None:
        return next((one for one in reversed(self.tags) if one.end <= tag.start and one is not tag), None)

    def gap(self, one: Placed | None, other: Placed) -> list[str]:
        return self.words[one.end if one else 0 : other.start]

    def held(self, tag: Placed) -> Property:
        return self.knowledge.catalog.owners[tag.sense.owner].properties[tag.sense.name]

    def thing(self, tag: Placed) -> str:
        return node_var(tag.node) if tag.node >= 0 else edge_var(edges_of(self.parse.nodes, tag.spot)[0])

    def ref(self, tag: Placed) -> str:
        """The expression that a tag stands for: a property, or else its node or relationship."""
        valued = tag.sense.kind in ("property", "test", "filter", "value") or (
            tag.sense.kind == "super" and tag.sense.name
        )
        return attribute(self.thing(tag), tag.sense.name) if valued else self.thing(tag)

    def shown(self, node: int) -> str:
        """A node, or its name where thousands share one: "which kind of process", not which of them."""
        label = self.knowledge.catalog.labels[self.nodes[node].label]
        kind = len(label.naming) == 1 and not label.has_names and label.properties[label.naming[0]].role == "category"
        return attribute(node_var(node), label.naming[0]) if kind else node_var(node)

    def nodes_in(self, text: str) -> set[int]:
        found = set()
        for kind, index in HOLE.findall(text):
            found |= {int(index), self.nodes[int(index)].parent} if kind == "e" else {int(index)}
        return found

    def route(self, start: int, end: int) -> list[int]:
        return route(tuple(self.nodes), start, end)

    def total_of(self, tag: Placed) -> str:
        return self.knowledge.lexicon.totals.get((tag.sense.owner, tag.sense.name), "")

    def total(self, function: str, tag: Placed) -> str:
        """A value on a shared node that nobody spoke of, such as a machine's type, counts once for each that has it."""
        labels, over = self.knowledge.catalog.labels, ""
        if (
            function in ("sum", "avg", "median")
            and tag.node >= 0
            and not any(one.is_noun and one.node == tag.node for one in self.tags)
        ):
            around = [other for other, _ in neighbours(tuple(self.nodes), tag.node)]
            if (
                len(around) == 1
                and labels[self.nodes[around[0]].label].count > 2 * labels[self.nodes[tag.node].label].count
            ):
                over = f", {node_var(around[0])}"
        return f"{function}({self.ref(tag)}{over})"

    def is_askable(self, tag: Placed) -> bool:
        sense = tag.sense
        if sense.kind in ("property", "op"):
            return self.is_free(tag) and (
                sense.form == "noun" if sense.kind == "property" else sense.name == "part" and not sense.about[1]
            )
        return sense.kind in ("label", "role", "event", "member", "earlier") or (
            sense.kind == "value" and sense.form == "class" and tag.node >= 0
        )

    def head(self, at: int) -> Placed | None:
        """The main noun of the phrase that begins at a token: the last of a compound, the owned thing of a possessive."""
        found, end = None, at
        for one in (one for one in self.tags if one.start >= at and one.end > one.start):
            gap, parted = self.words[end : one.start], bool(set(self.tokens[one.start].gap) & set(",.?;:"))
            owned = gap == ["s"] or (not gap and self.tokens[one.start].gap.startswith("'"))
            if found and owned and self.words[at - 1 : at] == ["which"]:
                break
            if found and not owned:
                closed = self.tokens[found.end - 1].is_plural and found.sense.kind != "value"
                closed = closed or (
                    found.sense.kind == "earlier"
                    and self.words[found.start] not in ("their", "his", "her", "its", "those", "these", "that", "this")
                )
                if (
                    gap
                    or parted
                    or closed
                    or (one.sense.kind in ("value", "op") and found.sense.kind != "value")
                    or one.sense.kind == "verb"
                ):
                    break
            elif not found and at and _AUXILIARIES & set(gap):
                return None
            found = one if self.is_askable(one) else found
            end = one.end
        return found

    def dates(self) -> Iterator[tuple[str, Property]]:
        """The dates that "when" or "each year" could mean, the likeliest first."""
        catalog = self.knowledge.catalog
        said = [one for one in self.tags if one.sense.kind in ("property", "super", "test") and one.sense.name]
        for one in sorted(said, key=lambda one: not self.is_free(one)):
            if self.held(one).kind in (*TIMES, "year"):
                self.use(one if one.sense.kind == "property" else None)
                yield self.ref(one), self.held(one)
        owners = [
            (edge_var(at), catalog.types.get(node.hop.types[0]))
            for at, node in enumerate(self.nodes)
            if node.hop and node.hop.way in "<>~"
        ]
        labels = [
            (node_var(at), catalog.labels[self.nodes[at].label])
            for at in sorted(range(len(self.nodes)), key=lambda at: at in self.pinned)
        ]
        usual = [(thing, owner) for thing, owner in (*owners, *labels) if owner and owner.date]
        usual = [(thing, owner) for thing, owner in usual if not owner.person] or usual * (len(self.nodes) == 1)
        self.cost += 0.2 + 0.6 * (len(usual) > 1)
        yield from ((attribute(thing, owner.date), owner.properties[owner.date]) for thing, owner in usual)

    def date_part(self, tag: Placed) -> list[str]:
        """A month or a quarter comes with its year, so that two Januaries are not added up."""
        self.use(tag)
        part, (date, held) = tag.sense.about[0], next(self.dates(), ("", None))
        if held is None or (held.kind == "year" and part != "year"):
            raise Misfit
        return [f"year({date})"] * (part in ("month", "quarter")) + [f"{part}({date})"]
