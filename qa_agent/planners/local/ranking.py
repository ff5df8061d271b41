"""Step 3, second part: aggregates, groups, top N, having and order, each taking its argument by position."""

from qa_agent.catalog import NUMBERS, TIMES
from qa_agent.planners.local.parses import Placed
from qa_agent.planners.local.sketch import Misfit, Sketch, edge_var, node_var
from qa_agent.planners.local.tags import IT, LIKE
from qa_agent.planners.local.trees import edges_of, neighbours

SOME = 10  # how many "the cheapest products" or "films like X" gives
_AGGREGATES = ("sum", "avg", "median")


def counted(sketch: Sketch, tag: Placed | None) -> str:
    """What "how many" of a phrase comes to. So many units are a sum, and so many countries are different values."""
    if tag is None or tag.sense.kind == "op":
        raise Misfit
    sketch.use(tag)
    if tag.sense.kind != "property":
        sketch.cost += 1.5 * (tag.sense.kind == "earlier" and tag.sense.about)
        return f"count({sketch.thing(tag)})"
    held = sketch.held(tag)
    if (
        held.kind not in (*NUMBERS, "duration")
        or held.kind == "year"
        or (held.role == "key" or "different" in sketch.words)
    ):
        sketch.cost += 1.5 * (
            held.kind in (*TIMES, "year") and sketch.words[tag.start] not in ("days", "years", "dates")
        )
        return f"count({sketch.ref(tag)})"
    if sketch.total_of(tag) == "avg" or tag.node in sketch.pinned:
        sketch.cost += 0 if set(tag.spot) <= sketch.pinned else 1.5
        return sketch.ref(tag)
    return sketch.total("sum", tag)


def occasions(sketch: Sketch, subject: int) -> str:
    """What "how often" counts: the step that a verb takes from the subject."""
    verbs = [one for one in sketch.tags if one.sense.kind in ("verb", "event")]
    verbs = [one for one in verbs if subject in (one.spot[0], one.spot[-1])] or verbs[:1] * (subject < 0)
    if verbs:
        spot = verbs[0].spot
        edges = edges_of(sketch.parse.nodes, spot[::-1] if spot[-1] == subject else spot)
        return f"count({node_var(spot[len(spot) // 2])})" if len(spot) == 3 else f"count({edge_var(edges[0])})"
    around = list(neighbours(tuple(sketch.nodes), subject))
    if len(around) != 1:
        raise Misfit
    return f"count({edge_var(max(subject, around[0][0]))})"


def aggregate(sketch: Sketch, tag: Placed) -> str:
    """The expression for count, times, sum, avg or median."""
    sketch.use(tag)
    name, head = tag.sense.name, sketch.head(tag.end)
    before = sketch.preceding(tag)
    if name == "times":
        return occasions(sketch, -1 if len(sketch.nodes) > 1 else sketch.subject)
    if name == "count":
        trailing = (
            before and not sketch.gap(before, tag) and sketch.is_askable(before) and tag.sense.about.startswith("count")
        )
        if head and {"is", "are", "were", "was"} & set(sketch.gap(tag, head)) and sketch.earlier:
            head = None
        return counted(sketch, before if trailing else head or sketch.earlier)
    amounts = sorted(
        sketch.amounts(), key=lambda one: (one is not head, one.start < tag.start, abs(one.start - tag.start))
    )
    inner = sketch.following(tag)
    if inner and inner in sketch.ops("count"):
        head = sketch.head(inner.end)
        sketch.use(inner)
        amounts = [head] if head and head in amounts else []
    if amounts:
        sketch.use(amounts[0])
        return sketch.total(name, amounts[0])
    if name == "avg" and sketch.ops("each"):
        sketch.mean_of = counted(sketch, head)
        return sketch.mean_of
    if name != "sum" or not tag.sense.about.startswith("total") or not (head and sketch.tokens[head.end - 1].is_plural):
        raise Misfit
    return counted(sketch, head)


