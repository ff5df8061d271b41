"""Tags for numbers and dates, each with its comparison and unit, as tests of the properties that could take them."""

from collections.abc import Iterator
from typing import NamedTuple

from qa_agent.catalog import NUMBERS, TIMES, ElementType, Property
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.linking.quantities import Quantity, QuantityKind
from qa_agent.linking.spelling import WHOLE
from qa_agent.planners.voter.grammar import phrases_at, table
from qa_agent.planners.voter.meanings import SECONDS, Meanings, meanings_of
from qa_agent.planners.voter.senses import Sense
from qa_agent.planners.voter.tags import IT, Tag, op
from qa_agent.planners.voter.words import Words
from qa_agent.vocabulary.model import roots

_RANGES = {"between": "and", "from": "to through until till"}


class Bound(NamedTuple):
    """One or two comparisons, such as "at least 3" or "between 2010 and 2015". `on` is the sense in "longer than"."""

    start: int
    end: int
    tests: tuple[tuple[str, Quantity], ...]
    on: Sense | None = None

    @property
    def first(self) -> Quantity:
        return self.tests[0][1]

    @property
    def exact(self) -> bool:
        return self.tests[0][0] == "=="


class Field(NamedTuple):
    """A property that a bound may test. `said` if a word of the question names it."""

    owner: ElementType
    held: Property
    said: bool


def amount_tags(linked: Linked, graph_index: GraphIndex, tags: list[Tag]) -> Iterator[Tag]:
    words, catalog, lexicon = Words(linked.tokens), graph_index.catalog, meanings_of(graph_index)
    bounds = list(_bounds(linked, words, [one for one in tags if one.sense.form == "than"], lexicon))
    said = {(one.sense.owner, one.sense.name) for one in tags if one.sense.kind in ("property", "super")}
    near = {label for one in tags for label in one.sense.labels} if bounds else set()
    near |= {hop.target for label in near for hop in catalog.hops_from(label)}
    owners = [catalog.labels[name] for name in sorted(near)] + list(catalog.types.values())
    fields = [
        Field(owner, held, (owner.key, name) in said)
        for owner in owners
        for name, held in owner.properties.items()
        if not catalog.inherits(owner, name) and (held.kind in NUMBERS or not held.is_list)
    ]
    for bound in bounds:
        numeric = bound.first.kind == "number"
        if numeric and not bound.on and not bound.first.unit and all(isinstance(q.value, int) for _, q in bound.tests):
            # As a count or a top it needs a noun after it, unless it is small: "which five".
            bare = all(token.is_function for token in words.tokens[bound.end : bound.end + 1])
            cost = 0.1 + 2 * (bare and (len(bound.tests) > 1 or int(bound.first.value) > 100))
            yield Tag(bound.start, bound.end, op("number", cost, tuple((sign, q.value) for sign, q in bound.tests)))
        for field in (
            one for one in fields if not bound.on or (bound.on.owner, bound.on.name) == (one.owner.key, one.held.name)
        ):
            senses = [
                one for one in lexicon.of_property(field.owner, field.held.name, "test") if near & set(one.labels)
            ]
            for end, text, cost, form in (
                _as_number(bound, field, words, lexicon) if numeric else _as_date(bound, field, words)
            ):
                cost += bound.on.cost if bound.on else 0
                yield from (Tag(bound.start, end, one._replace(about=text, cost=cost, form=form)) for one in senses)


