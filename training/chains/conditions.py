"""Names, and conditions on one step's properties. Each function adds its condition to the draft."""

import calendar
import math
import re
from collections.abc import Callable
from datetime import date
from keyword import iskeyword

from training.chains.draft import Condition, Draft, Phrase, require
from training.chains.english import WORDS, graded, inflect, plural, with_article
from training.chains.schema import Owner, Property

TODAY = date(2026, 6, 17)  # as in the corpus
RECENT_PERIODS = {
    "this year": "2026",
    "last year": "2025",
    "this month": "2026-06",
    "last month": "2026-05",
    "this quarter": "2026-Q2",
    "last quarter": "2026-Q1",
    "yesterday": "2026-06-16",
}


def name(draft: Draft, step: str, label: Owner, plainly: bool = False) -> Phrase:
    """Names the step: `plainly` by its name alone, or else sometimes by another identifying property."""
    keys = label.naming
    by_property = not plainly and (draft.chance(0.15) or not keys)
    if by_property:
        keys = [draft.pick(label.having("name"))]
    require(keys)
    taken = [condition.value for condition in draft.where]
    rows = zip(*(key.values for key in keys), strict=False)
    values = draft.pick([row for row in rows if " ".join(map(str, row)) not in taken])
    value = " ".join(map(str, values))
    expressions = [f"{key.on(step)} == {part!r}" for key, part in zip(keys, values, strict=True)]
    draft.where.append(Condition(expressions, step, value=value, named=label))

    text, noun = value.lower() if draft.lowers_names else value, draft.word(label.nouns)
    if by_property:
        text = draft.say("named by property", noun=noun, property=draft.word(keys[0].nouns), value=text)
    elif not re.search("[a-zA-Z]", value):
        text = f"{noun} {text}"
    elif draft.schema.value_counts[value.lower()] > 1 or (not plainly and draft.chance(0.15)):
        text = draft.say("named with noun", noun=noun, value=text)
    return Phrase(step, label, name=text, is_plural=False, depth=int(by_property))


def amount(draft: Draft, item: Property, above: float = -math.inf, unit: str = "") -> tuple[str, float, str]:
    """A round quantity within the property's range: as said, as stored, and its unit."""
    units = item.entry.get("units", {})
    if not unit and units and (draft.chance(0.9) or 1 not in units.values()):
        unit = draft.pick(list(units))
    size = units.get(unit, 1)
    low, high = (min(item.values) / size, max(item.values) / size) if item.values else (1, 60)
    numbers = [digits * 10**power for power in range(10) for digits in (1, 2, 3, 4, 5, 6, 8, 12, 15, 25, 75)]
    choices: list[float] = [number for number in numbers if max(low, high / 300) <= number < high]
    if high <= 3 and any(isinstance(value, float) for value in item.values):
        choices += [number for number in (0.2, 0.5, 0.75, 0.9, 1.5) if low <= number <= high]
    number = draft.pick([number for number in choices if number * size > above])
    text = draft.pick([f"{number:,}", str(number)])
    if draft.chance(0.3) and number >= 1000:
        text = f"{number / 10**6:g} million" if number >= 10**6 else f"{number / 1000:g}k"
    require(unit not in WORDS["multipliers"] or number < 1000)
    if unit in ("$", "£", "€"):
        text = unit + text
    elif unit == "%":
        text += unit
    elif unit:
        text += " " + (unit if number == 1 or not re.search("[aeiou].", unit) else _plural_unit(unit))
    stored = round(number * size, 6)
    return text, int(stored) if stored == int(stored) else stored, unit


def _plural_unit(unit: str) -> str:
    return unit if unit in WORDS["multipliers"] + WORDS["fixed units"] else {"foot": "feet"}.get(unit, plural(unit))


