"""Step 3: counts, sums, averages, shares and groups, each taking its argument by position."""

from qa_agent.catalog import NUMBERS
from qa_agent.plan.parser import attribute
from qa_agent.planners.voter.meanings import meanings_of
from qa_agent.planners.voter.parses import Placed
from qa_agent.planners.voter.sketch import DATES, Misfit, Sketch, edge_var, node_var, require
from qa_agent.planners.voter.trees import edges_of
from qa_agent.planners.voter.words import any_of
from qa_agent.text import name_words

AGGREGATES = ("avg", "median", "sum")
_TALLIES = ("count", "times", "weight", "frequency")


def counted(sketch: Sketch, tag: Placed | None) -> str:
    """What "how many" of a phrase comes to. So many units are a sum, and so many countries are different values."""
    if tag is None or tag.kind == "op":
        raise Misfit
    sketch.use(tag)
    if tag.kind != "property":
        sketch.cost += 1.5 * (tag.kind == "earlier" and tag.about)
        return f"count({sketch.thing(tag)})"
    held = sketch.held(tag)
    if held.kind in DATES:
        sketch.cost += 1.5 * (not sketch.words.is_(tag.start, "days years dates"))
    if (
        held.kind not in (*NUMBERS, "duration")
        or held.kind == "year"
        or held.role == "key"
        or sketch.words.has("different")
    ):
        return f"count({sketch.ref(tag)})"
    sketch.cost += 2 * (not any(token.is_plural for token in sketch.words.tokens[tag.start : tag.end]))
    sketch.cost += 1.5 * (held.kind == "float" and abs(held.high or 2) <= 1)  # a score counts nothing
    if sketch.usual_total(tag) == "avg" or tag.node in sketch.pinned:
        sketch.cost += 0 if set(tag.spot) <= sketch.pinned else 1.5
        return sketch.ref(tag)
    return sketch.total("sum", tag)


def occasions(sketch: Sketch, subject: int | None) -> str:
    """What "how often" counts: the step that a verb takes from the subject."""
    for spot in (one.spot for one in sketch.of("verb", "event") if subject in (None, one.spot[0], one.spot[-1])):
        edges = edges_of(sketch.parse.nodes, spot[::-1] if spot[-1] == subject else spot)
        return f"count({node_var(spot[1])})" if len(spot) == 3 else _repeats(sketch, edges[0])
    subject = sketch.subject if subject is None else subject
    require(len(sketch.around(subject)) == 1)
    return _repeats(sketch, max(subject, *sketch.around(subject)))


def _repeats(sketch: Sketch, edge: int) -> str:
    """One relationship may stand for many occasions, and then it says how many."""
    hop, types = sketch.nodes[edge].hop, sketch.graph_index.catalog.types
    held = types[hop.types[0]].properties.values() if hop and len(hop.types) == 1 and hop.way in "<>~" else ()
    tallies = [one.name for one in held if one.kind == "integer" and name_words(one.name)[-1] in _TALLIES]
    return f"sum({attribute(edge_var(edge), tallies[0])})" if tallies else f"count({edge_var(edge)})"


def aggregate(sketch: Sketch, tag: Placed) -> str:
    """The expression for count, times, sum, avg or median."""
    sketch.use(tag)
    name, head, before, inner = tag.sense.name, sketch.head(tag.end), sketch.preceding(tag), sketch.following(tag)
    if name == "times":
        return occasions(sketch, None)
    if name == "count":
        if (
            before
            and before.end == tag.start
            and sketch.is_askable(before)
            and tag.about.startswith(("count", "volume"))
        ):
            return counted(sketch, before)  # "order count"
        about_those = sketch.earlier and (head is None or any_of(sketch.gap(tag, head), "is are was were"))
        return counted(sketch, sketch.earlier if about_those else head)
    amounts = sorted(
        sketch.amounts(), key=lambda one: (one is not head, one.start < tag.start, abs(one.start - tag.start))
    )
    if inner and inner in sketch.ops("count"):
        sketch.use(inner)
        head = sketch.head(inner.end)
        amounts = [one for one in amounts if one is head]
    if amounts:
        sketch.use(amounts[0])
        return sketch.total(name, amounts[0])
    if head is None and (main := meanings_of(sketch.graph_index).main_amount(sketch.label(sketch.subject))):
        sketch.cost += 0.5  # "What do they add up to?"
        return f"{name}({attribute(node_var(sketch.subject), main)})"
    if name == "avg" and sketch.ops("each"):
        sketch.mean_of = counted(sketch, head)
        return sketch.mean_of
    require(tag.about.startswith("total") and head and sketch.words.tokens[head.end - 1].is_plural)
    return counted(sketch, head)


