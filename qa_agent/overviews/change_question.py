"""Reads "Why did FIGURE change from A to B?". A word that cannot be placed declines the question."""

import ast
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from qa_agent.catalog import TIMES, Catalog, ElementType, Property
from qa_agent.errors import Refused
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.linking.quantities import Quantity, QuantityKind
from qa_agent.linking.spelling import WHOLE
from qa_agent.morphology import is_plural, plural, root, singular
from qa_agent.overviews.change_periods import Period, named_periods, recent_periods, stored_span
from qa_agent.overviews.reach import Place, Subject
from qa_agent.plan import Mention
from qa_agent.plan.parser import parse
from qa_agent.text import listed, name_words, words_of
from qa_agent.vocabulary.model import applied, entries

NUMERATOR, DENOMINATOR = "numerator_", "denominator_"  # measures made for the two sides of a defined ratio
_EXAMPLE = 'Name one figure and one or two periods, as in "Why did the number of orders fall from May to June?"'
_WORDS = tomllib.loads(Path(__file__).with_name("change_words.toml").read_text(encoding="utf-8"))
_ROOTS = {kind: {root(word) for word in text.split()} for kind, text in _WORDS["question"].items()}
_AMOUNTS = {root(word) for word in _WORDS["properties"]["amounts"].split()}


class Total(Enum):
    COUNT = "number"
    SUM = "total"
    AVERAGE = "average"
    RATE = "percentage"


class Condition(NamedTuple):
    """A true-or-false property of a place, or the stored values that it must have."""

    place: Place
    prop: Property | None = None
    mentions: tuple[Mention, ...] = ()

    def __str__(self) -> str:
        if self.prop:
            return f"the {self.place.owner.noun} is {words_of(self.prop.name)}"
        owner, names = self.place.owner, self.mentions[0].properties
        values = " or ".join(f'"{mention.shown}"' for mention in self.mentions)
        return f"the {owner.noun if set(names) <= set(owner.naming) else property_of(owner, names[0])} is {values}"


def property_of(owner: ElementType, name: str) -> str:
    """Such as "job's status", or "job type" where the property's name already says whose it is."""
    said = words_of(name)
    return said if said.startswith(f"{owner.noun} ") else f"{owner.noun}'s {said}"


@dataclass(frozen=True)
class ChangeQuestion:
    text: str
    subject: Subject
    total: Total
    measured: Property | None  # what is summed or averaged
    counted: Condition | None  # what a rate counts
    conditions: list[Condition]
    date_place: Place
    date: Property
    before: Period
    after: Period
    searched: list[Period]  # If none was named, the change is looked for among these, which the two above then span.
    said_to_rise: bool | None
    assumptions: list[str]
    sides: tuple[str, ...]  # the formula of a measure that is itself a total, or the two formulas of a ratio

    @property
    def is_defined_total(self) -> bool:
        return bool(self.sides)

    @cached_property
    def catalog(self) -> Catalog:
        names = (f"{self.subject.owner.name}.{name}" for name in (NUMERATOR, DENOMINATOR))
        measures = {name: {"formula": formula} for name, formula in zip(names, self.sides, strict=False)}
        return applied(self.subject.catalog, {"measures": measures}) if measures else self.subject.catalog

    @property
    def things(self) -> str:
        owner = self.subject.owner
        return f'"{owner.noun}" links' if owner.is_type else plural(owner.noun)

    @property
    def stored(self) -> Period:
        return stored_span(self.date)

    @property
    def is_mean(self) -> bool:
        return self.total in (Total.AVERAGE, Total.RATE)

    @property
    def figure(self) -> str:
        """Such as "average score" or "number of tickets"."""
        if self.measured and self.is_defined_total:
            return words_of(self.measured.name)
        if self.measured:
            return f"{self.total.value} {words_of(self.measured.name).removeprefix('total ')}"
        return f"{self.total.value} of {self.things}" + (f" where {self.counted}" if self.counted else "")


Owned = tuple[ElementType, Property]


@dataclass
class _Phrases:
    """What the question's words name. Each inner list holds the meanings of one phrase."""

    labels: list[list[ElementType]]
    numbers: list[list[Owned]]
    flags: list[list[Owned]]
    dates: list[list[Owned]]
    values: list[list[Mention]]
    others: list[str]  # the roots of the remaining words