def find_having(sketch: Sketch, target: Placed | None) -> list[Placed]:
    """ "More than two films", "an average score above 4". Gives the tests that it took."""
    taken = []
    for tag in [
        *sketch.ops("number"),
        *(one for one in sketch.tags if one.sense.kind == "test" and one.sense.form != "text"),
    ]:
        if tag.sense.kind == "op":
            head, times = sketch.head(tag.end), sketch.words[tag.end : tag.end + 1] in (["times"], ["time"])
            plain = [sign for sign, _ in tag.sense.about] == ["=="] and sketch.words[tag.start] != "exactly"
            if not times and (
                head is None or head is target or head.sense.kind == "property" or (plain and _has_rank(sketch))
            ):
                continue
            subject = _picked(sketch, tag, target)
            total = occasions(sketch, subject) if times else counted(sketch, head)
            if total == f"count({sketch.picking})" or (plain and tag.sense.about[0][1] > 1000):
                raise Misfit
            sketch.use(tag)
            sketch.cost += 0.5 * plain
            sketch.having += [f"{total} {sign} {number}" for sign, number in tag.sense.about]
            continue
        word = next(
            (one for one in sketch.tags if one.sense.kind == "property" and sketch.ref(one) == sketch.ref(tag)), tag
        )
        near = [
            one
            for one in sketch.ops(*_AGGREGATES)
            if one in (sketch.preceding(word), sketch.following(tag)) and target and one.start > target.start
        ]
        spoken = any(one.is_noun and one.node in tag.spot and one.node != sketch.subject for one in sketch.tags)
        summed = sketch.total_of(tag) == "sum" and sketch.subject not in tag.spot and not spoken
        if near or summed:
            _picked(sketch, tag, target)
            sketch.use(*near[:1])
            sketch.having.append(
                tag.sense.about.replace(IT, f"{near[0].sense.name if near else 'sum'}({sketch.ref(tag)})")
            )
            sketch.sure = sketch.sure and bool(near or sketch.held(tag).formula)
            taken.append(tag)
    return taken


def _has_rank(sketch: Sketch) -> bool:
    return bool(sketch.ops("max", "min", "often", "seldom")) or any(one.sense.kind == "super" for one in sketch.tags)


def _picked(sketch: Sketch, tag: Placed, target: Placed | None, noun: Placed | None = None) -> int:
    """Settle what a top or a having picks from: its own noun, the one that it is joined to, or the thing asked for."""
    if noun is None:
        nouns = [one for one in sketch.tags if one.is_noun and one.end <= tag.start and one.node not in sketch.pinned]
        joined = nouns and {"with", "that", "who", "which", "whose", "having"} & set(sketch.gap(nouns[-1], tag))
        noun = nouns[-1] if joined else target or sketch.earlier
    if noun is None:
        raise Misfit
    picking = (
        sketch.date_part(noun)[-1]
        if noun.sense.kind == "op"
        else sketch.ref(noun)
        if noun.sense.kind == "property"
        else sketch.shown(noun.node)
        if noun.node >= 0
        else sketch.thing(noun)
    )
    if sketch.picking not in ("", picking):
        raise Misfit
    sketch.picking = picking
    return noun.node if noun.node >= 0 else sketch.subject


def find_rank(sketch: Sketch, target: Placed | None) -> None:
    marks = [one for one in sketch.free if one.sense.kind == "super" and one.sense.form != "sort"] + sketch.ops(
        "max", "min", "often", "seldom"
    )
    marks.sort(key=lambda one: (one.sense.about in ("top", "bottom"), one.start))
    likes = [one for one in sketch.tags if one.sense.kind == "verb" and one.sense.path[0].way == LIKE]
    if likes:
        sketch.use(*(one for one in marks if one.sense.about in ("most", "top")))
        sketch.picking, sketch.top = node_var(likes[0].spot[0]), _how_many(sketch) or SOME
        sketch.order = [(f"similar({sketch.picking}, {node_var(likes[0].spot[1])})", True)]
        if (
            likes[0].spot[1] not in sketch.pinned
            or target is None
            or not target.is_noun
            or target.node != likes[0].spot[0]
        ):
            raise Misfit
    if not marks or likes:
        return
    mark = marks[0]
    sketch.use(mark, *(one for one in marks if one.sense.about in ("top", "bottom")))
    descends = mark.sense.about if mark.sense.kind == "super" else mark.sense.name in ("max", "often")
    number = _how_many(sketch)
    measure = _measure(sketch, mark)
    head = sketch.head(
        measure.end
        if measure and measure.start <= mark.end + 1 and measure is not mark and measure.sense.kind != "op"
        else mark.end
    )
    counts = measure is None and mark.sense.name in ("max", "min")
    noun = (
        head
        if head
        and (head.is_noun or measure is None)
        and not counts
        and head.start <= max(mark.end, measure.end if measure else 0) + 2
        else None
    )
    noun = (
        noun
        if noun and not {"of", "in", "on", "for", "by", "to", "from", "at"} & set(sketch.words[mark.end : noun.start])
        else None
    )
    if (
        noun is None
        and measure
        and measure.spot
        and measure.sense.kind != "verb"
        and _asks_for(sketch, measure, target)
    ):
        _extreme(sketch, measure, descends, number)
        return
    subject = _picked(sketch, mark, target, noun)
    if counts:
        key = counted(sketch, head)
        if (
            mark.sense.about.split()[0] in ("top", "best", "worst", "bottom", "leading")
            or key == f"count({sketch.picking})"
        ):
            raise Misfit
    else:
        key = _key(sketch, measure, subject, descends)
    sketch.order, sketch.top = [(key, descends)], number or 1
    dated = (
        measure is not None
        and measure.sense.kind == "super"
        and measure.sense.name
        and sketch.held(measure).kind in (*TIMES, "year")
    )
    if not number and noun and sketch.tokens[noun.end - 1].is_plural and not dated and not sketch.ops("each"):
        sketch.top = SOME