def find_totals(sketch: Sketch) -> None:
    for tag in sketch.ops("percent"):
        sketch.use(tag)
        sketch.totals.append(_share(sketch))
    if sketch.ops("count", "times") and not any(sketch.following(one) in sketch.amounts() for one in sketch.ops("sum")):
        sketch.use(*sketch.ops("sum"))  # "how many in total"
    for tag in sketch.ops(*AGGREGATES) + sketch.ops("count", "times"):
        if tag not in sketch.free:
            continue
        if tag.is_op("count") and sketch.totals and sketch.head(tag.end) in (None, *sketch.amounts()):
            sketch.use(tag)
            continue
        if tag.is_op("count") and (sketch.totals or (sketch.target and tag.start > sketch.target.start)):
            # A later count must be asked for too, and not be the end of "phone number of".
            opens = sketch.words.is_(tag.start, "how count counts volume") or sketch.words.opens(tag.start)
            require(opens or sketch.words.has("and with their its", tag.start - 2, tag.start))
        total = aggregate(sketch, tag)
        if total not in (key for key, _ in sketch.order):  # What it is ranked by is shown anyway.
            (sketch.totals if "(" in total else sketch.columns).append(total)


def _share(sketch: Sketch) -> str:
    """The last condition picks the part, and the others the whole."""
    limits, target = sketch.of("value", "member", "test", "filter"), sketch.target
    require(target and limits and target.kind != "property" and not sketch.cuts and limits[-1].start > target.start)
    way, whole = sketch.route(sketch.subject, limits[-1].place), node_var(sketch.subject)
    if len(way) > 1:
        sketch.part, test = way[1], f"has({node_var(way[1])})"
    else:
        test = next((text for text in reversed(sketch.conditions) if whole in text), "")
        require(test)
        sketch.conditions.remove(test)
    return f"100 * count({whole} if {test} else None) / count({whole})"


def find_groups(sketch: Sketch) -> None:
    for tag in sketch.ops("spread"):
        sketch.use(tag)
        before = sketch.preceding(tag)
        head = None if sketch.ops("each") else before if before in sketch.properties() else sketch.head(tag.end)
        if not sketch.totals and not (sketch.ops("each") and sketch.amounts()):
            sketch.totals.append(f"count({sketch.thing(head) if head and head.spot else node_var(sketch.subject)})")
        _group_by(sketch, head)
    for tag in sketch.ops("each"):
        sketch.use(tag)
        head = sketch.head(tag.end)
        if head is None:  # "and how many of each"
            require(tag.about != "by" and (sketch.totals or sketch.columns or sketch.order))
            sketch.cost += 1.5 * (not all(token.is_function for token in sketch.words.tokens[tag.end :][:1]))
            continue
        kind = head.kind == "value" and head.sense.form == "class" and "each" in tag.about  # "each hospital"
        require((kind or head.kind not in ("value", "member")) and head.start <= tag.end + 3)
        sketch.cost += 0.8 * (tag.about == "across" and bool(sketch.top))
        if not (sketch.totals or sketch.top or sketch.amounts() or head is sketch.earlier):
            if tag.about == "per" and sketch.target and sketch.target.kind in ("label", "role", "event", "member"):
                sketch.totals.append(counted(sketch, sketch.target))  # "visits per place"
            sketch.cost += 2 if tag.about == "by" else 0.2
        _group_by(sketch, head)
    for tag in sketch.ops("part"):
        sketch.groups += sketch.date_part(tag) if tag.about[1] else []


def _group_by(sketch: Sketch, head: Placed | None) -> None:
    while head:
        sketch.use(head)
        sketch.groups += sketch.date_part(head) if head.kind == "op" else [sketch.shown(head)]
        # "How many releases each year" counts the things, since each group has just one year.
        own = {f"count({sketch.groups[-1]})": f"count({sketch.thing(head)})"} if head.spot else {}
        sketch.totals = [own.get(total, total) for total in sketch.totals]
        head = sketch.head(head.end + 1) if sketch.words.at(head.end) == "and" else None