def read_change_question(linked: Linked, start: int, graph_index: GraphIndex) -> ChangeQuestion | None:
    """`start` is the token after "why". Gives None if no change is spoken of, and raises Refused if it is unclear."""
    said = {token.root for token in linked.tokens[start:]}
    if not said & (_ROOTS["rise"] | _ROOTS["fall"] | _ROOTS["change"]):
        return None
    dates = [
        quantity for quantity in linked.quantities if quantity.kind in (QuantityKind.PERIOD, QuantityKind.YEARLESS)
    ]
    phrases = _phrases(linked, start, dates, graph_index)
    assumptions: list[str] = []
    subject, measured = _subject(phrases, graph_index)
    conditions = _conditions(phrases, subject)
    if not (phrases.numbers or phrases.labels or phrases.flags):
        assumptions.append(f"The {plural(subject.owner.noun)} are counted where {conditions[0]}.")
    if sides := _sides(measured):
        total = Total.AVERAGE if len(sides) == 2 else Total.SUM
    else:
        total = _total(phrases, subject, measured, graph_index, assumptions)
    counted = _counted_by_rate(conditions) if total is Total.RATE else None
    date_place, date_property = _date(phrases, subject)
    searched = [] if dates else recent_periods(date_property)
    if searched:
        before, after = searched[0], Period(searched[1].start, searched[-1].end)
    else:
        before, after = named_periods(dates, date_property, assumptions)
    rises, falls = (bool(_ROOTS[way].intersection(phrases.others)) for way in ("rise", "fall"))
    return ChangeQuestion(
        linked.text,
        subject,
        total,
        measured,
        counted,
        [condition for condition in conditions if condition is not counted],
        date_place,
        date_property,
        before,
        after,
        searched,
        rises if rises != falls else None,
        assumptions,
        sides,
    )


def _phrases(linked: Linked, start: int, dates: list[Quantity], graph_index: GraphIndex) -> _Phrases:
    """From left to right, the longest phrase that names something is taken."""
    phrases, unplaced = _Phrases([], [], [], [], [], []), []
    in_dates = {at for quantity in dates for at in range(*quantity.span)}
    general = set().union(*_ROOTS.values())
    figures = _general_words_for_figures(linked, start, graph_index.catalog)
    at = start
    while at < len(linked.tokens):
        token = linked.tokens[at]
        if at in in_dates:
            at += 1
            continue
        limit = min([len(linked.tokens), *(later for later in in_dates if later > at)])
        # A general word such as "total" is part of a name only within a longer phrase, or if it has a capital.
        shortest = 2 if token.root in general and not token.capital and at not in figures else 1
        ends = range(limit, at + shortest - 1, -1)
        end = next((end for end in ends if _take_phrase(phrases, linked, at, end, graph_index)), None)
        if end is None and token.root in general:
            phrases.others.append(token.root)
        elif end is None:
            unplaced.append(f'"{linked.typed((at, at + 1))}"')
        at = end or at + 1
    if unplaced:
        raise Refused(f"I could not place {listed(unplaced[:5], len(unplaced))}. {_EXAMPLE}")
    return phrases


def _general_words_for_figures(linked: Linked, start: int, catalog: Catalog) -> list[int]:
    """The places of words that are a stored number's very name, though "rating" has the root of "rate".

    A word of the general lists itself, such as "volume", is so taken only if all else in the question is general.
    """
    properties = (prop for owner in catalog.owners.values() for prop in owner.properties.values())
    names = {singular(words_of(prop.name)) for prop in properties if prop.kind in ("integer", "float")}
    general = set().union(*_ROOTS.values())
    in_dates = {at for quantity in linked.quantities for at in range(*quantity.span)}
    words = {at: token for at, token in enumerate(linked.tokens) if at >= start and at not in in_dates}
    named = [at for at, token in words.items() if singular(token.word) in names]
    listed_words = " ".join(_WORDS["question"].values()).split()
    own = [at for at in named if singular(words[at].word) not in listed_words]
    return own or (named[-1:] if all(token.root in general for token in words.values()) else [])


def _take_phrase(phrases: _Phrases, linked: Linked, start: int, end: int, graph_index: GraphIndex) -> bool:
    """Add what these tokens name, if anything."""
    catalog, tokens = graph_index.catalog, linked.tokens[start:end]
    roots = tuple(token.root for token in tokens)
    senses = graph_index.lexicon.senses(roots)
    labels = [catalog.labels[sense.labels[0]] for sense in senses if sense.kind == "label"]
    owned = [
        (owner, owner.properties[sense.name])
        for sense in senses
        for owner in catalog.owners.values()
        if sense.name in owner.properties and not owner.properties[sense.name].is_list
        if any(edge.type == owner.name and edge.start in sense.labels for edge in catalog.edges)
        or owner.key in sense.labels
    ]
    owned = [pair for pair in owned if tuple(map(root, name_words(pair[1].name))) == roots] or owned
    owned = list(dict.fromkeys(owned))
    values = [mention for mention in linked.mentions if mention.span == (start, end) and mention.score >= WHOLE]
    numbers = [pair for pair in owned if pair[1].kind in ("integer", "float") and pair[1].role != "key"]
    flags = [pair for pair in owned if pair[1].kind == "boolean"]
    dates = [pair for pair in owned if pair[1].kind in TIMES]
    own_name = [label for label in labels if tuple(map(root, name_words(label.name))) == roots]
    if values and (tokens[0].capital or tokens[0].quoted) and not own_name and not numbers:
        phrases.values.append(values)
    elif own_name:
        phrases.labels.append(own_name)
    elif numbers:
        phrases.numbers.append(numbers)
    elif labels:
        phrases.labels.append(labels)
    elif flags:
        phrases.flags.append(flags)
    elif values:
        phrases.values.append(values)
    elif dates:
        phrases.dates.append(dates)
    else:
        return False
    return True