def _bounds(linked: Linked, words: Words, thans: list[Tag], lexicon: Meanings) -> Iterator[Bound]:
    tokens, ordinals = linked.tokens, table("words")["ordinals"].split()
    for at in (at for at, word in enumerate(words.all) if word in ordinals):  # "the second season"
        number = Quantity((at, at + 1), QuantityKind.NUMBER, ordinals.index(words.at(at)) + 1)
        nouns = [
            one for one in lexicon.senses(words.roots(at + 1, at + 2)) if one.kind == "property" and one.form == "noun"
        ]
        yield from (Bound(at, at + 1, (("==", number),), one._replace(cost=0.4)) for one in nouns)
    codes = [
        one.span for one in linked.mentions if one.score >= WHOLE and " " not in one.text and not one.text.isdigit()
    ]
    for one in linked.quantities:
        (start, end), kind = one.span, "number" if one.kind == "number" else "date"
        if any(code[0] <= start and end <= code[1] and code != one.span for code in codes):
            continue
        symbol = "".join(char for char in tokens[start].gap if char in "<>=")
        sign = (
            symbol
            if symbol in ("<", "<=", ">", ">=")
            else ">="
            if linked.text[tokens[end - 1].end :][:1] == "+"
            else "=="
        )
        yield Bound(start, end, ((sign, one),))
        for at in range(max(start - 5, 0), start):
            signs = [
                sign
                for to, sign in phrases_at(tokens, at, f"before_a_{kind}")
                if words.all[to:start] in ([], ["the"]) and to <= start
            ]
            yield from (Bound(at, end, ((sign, one),)) for sign in signs)
        yield from (Bound(tag.start, end, ((tag.sense.about, one),), tag.sense) for tag in thans if tag.end == start)
        for at in range(end, end + 1 + (kind == "number")):
            yield from (Bound(start, to, ((sign, one),)) for to, sign in phrases_at(tokens, at, f"after_a_{kind}"))
        for other in (other for other in linked.quantities if (other.kind == "number") == (kind == "number")):
            between, opener = other.span[0] - end, words.at(start - 1)
            dash = between == 0 and tokens[end].gap.strip() == "-"
            if dash or (between == 1 and words.is_(end, f"to {_RANGES.get(opener, '')}")):
                yearless = (one.kind, other.kind) == ("yearless", "period")
                low = one.in_year(str(other.value)[:4]) if yearless else one
                yield Bound(start - (opener in _RANGES), other.span[1], ((">=", low), ("<=", other)))


_Test = tuple[int, str, float, str]  # its end, text, cost and form


def _as_number(bound: Bound, field: Field, words: Words, lexicon: Meanings) -> Iterator[_Test]:
    held, after = field.held, bound.tests[-1][1].span[1]
    during = bound.exact and not bound.first.unit and words.is_(bound.start - 1, "in during")
    if during and held.kind == "integer" and held.name.lower() == "year":  # of another calendar
        yield bound.end, f"{IT} == {bound.first.value}", 0.2, "noun"
    if held.kind not in (*NUMBERS, "duration") or (held.kind == "year" and not field.said):
        return
    for length, factor, cost in _units(bound, field, words, lexicon):
        if bound.end > after and not length and not words.is_(after, "or and plus"):
            continue  # The word in "4 stars or more" must be this property's unit.
        values = [round(float(quantity.value) * (factor or 1), 6) for _, quantity in bound.tests]
        subject = f"seconds({IT})" if held.kind == "duration" else IT
        tests = (f"{subject} {sign} {value:.15g}" for (sign, _), value in zip(bound.tests, values, strict=True))
        yearlike = held.kind != "year" and bound.exact and not factor and 1800 <= values[0] <= 2100
        cost += 1.2 * (during and not length and held.kind != "year" and words.at(after) == "")
        cost += 0.9 * yearlike + 0.6 * bool(held.formula and not field.said)
        cost += 0 if _is_plausible(values[0], held, bound.exact) else 1.8 if bound.exact else 0.8
        yield max(bound.end, after + length), " and ".join(tests), cost, "noun" if factor or bound.on else "bare"


