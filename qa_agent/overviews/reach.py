"""What lies within reach of the things that a figure is taken over: their dates, and the ways to group them."""

from dataclasses import dataclass
from typing import NamedTuple

from qa_agent.catalog import TIMES, Catalog, Edge, ElementType, Hop, Property
from qa_agent.catalog.hops import spell
from qa_agent.plan import Step
from qa_agent.plan.parser import attribute
from qa_agent.text import words_of

MOST_HOPS = 3
MOST_PLACES = 40
MOST_FAN_OUT = 5  # A hop that leads to more nodes than this, on average, says little of any one of them.
MOST_VALUES = 200
MOST_SMALL_NUMBERS = 12  # A whole number with this few values is a grade or a band.
MOST_NODES = 20_000


class Place(NamedTuple):
    """A label or type that can be reached, with the hops that lead to it from the variable `origin`."""

    owner: ElementType
    origin: str
    hops: tuple[Hop, ...] = ()
    is_single: bool = True  # whether each thing leads to at most one of these

    def steps(self, prefix: str, optional: bool = False) -> tuple[Step, ...]:
        steps, previous = [], self.origin
        for number, hop in enumerate(self.hops, 1):
            # A condition and a dimension may go the same way, and must then be free to reach the same node.
            flags = ("self", "optional") if optional and number == 1 else ("self",)
            steps.append(Step(f"{prefix}{number}", previous, str(hop), flags=flags))
            previous = steps[-1].id
        return tuple(steps)

    def variable(self, prefix: str) -> str:
        return f"{prefix}{len(self.hops)}" if self.hops else self.origin


class Dimension(NamedTuple):
    """A way to group: by a place's property, or by its nodes."""

    place: Place
    prop: Property | None
    title: str

    def expression(self, prefix: str) -> str:
        variable = self.place.variable(prefix)
        return attribute(variable, self.prop.name) if self.prop else variable


@dataclass(frozen=True)
class Subject:
    """The things that a figure is taken over: the nodes of a label, or the relationships of one edge."""

    owner: ElementType
    catalog: Catalog
    edge: Edge | None = None

    @property
    def variable(self) -> str:
        return "b_" if self.edge else "a"

    @property
    def steps(self) -> tuple[Step, ...]:
        if self.edge is None:
            return (Step("a", "", spell(self.owner.name)),)
        return Step("a", "", spell(self.edge.start)), Step("b", "a", str(self.edge.hop._replace(way=">")))

    def places(self) -> list[Place]:
        """The subject itself, then what it leads to, the nearest first. No way passes through a label twice."""
        labels = self.catalog.labels
        places = [Place(self.owner, self.variable)]
        if self.edge:
            places += [Place(labels[self.edge.start], "a"), Place(labels[self.edge.end], "b")]
        starts = [place.owner.name for place in places if not place.owner.is_type]
        for place in places:  # The list grows as it is walked, which makes this a breadth-first search.
            if place.owner.is_type or len(place.hops) == MOST_HOPS or not place.is_single:
                continue
            passed = [*starts, *(hop.target for hop in place.hops)]
            for hop in self.catalog.hops_from(place.owner.name):
                hop = hop._replace(source=place.owner.name)
                fan_out = sum(edge.count for edge in self.catalog.edges_of(hop)) / max(place.owner.count, 1)
                is_new = not any(self.catalog.overlap(hop.target, label) for label in passed)
                if is_new and fan_out <= MOST_FAN_OUT and len(places) < MOST_PLACES:
                    places.append(Place(labels[hop.target], place.origin, (*place.hops, hop), fan_out <= 1))
        return places

    def main_date(self) -> tuple[Place, Property] | None:
        """The subject's own date, or else the nearest one. A full date comes before a year."""
        dated = [
            (place, place.owner.properties[place.owner.date])
            for place in self.places()
            if place.is_single and place.owner.date
        ]
        return min(dated, key=lambda pair: (len(pair[0].hops), pair[1].kind not in TIMES), default=None)

    def dimensions(self) -> list[Dimension]:
        dimensions, places = [], self.places()
        for place in places:
            owner, whose = place.owner, self.name_of(place, places)
            is_shared = owner.count <= min(MOST_NODES, self.owner.count / 2)
            if is_shared and owner.has_names:
                dimensions.append(Dimension(place, None, whose))
            for prop in filter(_groups_well, owner.properties.values()):
                title = words_of(prop.name)
                if place is not places[0] and not title.startswith(f"{whose} "):
                    title = f"{whose} {title}"
                dimensions.append(Dimension(place, prop, title))
        return dimensions

    def name_of(self, place: Place, places: list[Place]) -> str:
        """Its noun, and the way to it if a nearer place has the same."""
        if next(other for other in places if other.owner is place.owner) == place:
            return place.owner.noun
        if len(place.hops) > 1:
            return f"{self.catalog.labels[place.hops[-1].source].noun}'s {place.owner.noun}"
        return f"{place.owner.noun} ({words_of(place.hops[0].types[0]) if place.hops else 'at the end'})"


def _groups_well(prop: Property) -> bool:
    if prop.is_list or prop.role in ("key", "prose"):
        return False
    if prop.kind == "boolean":
        return True
    if prop.formula or not 1 < prop.distinct <= prop.present / 2:
        return False
    return prop.distinct <= {"text": MOST_VALUES, "integer": MOST_SMALL_NUMBERS}.get(prop.kind, 0)
