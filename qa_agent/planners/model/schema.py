"""The part of the schema that a model is shown for one question."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from qa_agent.bank.pairs import edge_pairs
from qa_agent.catalog import TIMES, Catalog, ElementType, Property
from qa_agent.catalog.describe import FEWEST_FOR_A_RANGE, describe_owner, describe_property
from qa_agent.catalog.hops import read_path
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.linking.english import asking_words
from qa_agent.linking.quantities import QuantityKind
from qa_agent.linking.spelling import WHOLE
from qa_agent.plan import Mention, Plan

SCHEMA_CHARACTERS = 6000
MOST_LABELS = 60
MOST_EDGES_OF_A_LABEL = 40
MOST_PROPERTIES = 30
VALUES_IF_NAMED, VALUES_OTHERWISE = 25, 12
# What a label that the question points at gives to itself, to its neighbours, to theirs, and so on.
SHARES_BY_DISTANCE = (1, 0.3, 0.1, 0.03)


class SchemaExcerpt:
    """`votes` weighs the labels and types that the question points at. `named` ranks the properties it names."""

    def __init__(
        self, linked: Linked, graph_index: GraphIndex, mentions: Iterable[Mention], last: Plan | None, values: bool
    ) -> None:
        self.graph_index, self.catalog, self.values = graph_index, graph_index.catalog, values
        roots = [token.root for token in linked.tokens]
        senses = sorted(graph_index.lexicon.touched(roots), key=lambda sense: -sense.cost)
        self.named = {sense.name: sense.cost for sense in senses}
        self.votes: dict[str, float] = defaultdict(float)
        alike = Counter((sense.kind, sense.name, sense.cost) for sense in senses)
        for sense in senses:
            for label in sense.labels:
                self.votes[label] += (2 - min(sense.cost, 1.5)) / alike[sense.kind, sense.name, sense.cost]
        for mention in mentions:
            self.votes[mention.owner] += mention.score
            self.named |= dict.fromkeys(mention.properties, 0)
        for step in (step for stage in (last.stages if last else ()) for step in stage.steps):
            self.votes[next((hop.target for hop in read_path(step.via)), step.via)] += 2
        self.may_hold_a_value = self._may_hold_a_value(linked)
        self.lacks_a_year = any(quantity.kind == QuantityKind.YEARLESS for quantity in linked.quantities)

    def text(self, with_pairs: bool) -> str:
        """As much of the schema as fits, nearest to the question first."""
        catalog = self.catalog
        pairs = edge_pairs(catalog, self.graph_index.vocabulary)
        chosen: dict[ElementType, list[str]] = {}
        edge_lines: set[str] = set()
        room = SCHEMA_CHARACTERS
        for label in self._nearest_first():
            shown = {label.name, *(owner.name for owner in chosen if not owner.is_type)}
            edges = [edge for edge in catalog.edges if label.name in (edge.start, edge.end)]
            edges = [edge for edge in edges if {edge.start, edge.end} <= shown]
            owners = [label, *(catalog.types[edge.type] for edge in edges)]
            added = {owner: self._properties(owner) for owner in owners if owner not in chosen}
            lines = []
            for edge in edges[:MOST_EDGES_OF_A_LABEL]:
                hops = dict.fromkeys([edge.hop, edge.hop.back()]) if with_pairs else ()
                lines.append(" ".join([str(edge.hop), *(pairs[hop].question for hop in hops)]))
            size = sum(len(line) + 2 for more in (lines, [describe_owner(label)], *added.values()) for line in more)
            if size <= room or not chosen:
                room -= size
                chosen |= added
                edge_lines.update(lines)
        return self._laid_out(chosen, sorted(edge_lines), with_pairs)

    def _laid_out(self, chosen: dict[ElementType, list[str]], edge_lines: list[str], with_pairs: bool) -> str:
        def block(owner: ElementType) -> str:
            return f"{describe_owner(owner)} {'; '.join(chosen[owner])}".strip()

        labels = [block(label) for label in self.catalog.labels.values() if label in chosen]
        types = [block(owner) for owner in self.catalog.types.values() if chosen.get(owner)]
        lines = ["# Labels", *labels]
        if left_out := len(self.catalog.labels) - len(labels):
            lines.append(f"and {left_out} more, far from this question")
        if types:
            lines += ["", "# Properties of relationships", *types]
        return "\n".join([*lines, "", "# Edges, each with its one-hop pairs" if with_pairs else "# Edges", *edge_lines])

    def _properties(self, owner: ElementType) -> list[str]:
        own = [prop for prop in owner.properties.values() if not self.catalog.inherits(owner, prop.name)]
        own = [prop for prop in own if prop.kind != "vector" or prop.name in self.named]
        by_need = sorted(
            own, key=lambda prop: (prop.name not in (*owner.show, owner.date), self.named.get(prop.name, 9))
        )
        lines = [self._property(owner, prop) for prop in own if prop in by_need[:MOST_PROPERTIES]]
        if len(own) > MOST_PROPERTIES:
            lines.append(f"and {len(own) - MOST_PROPERTIES} more")
        return lines

    def _property(self, owner: ElementType, prop: Property) -> str:
        is_named = prop.name in self.named
        with_values = self.values and (is_named or not prop.values or owner.key in self.may_hold_a_value)
        line = describe_property(owner, prop, with_values, VALUES_IF_NAMED if is_named else VALUES_OTHERWISE)
        if with_values and self.lacks_a_year and prop.kind in TIMES and prop.present >= FEWEST_FOR_A_RANGE:
            line += f", the last in {str(prop.high)[: len('2020-01')]}" if prop.high else ""
        return line

    def _may_hold_a_value(self, linked: Linked) -> set[str]:
        """The labels and types whose category values the question could mean by a word of its own, such as "urgent".

        A question that only names labels and things needs none. Any other word may stand for a value of what the
        question points at, and one that the schema does not know may also stand for a value of a neighbour.
        """
        catalog, lexicon = self.catalog, self.graph_index.lexicon
        spans = [mention.span for mention in linked.mentions if mention.score >= WHOLE]
        spans += [quantity.span for quantity in linked.quantities]
        words = [
            token.root
            for at, token in enumerate(linked.tokens)
            if not token.is_function and not any(start <= at < end for start, end in spans)
        ]
        words = [word for word in words if word not in asking_words()]
        words = [word for word in words if not any(sense.kind == "label" for sense in lexicon.senses((word,)))]
        if not words:
            return set()
        labels = {label for key in self.votes for label in _labels_of(key, catalog)}
        if not labels:
            return set(catalog.owners)
        if not all(map(lexicon.knows, words)):
            labels |= _neighbours(labels, catalog)
        labels |= {other for label in labels for other in catalog.labels[label].overlaps}
        return labels | {f"[{edge.type}]" for edge in catalog.edges if labels & {edge.start, edge.end}}

    def _nearest_first(self) -> list[ElementType]:
        """The labels that the question points at, then those that lie between and around them."""
        catalog = self.catalog
        score: dict[str, float] = defaultdict(float)
        for key, weight in sorted(self.votes.items(), key=lambda vote: (-round(vote[1], 6), vote[0]))[:12]:
            near, seen = _labels_of(key, catalog), set[str]()
            for share in SHARES_BY_DISTANCE:
                near |= {other for label in near for other in catalog.labels[label].overlaps[:6]}
                for label in near - seen:
                    score[label] += weight * share
                seen |= near
                near = _neighbours(near, catalog) - seen
        ranked = sorted(
            catalog.labels.values(), key=lambda label: (-round(score[label.name], 6), -label.count, label.name)
        )
        return ranked[:MOST_LABELS]


def _labels_of(key: str, catalog: Catalog) -> set[str]:
    """A label itself, or the labels at the ends of a type."""
    if key in catalog.labels:
        return {key}
    return {end for edge in catalog.edges if f"[{edge.type}]" == key for end in (edge.start, edge.end)}


def _neighbours(labels: set[str], catalog: Catalog) -> set[str]:
    return {hop.target for label in labels for hop in catalog.hops_from(label)}