def _subject(phrases: _Phrases, graph_index: GraphIndex) -> tuple[Subject, Property | None]:
    """Whose figure it is, and the property that is measured, unless things are counted."""
    catalog = graph_index.catalog
    if len(phrases.numbers) > 1:
        raise Refused(f"That names more than one figure. {_EXAMPLE}")
    named = [label for meanings in phrases.labels for label in meanings]
    meanings: list[tuple[ElementType, Property | None]]
    if phrases.numbers:
        meanings = [pair for pair in phrases.numbers[0] if pair[0] in named] or list(phrases.numbers[0])
    elif phrases.labels:
        # A label beside one of its own names, as in "the Billing team's tickets", is not what is counted.
        with_a_name = {mention.owner for values in phrases.values for mention in values if _is_a_name(mention, catalog)}
        meanings = [(label, None) for label in named if label.name not in with_a_name]
    elif phrases.flags:
        meanings = [(owner, None) for owner, _ in phrases.flags[0]]
    else:
        meanings = [(owner, None) for owner in _counted_by_a_value(phrases, catalog)]
    options = []
    for owner, prop in dict.fromkeys(meanings):
        edges = [edge for edge in catalog.edges if edge.type == owner.name] if owner.is_type else [None]
        options += [(Subject(owner, catalog, edge), prop) for edge in edges]
    if not options:
        raise Refused(f"That names no figure. {_EXAMPLE}")
    dated = [(subject, prop) for subject, prop in options if subject.main_date()]
    if not dated:
        raise Refused(f"No date is stored for {plural(options[0][0].owner.noun)}, so periods cannot be compared.")
    if len(dated) > 1:
        names = [f"{subject.owner.noun} {words_of(prop.name) if prop else 'count'}" for subject, prop in dated]
        raise Refused(f"That could be about {' or '.join(dict.fromkeys(names))}. Say which.")
    subject, prop = dated[0]
    # Any other label must only say whose a value is. "Revenue per customer" is another figure.
    explained = {subject.owner.name, *(mention.owner for values in phrases.values for mention in values)}
    explained |= {owner.name for flags in (*phrases.flags, *phrases.dates) for owner, _ in flags}
    if subject.edge and _ROOTS["average"].isdisjoint(phrases.others):
        explained |= {subject.edge.start, subject.edge.end}  # A total over links is the same from either end.
    for labels in phrases.labels:
        if not any(catalog.overlap(label.key, other) for label in labels for other in explained):
            raise Refused(f"I could not tell what {plural(labels[0].noun)} have to do with that figure. {_EXAMPLE}")
    return subject, prop


def _counted_by_a_value(phrases: _Phrases, catalog: Catalog) -> list[ElementType]:
    """The things that "installations" or "the number of Installation" counts: those that have that value.

    Where the value names one node, they are the dated things that each belong to one node of its label.
    """
    owners = []
    for mention in phrases.values[0] if phrases.values else ():
        is_made_plural = (
            is_plural(mention.text.lower().rpartition(" ")[2]) and mention.text.lower() != mention.shown.lower()
        )
        if not is_made_plural and _ROOTS["count"].isdisjoint(phrases.others):
            continue
        owner = catalog.owners[mention.owner]
        if not _is_a_name(mention, catalog) or (owner.date and mention.count > 1):
            owners.append(owner)
            continue
        for label in (label for label in catalog.labels.values() if label.date):
            nearest = (place for place in Subject(label, catalog).places() if len(place.hops) == 1 and place.is_single)
            if any(place.owner is owner for place in nearest):
                owners.append(label)
    return owners


def _is_a_name(mention: Mention, catalog: Catalog) -> bool:
    return catalog.owners[mention.owner].is_named_by(set(mention.properties))