def _how_many(sketch: Sketch) -> int:
    numbers = [
        one
        for one in sketch.ops("number")
        if [sign for sign, _ in one.sense.about] == ["=="] and 0 < one.sense.about[0][1] <= 1000
    ]
    sketch.use(*numbers[:1])
    return int(numbers[0].sense.about[0][1]) if numbers else 0


def _measure(sketch: Sketch, mark: Placed) -> Placed | None:
    """The tag that says what to rank by: after "by", or the superlative itself, or the word that follows it."""
    for by in (one for one in sketch.ops("each") if one.sense.about == "by" and one.start > mark.start):
        after = sketch.following(by)
        if after and (after in sketch.amounts() or after in sketch.ops("count", "times", *_AGGREGATES)):
            sketch.use(by)
            return after
    if mark.sense.kind == "super":
        return mark
    after = next(
        (
            one
            for one in sketch.tags
            if one.start >= mark.end and not (one.sense.kind == "op" and one.sense.name == "number")
        ),
        None,
    )
    ranked = sketch.properties(*NUMBERS, *TIMES, "duration", "time") + sketch.ops("count", *_AGGREGATES)
    if (
        after
        and after.start <= mark.end + 2
        and (after in ranked or (after.sense.kind == "verb" and after.start == mark.end))
    ):
        return after
    head = sketch.head(mark.end)
    if head and head in ranked:
        return head
    if mark.sense.name in ("often", "seldom") or head:
        return None
    # "Which film cost the most", "who bought the most": the measure came first.
    earlier = [one for one in sketch.tags if one.start < mark.start and (one in ranked or one.sense.kind == "verb")]
    earlier = [one for one in earlier if one in ranked] or earlier
    return earlier[-1] if earlier else None


def _asks_for(sketch: Sketch, measure: Placed, target: Placed | None) -> bool:
    asked = [target] if target else sketch.properties()
    same = any(one.sense.kind == "property" and sketch.ref(one) == sketch.ref(measure) for one in asked)
    dated = measure.sense.name and sketch.held(measure).kind in (*TIMES, "year")
    return same or bool(target is None and dated and sketch.ops("when"))


def _extreme(sketch: Sketch, measure: Placed, descends: bool, number: int) -> None:
    """The question asks for the highest value itself, and not for the thing that has it."""
    value = sketch.ref(measure)
    sketch.use(*(one for one in sketch.properties() if sketch.ref(one) == value), *sketch.ops("when"))
    if number > 1:
        sketch.picking, sketch.order, sketch.top = value, [(value, descends)], number
        sketch.columns.append(value)
    else:
        sketch.totals.append(f"{'max' if descends else 'min'}({value})")


