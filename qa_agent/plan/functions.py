"""Every function of the Plan, each with its signature, English, Cypher and prompt line.

To add one, add an entry below and a case to cypher_fixtures/, and name it in docs/plan.md. function_kinds.py explains
signatures and templates.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeVar

from qa_agent.cypher import similarity
from qa_agent.cypher.text import literal
from qa_agent.graph.identity import EMBEDDING
from qa_agent.plan.expressions import Call, Expression, Literal, Node
from qa_agent.plan.function_kinds import (
    AggregateFunction,
    Function,
    Macro,
    NetworkFunction,
    ScalarFunction,
    SpecialForm,
    WindowFunction,
)
from qa_agent.plan.model import PlanError
from qa_agent.plan.window_cypher import accumulated, for_each_row, since_last

FUNCTIONS: dict[str, Function] = {}
F = TypeVar("F", bound=Function)


def register(function: F) -> F:
    FUNCTIONS[function.name] = function
    return function


def prompt_lines() -> list[str]:
    """A line such as `abs floor: as in Python` for each prompt line in the registry."""
    names: dict[str, list[str]] = {}
    for function in FUNCTIONS.values():
        names.setdefault(function.prompt, []).append(function.name)
    return [
        line if line.startswith(f"{shared[0]}(") else f"{' '.join(shared)}: {line}" for line, shared in names.items()
    ]


def _whole_numbers(low: int, high: int, message: str) -> Callable[[Sequence[Expression]], None]:
    """Requires that the last argument, if it is not the only one, lies in this range."""

    def validate(arguments: Sequence[Expression]) -> None:
        last = arguments[-1]
        if len(arguments) > 1 and not (isinstance(last, Literal) and low <= last.value <= high):
            raise PlanError(message)

    return validate


# Aggregates

_USUAL = "aggregates. min(x, y) and max(x, y) pick one of two values"
_ORDERED = "number|date|datetime|time|text|duration|boolean"

COUNT = register(
    AggregateFunction(
        "count",
        {"any": "integer"},
        "number of",
        "count(nullIf({0}, false))",
        prompt="count(m) counts nodes, count(m_) relationships, count(m.x) different values, and count(a, b) pairs",
        is_additive=True,
    )
)
SUM = register(
    AggregateFunction("sum", {"number|duration": "amount"}, "total", "sum({0})", prompt=_USUAL, is_additive=True)
)
AVG = register(AggregateFunction("avg", {"number": "float", "duration": "same"}, "average", "avg({0})", prompt=_USUAL))
MIN = register(
    AggregateFunction(
        "min",
        {_ORDERED: "same"},
        "lowest",
        "min({0})",
        prompt=_USUAL,
        counts_repeats=False,
        english_of_dates="earliest",
    )
)
MAX = register(
    AggregateFunction(
        "max",
        {_ORDERED: "same"},
        "highest",
        "max({0})",
        prompt=_USUAL,
        counts_repeats=False,
        english_of_dates="latest",
    )
)
register(AggregateFunction("median", {"number": "float"}, "median", "percentileCont({0}, 0.5)", prompt=_USUAL))
register(
    AggregateFunction(
        "stdev",
        {"number": "float"},
        "standard deviation of",
        "CASE WHEN count({0}) > 1 THEN stDev({0}) END",
        prompt=_USUAL,
    )
)
LIST = register(
    AggregateFunction("list", {"any": "list"}, "list of", "collect(DISTINCT {0})", prompt=_USUAL, counts_repeats=False)
)


def _validate_percentile(arguments: Sequence[Expression]) -> None:
    """0.9 is more likely a fraction than the 0.9th percentile, so it is refused."""
    place = arguments[-1]
    if not isinstance(place, Literal) or not (place.value == 0 or 1 <= place.value <= 100):
        raise PlanError("percentile(x, p) takes p in percent, from 1 to 100, or 0.")


PERCENTILE = register(
    AggregateFunction(
        "percentile",
        {"number, number": "float"},
        "{1} percentile of",
        "percentileCont({0}, {1} / 100.0)",
        prompt="percentile(x, 90)",
        validate=_validate_percentile,
    )
)
register(
    Macro(
        "corr",
        {"number, number": "float"},
        "the correlation between {0} and {1}",
        # Adding 0 times the other leaves out a value whose partner is missing.
        "(avg(1.0 * x * y) - avg(x + 0 * y) * avg(y + 0 * x)) / (stdev(x + 0 * y) * stdev(y + 0 * x))"
        " / (1 - 1 / count(x + y is not None))",
        prompt="corr(x, y): Pearson's r",
    )
)
PERCENT = register(
    Macro(
        "percent",
        {"node|edge, boolean": "float"},
        "the percentage of those {0} for which {1}",
        "100 * count(x, where=y) / count(x)",
        prompt="percent(m, test): the percentage of m's that pass; percent(m.x, test): that of the total x. "
        "The where field binds both sides, and a step that only the test reads removes no m",
        unit="%",
        tests_subject=True,
    )
)
WEIGHTED_PERCENT = Macro(
    "percent",
    {"number, boolean": "float"},
    "the percentage of all {0} for which {1}",
    "100 * sum(x, where=y) / sum(x)",
    unit="%",
    tests_subject=True,
)
register(
    Macro(
        "only",
        {"node|edge, boolean": "boolean"},
        "for all their {0}, {1}",
        "count(x) > 0 and count(x, where=y) == count(x)",
        prompt="only(m, test): whether the group has m's, and all pass",
        tests_subject=True,
    )
)
EVERY = register(
    Macro(
        "every",
        {"node": "boolean"},
        "this holds for all such {0}",
        "count(x) == overall(count(x))",
        prompt="every(p): whether the group reaches every p that meets the conditions on p's side of the tree",
    )
)
register(
    SpecialForm(
        "each",
        prompt="each(c, aggregate): its value for each c, a step or a value, within the row's group. Aggregate it, "
        "avg(each(c, count(o))); test it, each(c, count(o)) > 5; or group by it. If c is shown, it is c's subtotal",
    )
)
register(
    SpecialForm(
        "overall",
        prompt="overall(aggregate): over the whole graph, whatever the conditions: p.price > overall(avg(p.price)). "
        "Of an earlier stage's value, it is over all that stage's rows",
    )
)
register(
    SpecialForm(
        "versus",
        prompt="versus(aggregate, date, '2025', '2026'): columns for both periods, and two called change and growth",
    )
)
# A lone true-or-false column is one answer. No Plan writes this.
WHETHER = AggregateFunction(
    "whether", {}, "whether", "CASE count(*) WHEN 0 THEN false ELSE max({0}) END", counts_repeats=False
)
# A value of the most relevant match in the group, which `about` adds to a list. No Plan writes this.
OF_BEST_MATCH = AggregateFunction("best", {}, "", "max([{1}, {0}])[1]", counts_repeats=False)

# Windows

_SEQUENCE = (
    "f(x) runs over the shown periods, empty ones too, within the other shown columns. f(x, key, group...) runs "
    "in the order of key (-key descends) within each group. growth is in percent, peak is the highest so far, "
    "moving(x, n) averages the last n, and streak(test) counts the rows running that pass"
)

register(
    WindowFunction(
        "share",
        {"number": "float"},
        "its percentage share of {0}",
        "[part IN [reduce(sums = 0, item IN {0} | sums + coalesce(item, 0))] "
        "| [item IN {0} | 100.0 * item / nullIf(part, 0)]][0]",
        prompt="share(x, group...): the row's percentage of the total x, over all rows or within each group",
        english_after="its percentage share",
        unit="%",
        is_sequential=False,
        adds_up=True,
    )
)
RANK = register(
    WindowFunction(
        "rank",
        {_ORDERED: "integer"},
        "its rank by {0}",
        since_last("i = 0 OR {0}[i] <> {0}[i - 1]", "CASE WHEN {0}[i] IS NOT NULL THEN first + 1 END"),
        prompt="rank(x, group...): 1 is the highest, or with -x the lowest or earliest. Ties share a place. "
        "The nth is rank(x) == n. rank and share compare a named thing with all others",
        english_after="its rank",
        is_sequential=False,
    )
)
register(
    WindowFunction(
        "change",
        {"number": "amount"},
        "the change in {0} from the {row} before",
        for_each_row("CASE WHEN i > 0 THEN {0}[i] - {0}[i - 1] END"),
        english_after="its change from the {row} before",
        prompt=_SEQUENCE,
    )
)
register(
    WindowFunction(
        "growth",
        {"number": "float"},
        "the percentage growth in {0} over the {row} before",
        for_each_row("CASE WHEN i > 0 THEN 100.0 * ({0}[i] - {0}[i - 1]) / nullIf(abs({0}[i - 1]), 0) END"),
        english_after="its percentage growth over the {row} before",
        prompt=_SEQUENCE,
        unit="%",
    )
)
register(
    WindowFunction(
        "running",
        {"number": "amount"},
        "the running sum of {0}",
        accumulated("0", lambda total, value: f"{total} + coalesce({value}, 0)"),
        english_after="its running sum",
        prompt=_SEQUENCE,
        adds_up=True,
    )
)
register(
    WindowFunction(
        "peak",
        {"number": "amount"},
        "the peak so far of {0}",
        accumulated("null", lambda a, b: f"CASE WHEN {a} IS NULL OR {b} > {a} THEN {b} ELSE {a} END"),
        english_after="its peak so far",
        prompt=_SEQUENCE,
    )
)
register(
    WindowFunction(
        "streak",
        {"boolean": "integer"},
        "the streak of {row}s in which {0}",
        since_last("NOT coalesce({0}[i], false)", "i - first"),
        english_after="the streak of {row}s in which that holds",
        prompt=_SEQUENCE,
    )
)
register(
    WindowFunction(
        "previous",
        {"any": "same"},
        "{0} of the {row} before",
        for_each_row("CASE WHEN i > 0 THEN {0}[i - 1] END"),
        prompt=_SEQUENCE,
    )
)
register(
    WindowFunction("next", {"any": "same"}, "{0} of the {row} after", for_each_row("{0}[i + 1]"), prompt=_SEQUENCE)
)
register(
    WindowFunction(
        "moving",
        {"number, whole": "float"},
        "the {1}-{row} moving average of {0}",
        for_each_row(
            "CASE WHEN i + 1 >= {1} THEN reduce(sums = 0.0, item IN {0}[i + 1 - {1}..i + 1] | sums + item) / {1} END"
        ),
        prompt=_SEQUENCE,
        english_after="its {1}-{row} moving average",
        validate=_whole_numbers(1, 1000, "moving(x, n) takes a whole number of rows from 1 to 1,000."),
    )
)

# Dates and times

_DATE_PART = "Monday is weekday 1, and week gives its Monday. By month is year(d); month(d)"
DATE_PARTS = ("year", "quarter", "month", "week", "date", "day", "weekday", "hour")  # from the widest down
_SPAN = "of a duration, or hours(from, to). months and years take two dates, and count whole ones"
_MONTH_SECONDS = 2_629_746  # Neo4j's own average
SECONDS = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}


def _date_part(name: str, signatures: dict[str, str], cypher: str, english: str = "") -> ScalarFunction:
    return register(ScalarFunction(name, signatures, english or f"the {name} of {{0}}", cypher, prompt=_DATE_PART))


YEAR = _date_part("year", {"date|datetime": "year", "number": "unchanged"}, "{0}.year")
QUARTER = _date_part("quarter", {"date|datetime": "integer"}, "{0}.quarter")
MONTH = _date_part("month", {"date|datetime": "integer"}, "{0}.month")
WEEK = _date_part("week", {"date|datetime": "date"}, "CASE WHEN {0} IS NOT NULL THEN date.truncate('week', {0}) END")
DATE = _date_part("date", {"date": "unchanged", "datetime": "date"}, "date({0})")
DAY = _date_part("day", {"date|datetime": "integer"}, "{0}.day", "the day of the month of {0}")
WEEKDAY = _date_part("weekday", {"date|datetime": "integer"}, "{0}.dayOfWeek", "the weekday (Monday is 1) of {0}")
HOUR = _date_part("hour", {"datetime|time": "integer"}, "{0}.hour")


def _span(call: Call, texts: Sequence[str]) -> str:
    unit = SECONDS[call.function.name]
    if len(texts) == 1:
        whole = f"{texts[0]}.months * {_MONTH_SECONDS} + {texts[0]}.days * {SECONDS['days']}"
        return f"(({whole} + {texts[0]}.milliseconds / 1000.0) / {unit})"
    if unit < SECONDS["days"]:
        return f"(duration.inSeconds({texts[0]}, {texts[1]}).seconds / {unit}.0)"
    start, end = (
        text if day.kind == "date" else f"date({text})" for day, text in zip(call.arguments, texts, strict=True)
    )
    return f"duration.inDays({start}, {end}).days"


for _unit in SECONDS:
    _between = {"date|datetime, date|datetime": "integer" if _unit == "days" else "float"}
    register(
        ScalarFunction(
            _unit,
            {"duration": "float", **_between},
            f"{{0}} in {_unit}|the number of {_unit} from {{0}} to {{1}}",
            _span,
            prompt=_SPAN,
        )
    )

CALENDAR_SPANS = ("months", "years")  # Only whole ones count, as in an age.
for _unit in CALENDAR_SPANS:
    register(
        ScalarFunction(
            _unit,
            {"date|datetime, date|datetime": "integer"},
            f"the number of whole {_unit} from {{0}} to {{1}}",
            f"duration.inMonths(date({{0}}), date({{1}})).{_unit}",
            prompt=_SPAN,
        )
    )

# Text

_TEXT_TEST = "in any case, as in contains(m.title, 'sea')"

for _name, _operator, _verb, _denied in (
    ("contains", "CONTAINS", "contains", "contain"),
    ("starts", "STARTS WITH", "starts with", "start with"),
    ("ends", "ENDS WITH", "ends with", "end with"),
):
    register(
        ScalarFunction(
            _name,
            {"text, text": "boolean"},
            f"{{0}} {_verb} {{1}}",
            f"toLower({{0}}) {_operator} toLower({{1}})",
            prompt=_TEXT_TEST,
            is_infix=True,
            denial=f"{{0}} does not {_denied} {{1}}",
        )
    )

register(
    SpecialForm(
        "about",
        prompt="about(q, 'connection pooling'): a search of q's long text, by words and meaning, for a subject that is "
        "no mention. A list comes best first, and gains each passage and source by itself. For the best 5, add top 5",
    )
)

_PLAIN = "as usual"  # the prompt line of the functions whose names say enough

register(ScalarFunction("lower", {"text": "text"}, "{0} in lower case", "toLower({0})", prompt=_PLAIN))
register(ScalarFunction("upper", {"text": "text"}, "{0} in upper case", "toUpper({0})", prompt=_PLAIN))
register(
    ScalarFunction(
        "replace", {"text, text, text": "text"}, "{0} with {1} changed to {2}", "replace({0}, {1}, {2})", prompt=_PLAIN
    )
)
register(ScalarFunction("trim", {"text": "text"}, "{0} without outer spaces", "trim({0})", prompt=_PLAIN))
for _name, _end in (("left", "first"), ("right", "last")):
    register(
        ScalarFunction(
            _name,
            {"text, whole": "text"},
            f"the {_end} {{1}} characters of {{0}}",
            f"{_name}({{0}}, {{1}})",
            prompt=_PLAIN,
            validate=_whole_numbers(1, 10_000, f"{_name}(x, n) takes a whole number of characters, from 1 up."),
        )
    )
register(
    ScalarFunction(
        "part",
        {"text, text, whole": "text"},
        "part {2} of {0} when split at {1}",
        "split(trim({0}), {1})[CASE WHEN {2} > 0 THEN {2} - 1 ELSE {2} END]",
        prompt="part(text, ' ', 1): the first part when split there; -1 is the last",
    )
)
register(ScalarFunction("size", {"text|list": "integer"}, "the length of {0}", "size({0})", prompt=_PLAIN))
register(SpecialForm("item", prompt="item(m.tags): each item of a list in turn. 'x' in m.tags tests a list"))

# Numbers

register(ScalarFunction("abs", {"number": "amount"}, "the absolute value of {0}", "abs({0})", prompt=_PLAIN))
register(ScalarFunction("floor", {"number": "integer"}, "{0} rounded down", "toInteger(floor({0}))", prompt=_PLAIN))
register(ScalarFunction("ceil", {"number": "integer"}, "{0} rounded up", "toInteger(ceil({0}))", prompt=_PLAIN))
register(
    ScalarFunction(
        "sqrt",
        {"number": "float"},
        "the square root of {0}",
        "CASE WHEN {0} >= 0 THEN sqrt({0}) END",  # Cypher's own gives NaN below 0, which would not count as missing.
        prompt=_PLAIN,
    )
)
register(
    ScalarFunction(
        "log10",
        {"number": "float"},
        "the base-10 logarithm of {0}",
        "CASE WHEN {0} > 0 THEN log10({0}) END",
        prompt=_PLAIN,
    )
)
register(
    ScalarFunction(
        "round",
        {"number": "float", "number, whole": "float"},
        "{0} rounded|{0} rounded to {1} places",
        lambda call, texts: f"round({', '.join(texts)})",
        prompt=_PLAIN,
        validate=_whole_numbers(0, 15, "round(x, n) takes a whole number of places from 0 to 15."),
    )
)
register(
    ScalarFunction(
        "coalesce",
        {"number, number": "float", "text, text": "same", "date, date": "same", "datetime, datetime": "same"},
        "{0} (or {1} where that is missing)",
        "coalesce({0}, {1})",
        prompt=_PLAIN,
    )
)


def _band_limits(arguments: Sequence[Expression]) -> list[float]:
    return [limit.value for limit in arguments[1:] if isinstance(limit, Literal)]


def _validate_band(arguments: Sequence[Expression]) -> None:
    limits = _band_limits(arguments)
    if len(limits) < len(arguments) - 1 or limits != sorted(set(limits)):
        raise PlanError("band(x, 10, 100) takes its limits as numbers, from the lowest up.")


def _band_labels(call: Call) -> list[str]:
    limits = _band_limits(call.arguments)
    return [
        f"under {limits[0]}",
        *(f"{low} to under {high}" for low, high in pairwise(limits)),
        f"{limits[-1]} or more",
    ]


def _band(call: Call, texts: Sequence[str]) -> str:
    tests = [*(f"< {limit}" for limit in texts[1:]), f">= {texts[-1]}"]
    cases = (
        f"WHEN {texts[0]} {test} THEN {literal(label)}" for test, label in zip(tests, _band_labels(call), strict=True)
    )
    return f"CASE {' '.join(cases)} END"


register(
    ScalarFunction(
        "band",
        {"number, number, ...": "text"},
        "the band of {0} (split at {rest})",
        _band,
        prompt="band(x, 10, 100): under 10, 10 to under 100, or 100 or more, in that order",
        validate=_validate_band,
        labels=_band_labels,
    )
)

# Nodes, places and paths

register(
    SpecialForm(
        "has",
        prompt="has(x): makes step x and all beyond it a test. Write the conditions on x separately",
    )
)
register(SpecialForm("same", prompt="same(a.city, b.city): the values are equal, and a is not b"))


def _label(call: Call, texts: Sequence[str]) -> str:
    (node,) = call.arguments
    assert isinstance(node, Node)
    labels = literal(list(node.any_of or [node.element_type.name]))
    return f"[item IN {labels} WHERE item IN labels({texts[0]})][0]"


def _validate_steps(arguments: Sequence[Expression]) -> None:
    if not all(isinstance(argument, Node) for argument in arguments):
        raise PlanError("label(), similar() and likeness() take only steps.")


register(
    ScalarFunction(
        "label",
        {"node": "text"},
        "the kind of {0}",
        _label,
        prompt="label(x): which of its united labels x has",
        validate=_validate_steps,
    )
)


def has_vectors(call: Call) -> bool:
    """Whether both nodes of a `similar` may hold embeddings."""
    return all(node.owner and EMBEDDING in node.owner.properties for node in call.arguments)


SIMILAR = register(
    ScalarFunction(
        "similar",
        {"node, node": "float"},
        "the number of neighbours that {0} shares with {1}",
        lambda call, texts: similarity.score(texts[0], texts[1], vectors=has_vectors(call)),
        prompt="similar(a, b): how many neighbours they share",
        validate=_validate_steps,
    )
)
LIKENESS = register(
    ScalarFunction(
        "likeness",
        {"node, node": "float"},
        "the likeness of {1} to {0} (by links and text)",
        "",  # It is worked out before the query runs, which looks it up in a parameter.
        prompt="likeness(a, b): how like the named a each b is. 'Like X' is -likeness(a, b) top 10",
        validate=_validate_steps,
    )
)
_DISTANCE = "distance(p, q): metres between two points, each a property or point(latitude, longitude)"
register(
    ScalarFunction(
        "distance",
        {"point, point": "float"},
        "the distance in metres from {0} to {1}",
        "point.distance({0}, {1})",
        unit="m",
        prompt=_DISTANCE,
    )
)
POINT = register(
    ScalarFunction(
        "point",
        {"number, number": "point"},
        "the point at {0} and {1}",
        "point({{latitude: {0}, longitude: {1}}})",
        prompt=_DISTANCE,
    )
)

_PATH = (
    "chain(b), hops(b), cost(b, b_.km): the text, length and summed km of a path to b by a connection or a repeated "
    "edge. For the cheapest, repeat with * and take min(cost(...)), or order by it, top 1"
)
register(SpecialForm("chain", prompt=_PATH))
HOPS = register(ScalarFunction("hops", {"path": "integer"}, "the number of links", "length({0})", prompt=_PATH))
register(SpecialForm("cost", prompt=_PATH))
register(
    SpecialForm("along", prompt="along(b, b_.open) tests every link of it, along(b, b.active) every node on the way")
)

_NETWORK = (
    "f(a, b) is a's value in the network of all matches of a with b, as in a:Author b:a~KNOWS~Author. Brokers have "
    "high betweenness; for pagerank each b endorses its a; groups are numbered from 1 for the largest. "
    "Conditions shrink the network, so pick out nodes in a later stage"
)
for _name, _kind, _english, _zero_means in (
    ("pagerank", "float", "the PageRank (influence)", ""),
    ("betweenness", "float", "the betweenness (shortest chains passing through)", "lies between no two others"),
    ("closeness", "float", "the closeness (to all others)", "is linked to no other"),
    ("triangles", "integer", "the number of triangles", "is in no triangle"),
    ("community", "integer", "the community (closely linked group, 1 the largest)", ""),
    ("component", "integer", "the component (connected group, 1 the largest)", ""),
):
    register(NetworkFunction(_name, {"node, node": _kind}, _english, prompt=_NETWORK, zero_means=_zero_means))

# What operators and other forms of a call stand for. A Plan does not name these.

_SHIFT = {"date|datetime, number": "same"}
DAYS_AFTER = ScalarFunction("later", _SHIFT, "{1} days after {0}", "({0} + duration('P1D') * ({1}))")
DAYS_BEFORE = ScalarFunction("earlier", _SHIFT, "{1} days before {0}", "({0} - duration('P1D') * ({1}))")
JOINED = ScalarFunction("text", {"text, text": "text"}, "{0} followed by {1}", "({0} + {1})")
POWER = ScalarFunction(
    "power",
    {"number, number": "float"},
    "{0} to the power {1}",
    "[part IN [({0}) ^ ({1})] WHERE abs(part) < 1e308][0]",  # NaN and infinity count as missing.
)
_TWO_ALIKE = {"number, number": "float", "date, date": "same", "datetime, datetime": "same"}
OF_TWO_VALUES: dict[Function, ScalarFunction] = {
    aggregate: ScalarFunction(
        aggregate.name,
        _TWO_ALIKE,
        f"the {word} of {{0}} and {{1}}",
        f"CASE ({{0}}) {sign} ({{1}}) WHEN true THEN {{0}} WHEN false THEN {{1}} END",
    )
    for aggregate, word, sign in ((MIN, "lesser", "<"), (MAX, "greater", ">"))
}
COMBINATION = ScalarFunction(
    "combination",
    {"any, any, ...": "other"},
    "{0} and {rest}",
    lambda call, texts: f"[part IN [[{', '.join(texts)}]] WHERE none(item IN part WHERE item IS NULL)][0]",
)

# Conversions that the type check and the runner insert. No Plan writes these.

ELEMENT_ID = ScalarFunction("id", {}, "{0}", "elementId({0})")
FOLDED = ScalarFunction("folded", {}, "{0}", "toLower(trim({0}))")
AS_NUMBER = ScalarFunction("number", {}, "{0}, read as a number,", "toFloat({0})")
LOCAL_DATETIME = ScalarFunction("local", {}, "{0}", "localdatetime({0})")
LOCAL_TIME = ScalarFunction("clock", {}, "{0}", "localtime({0})")
