"""Tags for numbers and dates, each with its comparison and unit, as tests of the properties that could take them."""

from collections.abc import Iterator
from typing import NamedTuple

from qa_agent.bank import Knowledge
from qa_agent.bank.lexicon import SECONDS
from qa_agent.bank.senses import Sense
from qa_agent.bank.vocabulary import roots
from qa_agent.catalog import NUMBERS, TIMES, Owner, Property
from qa_agent.linking import Linked
from qa_agent.linking.quantities import Quantity
from qa_agent.linking.spelling import WHOLE
from qa_agent.planners.local.grammar import phrases_at
from qa_agent.planners.local.tags import IT, Tag, op

_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_RANGES = {"between": ("and",), "from": ("to", "through", "until", "till")}


class Bound(NamedTuple):
    """One or two comparisons, such as "at least 3" or "between 2010 and 2015". `on` is the sense in "longer than"."""

    start: int
    end: int
    tests: tuple[tuple[str, Quantity], ...]
    on: Sense | None = None
    ordinal: bool = False


def amount_tags(linked: Linked, knowledge: Knowledge, tags: list[Tag]) -> list[Tag]:
    said = {
        one.sense._replace(kind="test", form="noun", cost=0, about=None)
        for one in tags
        if one.sense.kind in ("property", "super") and one.sense.name
    }
    near = {label for one in tags for label in one.sense.labels}
    near |= {hop.target for label in near for hop in knowledge.catalog.hops_from(label)}
    owners = [owner for owner in knowledge.catalog.owners.values() if owner.name in near or owner.is_type]
    found = []
    for bound in _bounds(linked, [one for one in tags if one.sense.form == "than"]):
        first = bound.tests[0][1]
        if (
            first.kind == "number"
            and not bound.on
            and not bound.ordinal
            and not first.unit
            and all(isinstance(q.value, int) for _, q in bound.tests)
        ):
            counts = not all(token.is_function for token in linked.tokens[bound.end : bound.end + 1])
            idle = not counts and (len(bound.tests) > 1 or int(first.value) > 100)
            found.append(
                Tag(
                    bound.start,
                    bound.end,
                    op("number", 0.1 + 2 * idle, tuple((sign, q.value) for sign, q in bound.tests)),
                )
            )
        for owner in owners:
            for one in owner.properties.values():
                if knowledge.catalog.inherits(owner, one.name) or (one.is_list and one.kind not in NUMBERS):
                    continue
                for sense in knowledge.lexicon.of_property(owner, one.name, "test"):
                    if set(sense.labels) & near and (
                        not bound.on or (bound.on.owner, bound.on.name) == (owner.key, one.name)
                    ):
                        usual = one.name == _usual_date(owner, first)
                        test = _of_number if first.kind == "number" else _of_date
                        found += test(bound, sense, one, linked, knowledge, sense in said or bool(bound.on), usual)
    return found


def _usual_date(owner: Owner, quantity: Quantity) -> str:
    """A bare year goes to a property that is the year, where there is one."""
    years = [
        one.name
        for one in owner.properties.values()
        if one.kind == "year" and (one.name.lower() == "year" or one.name in owner.naming)
    ]
    return years[0] if years and len(str(quantity.value)) == 4 else owner.date


def _bounds(linked: Linked, thans: list[Tag]) -> Iterator[Bound]:
    tokens = linked.tokens
    for at, token in enumerate(tokens[:-1]):
        if token.word in _ORDINALS:  # "the second season"
            yield Bound(
                at, at + 1, (("==", Quantity((at, at + 1), "number", _ORDINALS.index(token.word) + 1)),), ordinal=True
            )
    codes = [
        one.span for one in linked.mentions if one.score >= WHOLE and " " not in one.text and not one.text.isdigit()
    ]
    for one in linked.quantities:
        if any(start <= one.span[0] and one.span[1] <= end and (start, end) != one.span for start, end in codes):
            continue
        (start, end), kind = one.span, "number" if one.kind == "number" else "date"
        yield Bound(start, end, (("==", one),))
        if sign := "".join(char for char in tokens[start].gap if char in "<>="):
            yield Bound(start, end, (({"=": "=="}.get(sign, sign), one),))
        if linked.text[tokens[end - 1].end :].startswith("+"):
            yield Bound(start, end, ((">=", one),))
        for at in range(max(start - 5, 0), start):
            reaches = {start, start - (tokens[start - 1].word == "the")}
            yield from (
                Bound(at, end, ((sign, one),))
                for to, sign in phrases_at(tokens, at, f"before_a_{kind}")
                if to in reaches
            )
        yield from (Bound(tag.start, end, ((tag.sense.about, one),), tag.sense) for tag in thans if tag.end == start)
        for at in range(end, min(end + 2, len(tokens))) if kind == "number" else [end]:
            yield from (Bound(start, to, ((sign, one),)) for to, sign in phrases_at(tokens, at, f"after_a_{kind}"))
        opener = tokens[start - 1].word if start else ""
        for other in (
            other
            for other in linked.quantities
            if other.span[0] >= end and (other.kind == "number") == (kind == "number")
        ):
            between = [token.word for token in tokens[end : other.span[0]]]
            dash = not between and tokens[other.span[0]].gap.strip() == "-"
            if dash or between == ["to"] or (len(between) == 1 and between[0] in _RANGES.get(opener, ())):
                low = (
                    one._replace(kind="period", value=f"{str(other.value)[:4]}-{one.value}")
                    if (one.kind, other.kind) == ("day", "period")
                    else one
                )
                yield Bound(start - (opener in _RANGES), other.span[1], ((">=", low), ("<=", other)))