def _conditions(phrases: _Phrases, subject: Subject) -> list[Condition]:
    """Where a phrase fits several places, it is taken of one whose label was said, and else of the nearest."""
    named = {label for labels in phrases.labels for label in labels} - {subject.owner}
    places = sorted(subject.places(), key=lambda place: place.owner not in named)
    conditions: list[Condition] = []
    for flags in phrases.flags:
        fits = (Condition(place, prop) for place in places for owner, prop in flags if owner is place.owner)
        conditions.append(_first(fits, words_of(flags[0][1].name), subject))
    for values in phrases.values:
        best = [mention for mention in values if mention.score > max(other.score for other in values) - 0.02]
        fits = (
            Condition(place, None, (mention,))
            for place in places
            for mention in best
            if subject.catalog.overlap(place.owner.key, mention.owner)
        )
        new = _first(fits, values[0].text, subject)
        # "In France and Spain" is one condition with two values.
        for at, old in enumerate(conditions):
            if old.mentions and (old.place, old.mentions[0].properties) == (new.place, new.mentions[0].properties):
                conditions[at] = old._replace(mentions=old.mentions + new.mentions)
                break
        else:
            conditions.append(new)
    return conditions


def _first(fits: Iterator[Condition], text: str, subject: Subject) -> Condition:
    for condition in fits:
        return condition
    raise Refused(f'I could not tell what "{text}" has to do with {plural(subject.owner.noun)}. {_EXAMPLE}')


def _total(
    phrases: _Phrases, subject: Subject, measured: Property | None, graph_index: GraphIndex, assumptions: list[str]
) -> Total:
    said = {kind for kind in ("average", "sum", "count", "rate") if _ROOTS[kind].intersection(phrases.others)}
    if measured is None:
        if "average" in said:
            raise Refused(f"That names nothing to take the average of. {_EXAMPLE}")
        return Total.RATE if "rate" in said else Total.COUNT
    name = words_of(measured.name)
    if "rate" in said or ("count" in said and "sum" not in said and not _is_an_amount(measured)):
        raise Refused(f"I can explain a change in the total or the average of {name}. Say which.")
    if "average" in said:
        return Total.AVERAGE
    if "sum" in said:
        return Total.SUM
    vocabulary = dict(entries(graph_index.vocabulary, "properties", "measures"))
    entry = vocabulary.get(f"{subject.owner.name}.{measured.name}", {})
    is_summed = entry["total"] == "sum" if "total" in entry else _is_an_amount(measured)
    total = Total.SUM if is_summed else Total.AVERAGE
    assumptions.append(f"The {total.value} of {name} is meant.")
    return total


def _sides(measured: Property | None) -> tuple[str, ...]:
    """The sums or counts that a defined total or ratio is made of. Any other measure has none."""
    if not measured or not measured.formula:
        return ()
    formula = parse(measured.formula)
    match formula:
        case ast.BinOp(ast.BinOp(top, ast.Div(), bottom), ast.Mult(), ast.Constant() as scale):
            sides = [ast.BinOp(scale, ast.Mult(), top), bottom]
        case ast.BinOp(top, ast.Div(), bottom):
            sides = [top, bottom]
        case _:
            sides = [formula]
    return tuple(map(ast.unparse, sides)) if all(map(_adds_up, sides)) else ()


def _adds_up(formula: ast.expr) -> bool:
    """Whether its value for the whole is the sum of its values for the groups."""
    match formula:
        case ast.Call(ast.Name("sum" | "count")):
            return True
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            return _adds_up(left) and _adds_up(right)
        case ast.BinOp(ast.Constant(), ast.Mult(), inner) | ast.BinOp(inner, ast.Mult(), ast.Constant()):
            return _adds_up(inner)
    return False


def _is_an_amount(prop: Property) -> bool:
    return any(root(word) in _AMOUNTS for word in name_words(prop.name)[-1:])


def _counted_by_rate(conditions: list[Condition]) -> Condition:
    """A rate is the share of the things that meet one condition of their own. Any others narrow both sides."""
    own = [condition for condition in conditions if condition.place.origin in ("a", "b_") and not condition.place.hops]
    flags = [condition for condition in own if condition.prop]
    if len(flags or own) != 1:
        raise Refused('I could not tell what that is the rate of. Name one condition, as in "share of late orders".')
    return (flags or own)[0]


def _date(phrases: _Phrases, subject: Subject) -> tuple[Place, Property]:
    if not phrases.dates:
        main_date = subject.main_date()
        assert main_date is not None
        return main_date
    for place in subject.places():
        for owner, prop in phrases.dates[0]:
            if owner is place.owner and place.is_single and len(phrases.dates) == 1:
                return place, prop
    raise Refused(f"I could not tell which date is meant. {_EXAMPLE}")
