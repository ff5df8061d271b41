"""Decides a property's real kind and role from what is stored in it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, date, datetime
from itertools import chain, islice
from typing import Any

from qa_agent.catalog import formats
from qa_agent.catalog.amounts import looks_like_amount, styles_of
from qa_agent.catalog.model import TIMES, Property
from qa_agent.catalog.scan import LONGEST_NAME
from qa_agent.catalog.schema_words import Dating, dating, ends_as, listed, names_a_year, suggests
from qa_agent.graph.identity import OURS
from qa_agent.graph.values import VECTOR_LENGTH
from qa_agent.secrecy import may_be_sent

CATEGORY_VALUES = 40
SHARED_BY = 3
MOST_STRAYS = 10
MOST_SPELLINGS = 20
SAMPLE = 2000
_NEVER = (-1, 0)  # how a column of epochs says that something has not happened
_EPOCH_RANGE = (3e8, 4e9)  # 1979 to 2096, in seconds
_RECENT_EPOCH = 1e9  # 2001
_SCALAR_TYPES = {str: "STRING", int: "INTEGER", float: "FLOAT", bool: "BOOLEAN"}
_KINDS = {
    "INTEGER": "integer",
    "FLOAT": "float",
    "BOOLEAN": "boolean",
    "STRING": "text",
    "DATE": "date",
    "ZONED DATETIME": "datetime",
    "LOCAL DATETIME": "datetime",
    "LOCAL TIME": "time",
    "ZONED TIME": "time",
    "DURATION": "duration",
    "POINT": "point",
}

Counts = dict[Any, int]


def classify(name: str, values: list[Any], on_nodes: bool = True) -> Property:
    """The property that holds these values, given as a scan's column has them."""
    by_type = _by_type(values)
    floats = by_type.pop("FLOAT", [])
    numbers = [number for number in floats if not math.isnan(number)]
    if numbers or not by_type:
        by_type["FLOAT"] = numbers
    if len(by_type) > 1:
        by_type.pop("LIST<NOTHING>", None)

    kinds = {_KINDS.get(type_.removeprefix("LIST<").removesuffix(">"), "other") for type_ in by_type}
    lists = [type_ for type_ in by_type if type_.startswith("LIST")]
    present = sum(map(len, by_type.values()))
    if _holds_vectors(name, by_type):
        return Property(name, "vector", present=present)
    prop = Property(name, _common_kind(kinds), is_list=bool(lists), present=present, has_nan=len(numbers) < len(floats))
    if (prop.kind == "text" and len(kinds) > 1) or 0 < len(lists) < len(by_type):
        prop = replace(prop, stored=formats.MIXED)

    if prop.kind == "text":
        return _from_text(prop, _count_items(by_type))
    if prop.is_list:
        has_no_empty_list = present == len(values)
        return (_as_single_number(prop, by_type) if has_no_empty_list else None) or prop
    if prop.kind == "boolean":
        return replace(prop, is_always_true=all(by_type["BOOLEAN"]))
    if prop.kind in TIMES:
        return _from_times(prop, by_type)
    if prop.kind in ("integer", "float"):
        counts = _count_items(by_type)
        may_be_key = on_nodes and prop.kind == "integer"
        return _from_numbers(replace(prop, distinct=len(counts) if may_be_key else 0), counts)
    return prop


def _by_type(values: list[Any]) -> dict[str, list[Any]]:
    """The values under the name of each one's type in Neo4j."""
    classes = set(map(type, values))
    if len(classes) == 1 and list not in classes:
        return {_SCALAR_TYPES[classes.pop()]: values}
    by_type = defaultdict(list)
    for value in values:
        type_, content = value if isinstance(value, list) else (_SCALAR_TYPES[type(value)], value)
        by_type[type_].append(content)
    return {type_.replace(" NOT NULL", ""): contents for type_, contents in sorted(by_type.items())}


def _common_kind(kinds: set[str]) -> str:
    if kinds == {"integer", "float"}:
        return "float"
    if kinds == set(TIMES):
        return "datetime"
    return min(kinds) if len(kinds) == 1 else "text"