def _key(sketch: Sketch, measure: Placed | None, subject: int, descends: bool) -> str:
    if measure is None or measure.sense.kind == "verb":
        by_value = sketch.picking != node_var(subject)
        verbs = any(one.sense.kind == "verb" for one in sketch.tags)
        return f"count({node_var(subject)})" if by_value and not verbs else occasions(sketch, subject)
    if measure.sense.kind == "op":
        return aggregate(sketch, measure)
    sketch.use(measure)
    if not measure.sense.name:
        if measure.node != subject:
            raise Misfit
        return f"count({node_var(measure.spot[-1 if measure.sense.head == 0 else 0])})"
    value = sketch.ref(measure)
    sketch.use(*(one for one in sketch.properties() if sketch.ref(one) == value))
    if said := sketch.ops(*_AGGREGATES):
        sketch.use(said[0])
        return sketch.total(said[0].sense.name, measure)
    if sketch.thing(measure) == sketch.picking:
        return value
    if measure.node in sketch.pinned:
        raise Misfit  # Nothing is ranked by a value that is the same for all.
    sketch.cost += 0.3
    usual = (
        sketch.total_of(measure) if sketch.held(measure).kind not in (*TIMES, "year") else "max" if descends else "min"
    )
    if "single" in sketch.words or not usual:
        sketch.sure = sketch.sure and "single" in sketch.words
        usual = "max" if descends else "min"
    return sketch.total(usual, measure)


def find_order(sketch: Sketch) -> None:
    """Sorting, with no top: "by year", "oldest first"."""
    sorts, ways = sketch.ops("sort"), sketch.ops("up", "down")
    firsts = [one for one in sketch.free if one.sense.kind == "super" and one.sense.form == "sort" and one.sense.name]
    if sketch.order or not (sorts or ways or firsts):
        sketch.use(*sorts, *ways * bool(sketch.order))
        return
    start = (sorts or ways or firsts)[0].start
    keys = firsts or [
        one
        for one in sketch.free
        if one.start > start and (one in sketch.properties() or one in sketch.ops("count", "part", *_AGGREGATES))
    ]
    descends = bool(firsts[0].sense.about) if firsts else any(one.sense.name == "down" for one in ways)
    descends = descends or (not ways and not firsts and any(one.sense.about.startswith("rank") for one in sorts))
    sketch.use(*sorts, *ways, *(one for one in sketch.ops("each") if one.sense.about == "by" and one.start > start))
    if not keys:
        if not any(one.sense.about.startswith("alpha") for one in ways):
            raise Misfit
        sketch.order = [(node_var(sketch.subject), False)]
    elif keys[0].sense.kind == "op":
        key = sketch.date_part(keys[0])[-1] if keys[0].sense.name == "part" else aggregate(sketch, keys[0])
        sketch.order = [(key, descends)]
    else:
        sketch.picking, own = sketch.picking or node_var(sketch.subject), sketch.picking
        sketch.order = [(_key(sketch, keys[0], sketch.subject, descends), descends)]
        sketch.picking = own


def find_groups(sketch: Sketch) -> None:
    for tag in sketch.ops("each", "spread"):
        head, before = sketch.head(tag.end), sketch.preceding(tag)
        if tag.sense.name == "spread":
            head = None if sketch.ops("each") else before if before and before in sketch.properties() else head
            sketch.use(tag)
            if not sketch.totals and not (sketch.ops("each") and sketch.amounts()):
                sketch.totals.append(f"count({sketch.thing(head) if head and head.spot else node_var(sketch.subject)})")
            if head is None:
                continue
        elif head is None and tag.sense.about != "by" and (sketch.totals or sketch.columns):
            sketch.use(tag)  # "and how many of each"
            continue
        elif head is not None and head is sketch.earlier:
            sketch.use(tag)
            sketch.groups.append(node_var(head.node))
            continue
        if head is None or head.sense.kind in ("value", "member", "earlier") or head.start > tag.end + 3:
            raise Misfit
        sketch.use(tag, head)
        if not sketch.totals and not sketch.top and not sketch.amounts():
            sketch.cost += 2 if tag.sense.about == "by" else 0.2
        while head:
            sketch.use(head)
            sketch.groups += (
                sketch.date_part(head)
                if head.sense.kind == "op"
                else [sketch.shown(head.node) if head.is_noun else sketch.ref(head)]
            )
            head = sketch.head(head.end + 1) if sketch.words[head.end : head.end + 1] == ["and"] else None
    for tag in sketch.ops("part"):
        if tag.sense.about[1]:
            sketch.groups += sketch.date_part(tag)
