"""Step 3, last: any tag that is left must be a further column, or say that something exists."""

from qa_agent.catalog import TIMES
from qa_agent.planners.voter.columns import show_property
from qa_agent.planners.voter.meanings import SECONDS, meanings_of
from qa_agent.planners.voter.parses import Placed
from qa_agent.planners.voter.ranking import exact_number
from qa_agent.planners.voter.sketch import Sketch, node_var, require
from qa_agent.planners.voter.words import any_of

QUESTION_WORDS = ("how", "where", "when", "who")


def explain_leftovers(sketch: Sketch) -> None:
    target = sketch.target
    for tag in sketch.ops("which", "amount", "other"):
        sketch.use(tag)
    for tag in sketch.tags:
        if tag in sketch.properties():
            _property(sketch, tag)
        elif tag in sketch.ops("part") and _is_added(sketch, tag):
            sketch.columns += sketch.date_part(tag)
        elif tag.kind == "event" and tag is not target and sketch.thing(tag) not in sketch.output():
            sketch.cost += 0.8
        elif tag.kind in ("label", "role", "asker") and tag is not target and tag.about != "nobody":
            _noun(sketch, tag)
    for tag in sketch.ops("unit"):
        _convert(sketch, tag)
    for tag in sketch.ops("number"):  # "list five films"
        if (
            target
            and sketch.head(tag.end) is target
            and 0 < exact_number(tag) <= 100
            and not sketch.totals + sketch.order
        ):
            sketch.use(tag)
            sketch.top, sketch.cost = exact_number(tag), sketch.cost + 0.8
    require(not sketch.free and (sketch.columns or sketch.totals))


def _is_added(sketch: Sketch, tag: Placed) -> bool:
    """Whether the words before it ask for it too: "and their prices", "with the year of each"."""
    gap, words = sketch.gap(sketch.preceding(tag), tag), sketch.words
    asks = sketch.follows(tag, "which", "amount", "count") or tag.about in QUESTION_WORDS or tag.kind == "asker"
    last = not any(one.spot for one in sketch.tags if one.start >= tag.end)
    joined = (
        any_of(gap, "and along")
        or (any_of(gap, "their its") and "with" in gap)
        or (last and {"with", "the"} <= set(gap))
    )
    return joined or (tag.start > 0 and words.opens(tag.start)) or (asks and words.has("and", 0, tag.start))


def _property(sketch: Sketch, tag: Placed) -> None:
    value, added, gap = sketch.ref(tag), _is_added(sketch, tag), sketch.gap(sketch.preceding(tag), tag)
    shown, verb = " ".join(sketch.columns + sketch.totals), tag.sense.form == "verb"
    if value in (shown if added else " ".join([sketch.output(), *sketch.conditions])):
        sketch.use(tag)
    elif tag.sense.name in sketch.owner(tag).naming and not verb and sketch.thing(tag) in shown:
        sketch.use(tag)
        sketch.cost += 0.2
    elif added:
        sketch.cost += 0.6 * (verb and any(one.start == tag.end for one in sketch.of("value", "test")))
        show_property(sketch, tag)
    elif sketch.held(tag).kind in TIMES if verb else any_of(gap, "with have has") and any_of(gap, "a an any"):
        sketch.use(tag)
        sketch.conditions.append(f"{value} is not None")
        sketch.cost += 0.5 + 0.7 * verb


def _noun(sketch: Sketch, tag: Placed) -> None:
    gap, asker = sketch.gap(sketch.preceding(tag), tag), tag.kind == "asker"
    added = _is_added(sketch, tag) and sketch.target is not None and sketch.words.at(tag.end) != "with"
    used = sketch.nodes_in(" ".join([sketch.output(), *sketch.conditions]))
    denied = set(sketch.cuts) & set(sketch.route(sketch.subject, tag.node))
    if tag.node in used or denied or len(sketch.around(tag.node)) != 1:
        sketch.cost += 1.5 * (asker and not added)
    elif added and not sketch.totals:
        sketch.columns.append(node_var(tag.node))
    elif tag.kind == "role" and "as" in gap:  # "As the buyer" says what somebody was, and brings in nobody new.
        sketch.cost += 2
    elif asker or tag.about == "any":
        sketch.cost += 2 if asker else 0.15
    else:
        sketch.cost += 0.5 if tag.kind == "role" or any_of(gap, "with have has a an any some") else 0.9


def _convert(sketch: Sketch, unit: Placed) -> None:
    """A closing "in hours" converts what is shown."""
    for tag in (one for one in sketch.of("property", "super") if one.sense.name):
        value, timed = sketch.ref(tag), sketch.held(tag).kind == "duration"
        units = meanings_of(sketch.graph_index).units.get((tag.sense.owner, tag.sense.name), {})
        if factor := SECONDS.get(unit.about) if timed else units.get((unit.about,)):
            scaled = f"seconds({value}) / {factor}" if timed else value if factor == 1 else f"{value} / {factor}"
            sketch.use(unit)
            sketch.columns = [text.replace(value, scaled) for text in sketch.columns]
            sketch.totals = [text.replace(value, scaled) for text in sketch.totals]
            return