def _holds_vectors(name: str, by_type: dict[str, list[Any]]) -> bool:
    """A long list of floats may as well be a day's readings. An embedding's are of both signs, and never round."""
    if any(type_.startswith("VECTOR") for type_ in by_type):
        return True
    lists = by_type.get("LIST<FLOAT>", [])  # Each is a length, and then the first few items.
    lengths = {summary[0] for summary in lists}
    if not lists or name in OURS:
        return bool(lists)
    if suggests(name, "vector"):
        return max(lengths) >= VECTOR_LENGTH
    items = [item for summary in lists[:SAMPLE] for item in summary[1:]]
    is_long = len(lengths) == 1 and max(lengths) >= VECTOR_LENGTH
    return is_long and min(items) < 0 and any(round(item, 3) != item for item in items)


def _as_single_number(prop: Property, by_type: dict[str, list[Any]]) -> Property | None:
    """Some importers put every value in a list. Each list here is a length, and then the first few items."""
    lists = list(chain(*by_type.values()))
    if prop.stored or prop.kind not in ("integer", "float") or any(summary[:1] != [1] for summary in lists):
        return None
    low, high = min(summary[1] for summary in lists), max(summary[1] for summary in lists)
    is_year = prop.kind == "integer" and names_a_year(prop.name) and 1000 <= low <= high <= 2100
    kind = "year" if is_year else prop.kind
    return replace(prop, kind=kind, is_list=False, stored=formats.ONE_ITEM, low=low, high=high)


def _count_items(by_type: dict[str, list[Any]]) -> Counts:
    """How often each value is stored, alone or in a list of texts."""
    counts: Counter[Any] = Counter()
    for type_, values in by_type.items():
        if type_ == "LIST<STRING>":
            counts.update(chain.from_iterable(values))
        elif not type_.startswith("LIST"):
            counts.update(values)
    counts.pop(None, None)
    return counts


def _from_times(prop: Property, by_type: dict[str, list[str]]) -> Property:
    low, high = min(chain(*by_type.values()))[:10], max(chain(*by_type.values()))[:10]
    stored = ""
    if "DATE" in by_type and len(by_type) > 1:
        stored = formats.mixed("iso moment")
    elif "LOCAL DATETIME" in by_type:
        stored = formats.LOCAL_DATETIME
    return replace(prop, stored=stored, low=low, high=high)


def _from_numbers(prop: Property, counts: Counts) -> Property:
    """A number may be an identifier, a year, or a date. Its name must say so: a range alone proves nothing."""
    finite = list(filter(math.isfinite, counts))
    prop = replace(prop, low=min(finite, default=0), high=max(finite, default=0))
    if prop.kind == "integer":
        if names_a_year(prop.name) and 1000 <= prop.low <= prop.high <= 2100:
            return replace(prop, kind="year")
        if ends_as(prop.name, "identifier"):
            return replace(prop, role="key" if prop.unique else "")
    if (claim := dating(prop.name)) is Dating.NONE:
        return prop
    return _as_epoch(prop, counts, claim) or _as_digit_date(prop, counts) or prop


def _as_epoch(prop: Property, counts: Counts, claim: Dating) -> Property | None:
    ticks = [number for number in counts if number not in _NEVER]
    if not ticks:
        return None
    earliest = _EPOCH_RANGE[0] if claim is Dating.SURE else _RECENT_EPOCH
    for name, epoch in formats.EPOCHS.items():
        low, high = epoch.unix_seconds(min(ticks)), epoch.unix_seconds(max(ticks))
        if earliest <= low <= high <= _EPOCH_RANGE[1]:
            never = [number for number in _NEVER if number in counts]
            blanks = [str(number) for number in never] if prop.stored else never
            return replace(
                prop,
                kind="datetime",
                stored=formats.as_text(name) if prop.stored else name,
                blanks=(*prop.blanks, *blanks),
                present=prop.present - sum(counts[number] for number in never),
                low=str(datetime.fromtimestamp(low, UTC).date()),
                high=str(datetime.fromtimestamp(high, UTC).date()),
            )
    return None


def _as_digit_date(prop: Property, counts: Counts) -> Property | None:
    """20240131 for 31 January 2024."""
    if prop.kind != "integer" or not 1800_01_01 <= prop.low <= prop.high <= 2100_12_31:
        return None
    try:
        days = [date.fromisoformat(str(number)) for number in counts]
    except ValueError:
        return None
    return replace(prop, kind="date", stored=formats.DIGIT_DATE, low=str(min(days)), high=str(max(days)))