def _units(bound: Bound, field: Field, words: Words, lexicon: Meanings) -> Iterator[tuple[int, float | None, float]]:
    """Each unit that the number may be in: how many words it takes, its factor, and its cost. None is no unit."""
    held, after = field.held, bound.tests[-1][1].span[1]
    units = lexicon.units.get((field.owner.key, held.name), {})
    units = {(unit,): factor for unit, factor in SECONDS.items()} if held.kind == "duration" else units
    written = next((quantity.unit for _, quantity in bound.tests if quantity.unit), "")
    fits = [(len(unit), factor) for unit, factor in units.items() if words.roots(after, after + len(unit)) == unit]
    if written and (factor := units.get(roots(written) or (written,))):
        fits = [(0, factor)]
    elif written:
        share = written == "%" and held.high is not None and held.high <= 1
        fits = [(0, 0.01 if share else 1)] if field.said and written in "$%" else []
    for length, factor in fits:
        cost, value = 0.1 if field.said else 0.5, float(bound.first.value)
        yield length, factor, cost
        # The stored unit was somebody's guess. If only the number as typed fits the data, that reading stands too.
        if factor != 1 and _is_plausible(value, held, True) and not _is_plausible(value * factor, held, True):
            yield length, 1, cost + 0.3
    if field.said and not written and held.kind != "duration":
        yield 0, None, 0.1
    elif not written and not bound.exact and held.name == lexicon.main_amount(field.owner):
        yield 0, 1, 1.0


def _is_plausible(value: float, held: Property, exact: bool) -> bool:
    if not isinstance(held.high, int | float):
        return True
    slack = 0 if exact else 2
    whole = not exact or held.kind == "float" or abs(value - round(value)) < 1e-4
    return whole and held.low - slack * abs(held.low) <= value <= held.high + slack * abs(held.high)


def _as_date(bound: Bound, field: Field, words: Words) -> Iterator[_Test]:
    held, quantity, clock = field.held, bound.first, bound.first.kind == "clock"
    fits = held.kind == "time" or held.shape.startswith("99:99") if clock else held.kind in (*TIMES, "year")
    tests = [_date_test(sign, one, held) for sign, one in bound.tests] if fits else [""]
    if not all(tests):
        return
    usual = clock or bool(bound.on) or held.name == _usual_date(field.owner, quantity)
    first, last = str(quantity.value)[:4], str(quantity.last or quantity.value)[:4]
    known = quantity.kind == "period" and bound.exact and held.low is not None
    cost = 0.3 if usual else 0.1
    cost += 0.9 * (known and (last < str(held.low)[:4] or first > str(held.high)[:4]))
    cost += 0.4 * (words.all[slice(*quantity.span)] == ["may"])
    # 01/02/2024 is read as the graph writes dates. If that is unknown, both readings stand and the user is asked.
    day_first = words.at(quantity.span[0]).zfill(2) == str(quantity.value)[-2:]
    if quantity.doubtful and held.stored[:2] in ("d/", "d.", "d-", "m/", "m-"):
        cost += 2 * ((held.stored[0] == "d") != day_first)
    if usual:  # "Who came on 3 May?" is about the coming, and not about the person's own date.
        yield bound.end, " and ".join(tests), cost + 0.6 * field.owner.person, "noun"
    if field.said and (field.owner.person or not usual):
        yield bound.end, " and ".join(tests), cost, "bare"


def _date_test(sign: str, quantity: Quantity, held: Property) -> str:
    """Nothing, if the property cannot take it."""
    first = str(quantity.value)
    if quantity.kind == "yearless":  # With no year, it is clear only if the data span one, or if it is a whole month.
        if held.kind == "year":
            return ""
        if not held.low or held.low[:4] != held.high[:4]:
            return f"month({IT}) == {int(first)}" if first.isdigit() and not quantity.last and sign == "==" else ""
        quantity = quantity.in_year(held.low[:4])
        first = str(quantity.value)
    last = quantity.last or first
    ends = (
        [(">=", first), ("<=", last)]
        if sign == "==" and last != first
        else [(sign, first if sign in ("<", ">=") else last)]
    )
    if held.kind == "year":
        return " and ".join(f"{IT} {side} {int(value)}" for side, value in ends) if len(first) == 4 else ""
    return " and ".join(f"{IT} {side} {value!r}" for side, value in ends)


def _usual_date(owner: ElementType, quantity: Quantity) -> str:
    """A bare year goes to a property that is the year, where there is one."""
    years = [
        name
        for name, one in owner.properties.items()
        if one.kind == "year" and (name.lower() == "year" or name in owner.naming)
    ]
    return years[0] if years and len(str(quantity.value)) == 4 else owner.date