def period(draft: Draft, item: Property, only_years: bool = False) -> tuple[str, str]:
    """A period within the property's range: as said, and as the notation writes it."""
    years = [int(str(value)[:4]) for value in item.values]
    year = draft.pick(range(min(years), max(years) + 1))
    grain = draft.weighted({"year": 9, "month": 4, "recent": 4, "bare month": 2, "quarter": 1, "day": 1})
    month = draft.pick(range(1, TODAY.month if year == TODAY.year else 13))
    month_name = draft.pick([calendar.month_name, calendar.month_name, calendar.month_abbr])[month]
    if only_years or item.kind == "year":
        return str(year), str(year)
    if grain == "recent" and max(years) == TODAY.year:
        return draft.pick(list(RECENT_PERIODS.items()))
    if grain == "bare month" and max(years) == TODAY.year:
        month = draft.pick(range(1, TODAY.month))
        return calendar.month_name[month], f"{TODAY.year}-{month:02}"
    if grain == "month":
        return f"{month_name} {year}", f"{year}-{month:02}"
    if grain == "quarter":
        return f"Q{(month + 2) // 3} {year}", f"{year}-Q{(month + 2) // 3}"
    if grain == "day":
        day = draft.pick(range(1, 29))
        written = f"{year}-{month:02}-{day:02}"
        return draft.pick([f"{day} {month_name} {year}", f"{month_name} {day}, {year}", written]), written
    return str(year), str(year)


def when(
    draft: Draft, step: str, item: Property, operator: str = "", only_years: bool = False
) -> tuple[str, Condition]:
    """A condition on a date or year, and the words for it, such as "since March"."""
    operator = operator or draft.contrast(["==", "<", ">", ">=", "<=", "==", "between", "=="])
    text, value = period(draft, item, only_years or operator == "between")
    require(operator == "==" or not text.startswith("this"))
    write: Callable[[str], str] = str if item.kind == "year" else repr
    expressions = [f"{item.on(step)} {operator} {write(value)}"]
    if operator == "between":
        last = str(int(value) + draft.pick([1, 2, 3, 5]))
        expressions = [f"{item.on(step)} >= {write(value)}", f"{item.on(step)} <= {write(last)}"]
        text = draft.say("date between", first=value, last=last)
    elif operator == "==" and len(value) == len("2026-06-17") and text not in RECENT_PERIODS:
        text = f"on {text}"
    elif operator != "==" or text not in RECENT_PERIODS:
        text = draft.say(f"date {operator}", period=text)
    draft.where.append(Condition(expressions, step, item, operator, value))
    return text, draft.where[-1]


def date_verb(draft: Draft, item: Property) -> str:
    """What a thing did on that date: "come out", "be published". Empty if the vocabulary does not say."""
    verbs = [verb for verb in item.entry.get("verbs", []) if verb.split()[-1] not in WORDS["open prepositions"]]
    return _said_of_owner(draft.pick(verbs or [""]))


def _said_of_owner(verb: str) -> str:
    if not verb or verb.split()[0] in ["be", *WORDS["intransitive"]] or verb in WORDS["intransitive"]:
        return verb
    return "be born" if verb == "bear" else f"be {inflect(verb, 'VBN')}"


def _noun_slots(draft: Draft, item: Property) -> dict[str, str]:
    noun = draft.word(item.nouns)
    return {"property": noun, "a_property": noun if noun.endswith("s") else with_article(noun)}


def _date(draft: Draft, step: str, item: Property) -> Condition:
    text, condition = when(draft, step, item)
    verb = date_verb(draft, item)
    if verb and draft.chance(0.8):
        condition.predicate = f"{verb} {text}"
        condition.tense = "past" if condition.value[:4] <= str(TODAY.year) else "present"
    else:
        main = text if item.is_main_date and draft.chance(0.5) else ""
        condition.predicate = draft.say("dated", when=text, main=main, **_noun_slots(draft, item))
    return condition


def bound(draft: Draft, step: str, item: Property, operator: str = "") -> tuple[str, str, Condition]:
    """A condition on a number: its words, such as "over 5 kg", its unit, and itself."""
    operator = operator or draft.contrast([">", "<", "<=", ">=", ">", ">=", "<", "==", "between"])
    text, value, unit = amount(draft, item)
    expressions = [f"{item.on(step)} {operator} {value}"]
    if operator == "between":
        require(unit or not item.entry.get("units"))
        high_text, high, _ = amount(draft, item, value, unit)
        expressions = [f"{item.on(step)} >= {value}", f"{item.on(step)} <= {high}"]
        words = draft.say("number between", low=text, high=high_text)
    else:
        words = draft.say(f"number {operator}", amount=text)
    draft.where.append(Condition(expressions, step, item, operator, text))
    return words, unit, draft.where[-1]


