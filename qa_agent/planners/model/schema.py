"""The part of the schema that a model is shown for one question."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from enum import IntEnum
from functools import lru_cache

from qa_agent.bank.pairs import edge_pairs
from qa_agent.catalog import TIMES, Catalog, Edge, ElementType, Property
from qa_agent.catalog.describe import FEWEST_FOR_A_RANGE, describe_owner, describe_property, with_usual_blanks
from qa_agent.catalog.hops import read_path
from qa_agent.catalog.stored import value_of
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.linking.english import asking_words
from qa_agent.linking.quantities import QuantityKind
from qa_agent.linking.spelling import WHOLE
from qa_agent.plan import Mention, Plan


class Detail(IntEnum):
    BARE = 1  # edges, and the two properties that are most needed
    BRIEF = 2  # names and kinds of properties
    FULL = 3  # with values, ranges, formulas and one-hop pairs


LEAST_ROOM = 3400  # in characters; also the room where not every label fits, even bare
MOST_LABELS = 60
MOST_POINTED_AT = 8
MOST_EDGES_BETWEEN_TWO = 40
MOST_OWN_EDGES = 80
MOST_PROPERTIES = {Detail.BARE: 2, Detail.BRIEF: 16, Detail.FULL: 30}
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
        senses = sorted(graph_index.lexicon.touched(roots), key=lambda sense: not sense.is_loose)
        self.named = {sense.name: sense.is_loose for sense in senses}
        self.votes: dict[str, float] = defaultdict(float)
        alike = Counter((sense.kind, sense.name, sense.is_loose) for sense in senses)
        for sense in senses:
            for label in sense.labels:
                self.votes[label] += (1.2 if sense.is_loose else 2) / alike[sense.kind, sense.name, sense.is_loose]
        for mention in mentions:
            self.votes[mention.owner] += mention.score
            self.named |= dict.fromkeys(mention.properties, False)
        for step in (step for stage in (last.stages if last else ()) for step in stage.steps):
            self.votes[next((hop.target for hop in read_path(step.via)), step.via)] += 2
        # The edges that the named nodes really have go in whatever else is left out, those that are named first.
        self.own_edges = sorted(linked.own_edges, key=lambda edge: edge.type not in self.named)[:MOST_OWN_EDGES]
        self.may_hold_a_value = self._may_hold_a_value(linked)
        self.lacks_a_year = any(quantity.kind == QuantityKind.YEARLESS for quantity in linked.quantities)
        self._blocks: dict[tuple[ElementType, Detail], str] = {}
        self._lists: dict[tuple[ElementType, Detail], list[Property]] = {}

    def text(self, room: int, with_pairs: bool) -> str:
        """As much of the schema as fits in `room` characters, nearest to the question first.

        Labels go in bare before any goes in full, so that a long one cannot crowd out one that is needed.
        """
        self._pairs = edge_pairs(self.catalog, self.graph_index.vocabulary) if with_pairs else {}
        nearest = self._nearest_first()
        pointed_at = [label for label in nearest if label.key in self.votes][:MOST_POINTED_AT]
        room, shown = max(room, LEAST_ROOM), dict.fromkeys(nearest, Detail.BARE)
        wishes = [(label, Detail.BRIEF) for label in pointed_at] + [(label, Detail.FULL) for label in pointed_at[:2]]
        if len(nearest) == len(self.catalog.labels) and len(self._laid_out(shown)) <= room:
            wishes += [(label, detail) for detail in Detail for label in (*pointed_at, *nearest)]
        else:
            ends = [self.catalog.labels[end] for edge in self.own_edges for end in (edge.start, edge.end)]
            room, shown = LEAST_ROOM, dict.fromkeys([*nearest[:1], *pointed_at, *ends], Detail.BARE)
            wishes += [(label, detail) for label in (*pointed_at, *nearest) for detail in Detail]
        for label, detail in wishes:
            if shown.get(label, 0) < detail and len(self._laid_out(shown | {label: detail})) <= room:
                shown[label] = detail
        return self._laid_out(shown)

    def _laid_out(self, shown: dict[ElementType, Detail]) -> str:
        catalog = self.catalog
        labels = {label: shown[label] for label in catalog.labels.values() if label in shown}
        edges = self._edges_among(labels)
        types: dict[ElementType, Detail] = {}
        for edge, detail in edges.items():
            if (owner := catalog.types[edge.type]).properties:
                types[owner] = max(detail, types.get(owner, detail))
        sections = {
            "# Labels": [self._block(label, detail) for label, detail in labels.items()],
            "# Properties of relationships": sorted(self._block(owner, detail) for owner, detail in types.items()),
            "# Edges, with their one-hop pairs" if self._pairs else "# Edges": sorted(
                {self._edge(edge, detail) for edge, detail in edges.items()}
            ),
            "# Stored otherwise: only raw Cypher must read each property x so": self._conversions(labels | types),
        }
        if left_out := len(catalog.labels) - len(labels):
            sections["# Labels"].append(f"and {left_out} more, far from this question")
        return "\n\n".join("\n".join([title, *lines]) for title, lines in sections.items() if lines)

    def _edges_among(self, labels: dict[ElementType, Detail]) -> dict[Edge, Detail]:
        """An edge is in full if both its ends are."""
        details = {label.name: detail for label, detail in labels.items()}
        edges: dict[Edge, Detail] = {}
        between: Counter[frozenset[str]] = Counter()
        for edge in self.catalog.edges:
            if edge.start in details and edge.end in details:
                ends = frozenset((edge.start, edge.end))
                between[ends] += 1
                if between[ends] <= MOST_EDGES_BETWEEN_TWO or edge.type in self.named or edge in self.own_edges:
                    edges[edge] = min(details[edge.start], details[edge.end])
        return edges

    def _edge(self, edge: Edge, detail: Detail) -> str:
        hops = dict.fromkeys([edge.hop, edge.hop.back()]) if self._pairs and detail is Detail.FULL else ()
        return " ".join([str(edge.hop), *(self._pairs[hop].question for hop in hops)])

    def _block(self, owner: ElementType, detail: Detail) -> str:
        if (owner, detail) not in self._blocks:
            own, listed = self._own_properties(owner), self._listed(owner, detail)
            parts = [self._property(owner, prop, detail) for prop in listed]
            if len(own) > len(listed):
                parts.append(f"and {len(own) - len(listed)} more")
            if owner.hidden:
                parts.append(f"and {len(owner.hidden)} hidden")
            self._blocks[owner, detail] = f"{describe_owner(owner)} {'; '.join(parts)}".strip()
        return self._blocks[owner, detail]

    def _own_properties(self, owner: ElementType) -> list[Property]:
        own = [prop for prop in owner.properties.values() if not self.catalog.inherits(owner, prop.name)]
        return [prop for prop in own if prop.kind != "vector" or prop.name in self.named]

    def _listed(self, owner: ElementType, detail: Detail) -> list[Property]:
        """The properties that there is room for, in their own order."""
        if (owner, detail) not in self._lists:
            own = self._own_properties(owner)
            by_need = sorted(
                own,
                key=lambda prop: (
                    prop.name not in owner.naming,
                    self.named.get(prop.name, 9),
                    prop.name not in (*owner.show, owner.date),
                ),
            )
            needed = {prop.name for prop in by_need[: MOST_PROPERTIES[detail]]}
            self._lists[owner, detail] = [prop for prop in own if prop.name in needed]
        return self._lists[owner, detail]

    def _property(self, owner: ElementType, prop: Property, detail: Detail) -> str:
        is_named = prop.name in self.named
        if detail < Detail.FULL and not is_named:
            return f"{prop.name}: {'list of ' if prop.is_list else ''}{prop.kind}"
        with_values = self.values and (is_named or not prop.values or owner.key in self.may_hold_a_value)
        most = VALUES_IF_NAMED if is_named and prop.name not in owner.naming else VALUES_OTHERWISE
        line = describe_property(owner, prop, with_values, most, cypher=False)
        if with_values and self.lacks_a_year and prop.kind in TIMES and prop.present >= FEWEST_FOR_A_RANGE:
            line += f", the last in {str(prop.high)[: len('2020-01')]}" if prop.high else ""
        return line

    def _conversions(self, owners: dict[ElementType, Detail]) -> list[str]:
        """Each way in which Cypher must read a stored value, with the properties that need it."""
        holders: dict[str, dict[str, list[str]]] = {}
        for owner, detail in owners.items():
            for prop in self._listed(owner, detail):
                if conversion := _conversion(prop):
                    holders.setdefault(conversion, {}).setdefault(owner.name, []).append(prop.name)
        return [
            f"{conversion} for " + "; ".join(f"{owner}: {', '.join(names)}" for owner, names in held.items())
            for conversion, held in holders.items()
        ]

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


@lru_cache(maxsize=4096)
def _conversion(prop: Property) -> str:
    """The Cypher that reads the property, were it called x, or "" if it is stored as what it is."""
    if prop.formula:
        return ""
    cypher = value_of("n", replace(with_usual_blanks(prop), name="x"))
    return "" if cypher == "n.x" else cypher


def _labels_of(key: str, catalog: Catalog) -> set[str]:
    """A label itself, or the labels at the ends of a type."""
    if key in catalog.labels:
        return {key}
    return {end for edge in catalog.edges if f"[{edge.type}]" == key for end in (edge.start, edge.end)}


def _neighbours(labels: set[str], catalog: Catalog) -> set[str]:
    return {hop.target for label in labels for hop in catalog.hops_from(label)}