def _of_number(
    bound: Bound, sense: Sense, one: Property, linked: Linked, knowledge: Knowledge, said: bool, usual: bool
) -> Iterator[Tag]:
    following = knowledge.lexicon.senses((linked.tokens[bound.end].root,)) if bound.ordinal else []
    if bound.ordinal and (one.kind != "integer" or not any(other.name == one.name for other in following)):
        return
    if one.kind not in (*NUMBERS, "duration") or (one.kind == "year" and not said):
        return
    units = (
        {(unit,): factor for unit, factor in SECONDS.items()}
        if one.kind == "duration"
        else knowledge.lexicon.units.get((sense.owner, one.name), {})
    )
    last = bound.tests[-1][1]
    written = next((quantity.unit for _, quantity in bound.tests if quantity.unit), "")
    after = [token.root for token in linked.tokens[last.span[1] : last.span[1] + 3]]
    fits = [(len(unit), factor) for unit, factor in units.items() if tuple(after[: len(unit)]) == unit]
    if written:
        factor = units.get(roots(written) or (written,))
        share = written == "%" and one.high is not None and one.high <= 1
        fits = [(0, factor)] if factor else [(0, 0.01 if share else 1)] if said and written in "$%" else []
    options = [(length, factor, 0.1 if said else 0.5, "noun") for length, factor in fits]
    if said and not written and one.kind != "duration":
        options.append((0, 1, 0.1, "noun" if bound.on else "bare"))
    for length, factor, cost, form in options:
        if bound.end > last.span[1] and linked.tokens[last.span[1]].word not in ("or", "and", "plus") and not length:
            continue  # The word in "4 stars or more" must be this property's unit.
        values = [(sign, round(float(quantity.value) * factor, 9)) for sign, quantity in bound.tests]
        subject = f"seconds({IT})" if one.kind == "duration" else IT
        text = " and ".join(f"{subject} {sign} {int(value) if value.is_integer() else value}" for sign, value in values)
        slack = 0 if bound.tests[0][0] == "==" else 2
        wild = isinstance(one.high, int | float) and not one.low - slack * abs(one.low) <= values[0][
            1
        ] <= one.high + slack * abs(one.high)
        yearlike = one.kind != "year" and any(
            other.span == last.span and other.kind == "period" for other in linked.quantities
        )
        cost += 0.9 * (yearlike and not length and bound.tests[0][0] == "==")
        cost += 0.6 * bool(one.formula and not said)
        cost += (1.8 if bound.tests[0][0] == "==" else 0.8) * wild + (bound.on.cost if bound.on else 0)
        yield Tag(bound.start, max(bound.end, last.span[1] + length), sense._replace(about=text, cost=cost, form=form))


def _of_date(
    bound: Bound, sense: Sense, one: Property, linked: Linked, knowledge: Knowledge, said: bool, usual: bool
) -> Iterator[Tag]:
    clock = bound.tests[0][1].kind == "clock"
    fits = one.kind == "time" or one.shape.startswith("99:99") if clock else one.kind in (*TIMES, "year")
    if not fits or not (said or usual or clock):
        return
    tests = []
    for sign, quantity in bound.tests:
        first = str(quantity.value)
        if quantity.kind == "day":
            if one.kind != "year" and one.low and one.low[:4] == one.high[:4]:
                first = f"{one.low[:4]}-{first}"
            elif one.kind != "year" and len(first) == 2 and sign == "==":
                tests.append(f"month({IT}) == {int(first)}")
                continue
            else:
                return
        last = quantity.last or first
        if one.kind == "year" and len(first) > 4:
            return
        ends = (
            [(">=", first), ("<=", last)]
            if sign == "==" and last != first
            else [(sign, first if sign in ("<", ">=") else last)]
        )
        tests += [f"{IT} {side} {value if one.kind == 'year' else repr(value)}" for side, value in ends]
    quantity = bound.tests[0][1]
    year = str(quantity.value)[:4]
    outside = (
        quantity.kind == "period"
        and one.low is not None
        and not str(one.low)[:4] <= (quantity.last or year)[:4]
        and bound.tests[0][0] == "=="
    )
    outside = outside or (
        quantity.kind == "period" and one.high is not None and year > str(one.high)[:4] and bound.tests[0][0] == "=="
    )
    # 01/02/2024 is read as the graph itself writes dates. If that is unknown, both readings stand and the user is asked.
    day_first = linked.tokens[quantity.span[0]].typed.zfill(2) == str(quantity.value)[-2:]
    against = (
        quantity.doubtful and one.stored[:2] in ("d/", "d.", "d-", "m/", "m-") and (one.stored[0] == "d") != day_first
    )
    personal = knowledge.catalog.owners[sense.owner].person  # "Who came on 3 May?" is about the coming.
    modal = linked.typed(quantity.span) == "may"
    cost = (
        (0.3 if usual or clock else 0.1)
        + 0.9 * outside
        + 2 * against
        + 0.4 * modal
        + (bound.on.cost if bound.on else 0)
    )
    free = usual or clock or bool(bound.on)
    if free:
        yield Tag(bound.start, bound.end, sense._replace(about=" and ".join(tests), cost=cost + 0.6 * personal))
    if said and (personal or not free):
        yield Tag(bound.start, bound.end, sense._replace(about=" and ".join(tests), cost=cost, form="bare"))