def _from_text(prop: Property, counts: Counts) -> Property:
    """Text may hold numbers, dates or truth values, and placeholders for a missing value."""
    folded = list(map(str.lower, map(str.strip, map(str, counts))))
    spellings = set(folded)
    if len(spellings) < len(folded):
        prop = replace(prop, mixed_case=True, usual_spellings=_usual_spellings(counts, folded))
    if prop.is_list and any(re.fullmatch(f".+{formats.LANGUAGE_TAG}", str(value)) for value in islice(counts, SAMPLE)):
        prop = replace(prop, has_language_tags=True)
    placeholders = spellings.intersection((*listed("blank"), *listed("gap")))
    if "+" in spellings:  # Beside a plus, a minus is a value, as in a blood group.
        placeholders.discard("-")
    unsure = [value for value, text in zip(counts, folded, strict=True) if text in placeholders] if placeholders else []
    prop, counts = _without(prop, counts, [value for value in unsure if _is_blank(value)])
    if prop.is_list:
        return _as_text(prop, counts)
    # "None" and "Unknown" are real answers in a column of words, and gaps in any other.
    gaps = [value for value in unsure if value in counts]
    return _as_other_kind(*_without(prop, counts, gaps)) or _as_text(prop, counts)


def _usual_spellings(counts: Counts, folded: list[str]) -> tuple[str, ...]:
    """For the commonest values that have several spellings. A tie goes against capitals throughout."""
    has_several = {text for text, spellings in Counter(folded).items() if spellings > 1}
    totals: Counter[str] = Counter()
    for (value, count), text in zip(counts.items(), folded, strict=True):
        if text in has_several and isinstance(value, str) and 0 < len(text) <= LONGEST_NAME:
            totals[value.strip()] += count
    usual: dict[str, str] = {}
    for spelling in sorted(totals, key=lambda spelling: (-totals[spelling], spelling.isupper(), spelling)):
        usual.setdefault(spelling.lower(), spelling)
    return tuple(islice(filter(may_be_sent, usual.values()), MOST_SPELLINGS))


def _is_blank(value: Any) -> bool:
    """NULL and nan are placeholders, but Null and Nan are names."""
    text = str(value).strip()
    return text.lower() in listed("blank") and not (text.isalpha() and text.istitle())


def _without(prop: Property, counts: Counts, blanks: list[Any]) -> tuple[Property, Counts]:
    missing = 0 if prop.is_list else sum(counts[value] for value in blanks)
    kept = {value: count for value, count in counts.items() if value not in blanks} if blanks else counts
    known = (*prop.blanks, *sorted(blanks, key=str))
    return replace(prop, blanks=known, present=prop.present - missing, distinct=len(kept)), kept


def _as_other_kind(prop: Property, counts: Counts) -> Property | None:
    if not counts:
        return None
    if all(str(value).lower() in ("true", "false") for value in counts):
        return replace(prop, kind="boolean", stored=formats.BOOLEAN_TEXT)
    if ends_as(prop.name, "identifier"):
        return _as_date(prop, counts)
    return _as_plain_number(prop, counts) or _as_date(prop, counts) or _as_amount(prop, counts)


def _as_plain_number(prop: Property, counts: Counts) -> Property | None:
    for stored, form in formats.TEXT_NUMBERS.items():
        if read := _read_all(form.read, counts):
            numbers = {number: counts[text] for text, number in read.items()}
            return _from_numbers(_as_kind(prop, counts, read, form.kind, stored), numbers)
    return None


def _as_amount(prop: Property, counts: Counts) -> Property | None:
    if ends_as(prop.name, "name"):  # 3 Squadron is not three of something.
        return None
    styles = styles_of(map(str, islice(counts, SAMPLE)))
    fits = [(style, read) for style in styles if (read := _read_all(style.read, counts))]
    if not fits:
        return None
    style, read = fits[0]
    if len(fits) > 1 and style.may_group_with_points and any("." in str(value) for value in read):
        return None  # 1.200 € reads both ways, and no value says which is meant.
    kind = "float" if float in map(type, read.values()) else "integer"
    prop = _as_kind(prop, counts, read, kind, formats.FORMATTED_NUMBER)
    return replace(prop, unit=style.unit, rewrites=style.rewrites(map(str, read)))