def _number(draft: Draft, step: str, item: Property) -> Condition:
    words, unit, condition = bound(draft, step, item)
    adjectives = item.entry.get({">": "more", "<": "less"}.get(condition.operator, ""), [])
    adjective = draft.pick(adjectives or [""])
    is_counted = unit and {unit, plural(unit), f"number of {plural(unit)}"} & set(item.nouns.all)
    condition.predicate = draft.say(
        "measured",
        bound=words,
        counted=words if is_counted else "",
        verb=draft.pick([verb for verb in item.entry.get("verbs", []) if unit and verb in WORDS["measuring"]] or [""]),
        comparative=graded(adjective, False) if adjective and unit else "",
        amount=condition.value,
        **({} if is_counted else _noun_slots(draft, item)),
    )
    return condition


def category_word(draft: Draft, item: Property, value: str) -> str:
    word = draft.pick([value, *item.synonyms.get(value, [])])
    return word.lower() if draft.lowers_names and len(word) > 2 else word


def _category(draft: Draft, step: str, item: Property) -> Condition:
    operator = draft.contrast(["==", "!=", "==", "or", "==", "=="])
    value = draft.pick(item.values)
    word = category_word(draft, item, value)
    expression = f"{item.on(step)} {operator} {value!r}"
    if operator == "or":
        other = draft.pick([other for other in item.values if other != value])
        word += f" or {category_word(draft, item, other)}"
        expression = f"{item.on(step)} == {value!r} or {item.on(step)} == {other!r}"
    verbs = [verb for verb in item.entry.get("verbs", []) if verb.split()[-1] in WORDS["prepositions"]]
    verb = _said_of_owner(draft.pick(verbs or [""]))
    condition = Condition([expression], step, item, operator, value)
    construct = "other category" if operator == "!=" else "category"
    condition.predicate = draft.say(construct, value=word, verb=verb, **_noun_slots(draft, item))
    is_clear = draft.schema.value_counts[value.lower()] <= 1 and len(word) > 3 and not verb
    if is_clear and operator != "!=" and (value.islower() or " " not in word):
        condition.adjective = word
    draft.where.append(condition)
    return condition


def _text(draft: Draft, step: str, item: Property) -> Condition:
    words = re.findall("[A-Za-z]{3,}", str(draft.pick(item.values)))
    require(words)
    function = draft.contrast(["contains", "starts", "ends"])
    part = {"contains": draft.pick(words), "starts": words[0], "ends": words[-1]}[function]
    said = draft.pick([f"'{part}'", f'"{part}"', part])
    predicate = draft.say(function, part=said, **_noun_slots(draft, item))
    draft.where.append(Condition([f"{function}({item.on(step)}, {part!r})"], step, item, predicate=predicate))
    return draft.where[-1]


def _list(draft: Draft, step: str, item: Property) -> Condition:
    value = draft.pick([value for values in item.values for value in values])
    predicate = draft.say("listed", value=value, properties=plural(draft.word(item.nouns)))
    draft.where.append(Condition([f"{value!r} in {item.on(step)}"], step, item, predicate=predicate))
    return draft.where[-1]


def _missing(draft: Draft, step: str, item: Property) -> Condition:
    require(item.values)
    test = draft.contrast(["is None", "is not None", "is None"])
    predicate = draft.say(test, **_noun_slots(draft, item))
    draft.where.append(Condition([f"{item.on(step)} {test}"], step, item, predicate=predicate))
    return draft.where[-1]


def _filter(draft: Draft, step: str, owner: Owner) -> Condition:
    require(not any(f"{step}.{key}" in draft.notation() for key in owner.filters))
    key = draft.pick(list(owner.filters))
    word = draft.pick(owner.filters[key])
    require(key.isidentifier() and not iskeyword(key))
    require(" " not in word or word.split()[0] in WORDS["prepositions"])
    if draft.contrast([False, True, False, False]):
        require(not word.startswith(("un", "non", "in", "dis")))
        condition = Condition([f"not {step}.{key}"], step, predicate=f"be not {word}")
    else:
        condition = Condition([f"{step}.{key}"], step, predicate=f"be {word}", adjective="" if " " in word else word)
    draft.where.append(condition)
    return condition


def condition_on(draft: Draft, step: str, owner: Owner) -> Condition:
    if owner.filters and draft.chance(0.2):
        return _filter(draft, step, owner)
    kinds = ["category", "number", "year", "date", "list"] + (["name"] if draft.chance(0.15) else [])
    item = draft.pick(draft.unused(step, owner.having(*kinds)))
    if draft.chance(0.06):
        return _missing(draft, step, item)
    builders = {"category": _category, "number": _number, "year": _date, "date": _date, "list": _list, "name": _text}
    return builders[item.kind](draft, step, item)