def _as_date(prop: Property, counts: Counts) -> Property | None:
    fits = {stored: read for stored, form in formats.TEXT_DATES.items() if (read := _read_all(form.read, counts))}
    if not fits:
        return None
    stored, read = next(iter(fits.items()))
    if not stored.startswith("iso") and any(other != read for other in fits.values()):
        return None  # 01/02/2024 reads both ways, and no value says which is meant.
    kind = formats.TEXT_DATES[stored].kind
    prop = _as_kind(prop, counts, read, kind, formats.mixed(stored) if prop.stored else stored)
    return replace(prop, low=str(prop.low)[:10], high=str(prop.high)[:10])


def _read_all(read: Callable[[str], Any], counts: Counts) -> dict[Any, Any]:
    """Each value as read, or nothing unless all but a few strays can be. A stray must not look like a value."""
    found, strays_allowed = {}, min(MOST_STRAYS, len(counts) // 10)
    for value in counts:
        text = str(value)
        try:
            found[value] = read(text)
        except ValueError:
            if text != "0000-00-00":
                strays_allowed -= 1
            if strays_allowed < 0 or re.search("[1-9]", text) or len(text) > LONGEST_NAME or _is_zero(text):
                return {}
    return found


def _is_zero(text: str) -> bool:
    return bool(re.fullmatch(r"-?0*\.?0+", text.strip()))


def _as_kind(prop: Property, counts: Counts, read: dict[Any, Any], kind: str, stored: str) -> Property:
    prop, _ = _without(prop, counts, [value for value in counts if value not in read])
    return replace(prop, kind=kind, stored=stored, low=min(read.values()), high=max(read.values()))


def _as_text(prop: Property, counts: Counts) -> Property:
    sample = [str(value) for value in islice(counts, SAMPLE)]
    if not sample:
        return prop
    half = len(sample) / 2
    length = sum(map(len, sample)) / len(sample)
    spaces = sum(value.count(" ") for value in sample) / len(sample)
    links = sum(value.startswith(("http:", "https:", "www.")) for value in sample) > half
    sentences = spaces >= 6 and not ends_as(prop.name, "name") and prop.distinct > prop.present / 3
    if links or sentences or length > 120:
        return replace(prop, role="prose", is_link=links)

    shapes = Counter(re.sub(r"[^\W\d]", "a", re.sub(r"\d", "9", value[:40])) for value in sample)
    shape, share = min(shapes.items(), key=lambda item: (-item[1], item[0]))
    if spaces < 2 and (share > half or length >= 20):
        prop = replace(prop, shape=shape)
    if ends_as(prop.name, "identifier"):
        if prop.unique and not prop.is_list:
            return replace(prop, role="key")
    elif not prop.is_list and (unclear := _unclear_format(prop, sample, len(shapes))):
        prop = replace(prop, stored=formats.mixed(unclear) if prop.stored else unclear)

    if len(counts) > CATEGORY_VALUES or sum(counts.values()) < SHARED_BY * len(counts):
        return prop
    ranked = sorted(counts, key=lambda value: (-counts[value], str(value)))
    shared = [str(value) for value in ranked if counts[value] >= SHARED_BY]
    return replace(prop, role="category", values=tuple(filter(may_be_sent, shared)))


def _unclear_format(prop: Property, sample: list[str], shapes: int) -> str:
    """Dates or numbers that could not be read as such would rank wrongly as text."""
    half = len(sample) / 2
    if sum(map(formats.looks_like_date, sample)) > half:
        return formats.UNCLEAR_DATE
    padded_alike = shapes == 1 and sample[0].isdigit()
    if ends_as(prop.name, "name") or padded_alike:
        return ""
    amounts = sum(map(looks_like_amount, sample))
    all_hold_a_number = all(re.search(r"(?<!\S)\d+(?!\S)", value) for value in sample)  # 9, about 100, 12 or so
    return formats.UNCLEAR_NUMBER if amounts > half or (amounts and all_hold_a_number) else ""
