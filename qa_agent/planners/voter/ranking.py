"""Step 3: top N, having and order."""

from qa_agent.catalog import NUMBERS, TIMES
from qa_agent.planners.voter.parses import Placed
from qa_agent.planners.voter.sketch import DATES, Misfit, Sketch, node_var, require
from qa_agent.planners.voter.tags import IT
from qa_agent.planners.voter.totals import AGGREGATES, aggregate, counted, occasions
from qa_agent.planners.voter.words import any_of

SOME = 10  # how many "the cheapest products" or "films like X" gives
_MARKS = ("max", "min", "often", "seldom")


def exact_number(tag: Placed) -> int:
    """The number that an operator stands for, or 0 if it has a comparison."""
    return int(tag.about[0][1]) if [sign for sign, _ in tag.about] == ["=="] else 0


def find_having(sketch: Sketch) -> list[Placed]:
    """Conditions on a count or a total, such as "more than two films". Gives the tests that it took."""
    for tag in sketch.ops("number"):
        head, times = sketch.head(tag.end), sketch.words.is_(tag.end, "time times")
        times = times or sketch.words.is_(tag.end - 1, "once twice")
        plain = exact_number(tag) * (
            not sketch.words.is_(tag.start, "exactly") and not sketch.words.is_(tag.start - 1, "just only")
        )
        ranked = plain and (sketch.ops(*_MARKS) or sketch.of("super"))
        if times or not (head is None or head is sketch.target or head.kind == "property" or ranked):
            subject = _pick(sketch, tag)
            total = occasions(sketch, subject) if times else counted(sketch, head)
            require(total != f"count({sketch.picking})" and plain <= 1000)
            sketch.use(tag)
            sketch.cost += 0.5 * bool(plain)
            sketch.having += [f"{total} {sign} {number}" for sign, number in tag.about]
    return [tag for tag in sketch.of("test") if tag.sense.form != "text" and _tests_a_total(sketch, tag)]


def _tests_a_total(sketch: Sketch, tag: Placed) -> bool:
    word = next((one for one in sketch.of("property") if sketch.ref(one) == sketch.ref(tag)), tag)
    beside = (sketch.preceding(word), sketch.following(tag))
    said = [
        one for one in sketch.ops(*AGGREGATES) if one in beside and sketch.target and one.start > sketch.target.start
    ]
    apart = sketch.subject not in tag.spot and not any(map(sketch.nouns, tag.spot))
    if not said and not (apart and sketch.usual_total(tag) == "sum"):
        return False
    _pick(sketch, tag)
    sketch.use(*said[:1])
    sketch.having.append(tag.about.replace(IT, f"{said[0].sense.name if said else 'sum'}({sketch.ref(tag)})"))
    return True


def _pick(sketch: Sketch, tag: Placed, noun: Placed | None = None) -> int:
    """Settle what a top or a having picks from: its own noun, the one that it is joined to, or the thing asked for."""
    nouns = [one for one in sketch.tags if one.is_noun and one.end <= tag.start and one.node not in sketch.pinned]
    joined = nouns and any_of(sketch.gap(nouns[-1], tag), "with that who which whose having")
    noun = noun or (nouns[-1] if joined else sketch.target or sketch.earlier)
    if noun is None:
        raise Misfit
    picking = sketch.date_part(noun)[-1] if noun.kind == "op" else sketch.shown(noun)
    require(sketch.picking in ("", picking))
    sketch.picking = picking
    return noun.node if noun.node >= 0 else sketch.subject


def find_rank(sketch: Sketch) -> None:
    marks = [one for one in sketch.of("super") if one.sense.form != "sort"] + sketch.ops(*_MARKS)
    marks.sort(key=lambda one: (one.about in ("top", "bottom"), one.start))
    if marks:
        sketch.use(marks[0], *(one for one in marks if one.about in ("top", "bottom")))
        _rank(sketch, marks[0])


def _rank(sketch: Sketch, mark: Placed) -> None:
    descends = mark.about if mark.kind == "super" else mark.is_op("max", "often")
    number, measure = _how_many(sketch), _measure(sketch, mark)
    if measure is None and mark.is_op("max", "min"):  # "the most films"
        _pick(sketch, mark)
        key = counted(sketch, sketch.head(mark.end))
        require(key != f"count({sketch.picking})" and not sketch.words.is_(mark.start, "top best worst bottom leading"))
        sketch.order, sketch.top = [(key, descends)], number or 1
        return
    noun = _own_noun(sketch, mark, measure)
    if noun is None and measure and measure.kind in ("property", "super") and _is_asked(sketch, measure):
        _extreme(sketch, sketch.ref(measure), descends, number)
        return
    sketch.order = [(_key(sketch, measure, _pick(sketch, mark, noun), descends), descends)]
    dated = measure and measure.kind == "super" and measure.sense.name and sketch.held(measure).kind in DATES
    several = noun and sketch.words.tokens[noun.end - 1].is_plural and not dated and not sketch.ops("each")
    sketch.top = number or (SOME if several else 1)


def _own_noun(sketch: Sketch, mark: Placed, measure: Placed | None) -> Placed | None:
    """The noun that a superlative stands before: the film of "highest rated film"."""
    attached = measure and measure.spot and measure.start <= mark.end + 1
    end = measure.end if measure and attached else mark.end
    head = sketch.head(end)
    if head is None or head.start > end + 2 or sketch.words.has("of in on for by to from at", mark.end, head.start):
        return None
    return head if head.is_noun or measure is None else None


def _how_many(sketch: Sketch) -> int:
    numbers = [one for one in sketch.ops("number") if 0 < exact_number(one) <= 1000][:1]
    sketch.use(*numbers)
    return sum(map(exact_number, numbers))


def _measure(sketch: Sketch, mark: Placed) -> Placed | None:
    """The tag that says what to rank by: after "by", or the superlative itself, or the word that follows it."""
    for by in (one for one in sketch.ops("each") if one.about == "by" and one.start > mark.start):
        if sketch.following(by) in sketch.amounts() + sketch.ops("count", "times", *AGGREGATES):
            sketch.use(by)
            return sketch.following(by)
    if mark.kind == "super":
        return mark
    ranked = sketch.properties(*NUMBERS, *TIMES, "duration", "time") + sketch.ops("count", *AGGREGATES)
    after = next((one for one in sketch.tags if one.start >= mark.end and not one.is_op("number")), None)
    if after and (
        (after in ranked and after.start <= mark.end + 2) or (after.kind == "verb" and after.start == mark.end)
    ):
        return after
    if (head := sketch.head(mark.end)) or mark.is_op("often", "seldom"):
        return head if head in ranked else None
    # "Which film cost the most", "who bought the most": the measure came first.
    earlier = [one for one in ranked if one.start < mark.start] or [
        one for one in sketch.of("verb") if one.start < mark.start
    ]
    return max(earlier, key=lambda one: one.start, default=None)


def _is_asked(sketch: Sketch, measure: Placed) -> bool:
    asked = [sketch.target] if sketch.target else sketch.properties()
    when = not sketch.target and sketch.ops("when") and measure.sense.name and sketch.held(measure).kind in DATES
    return bool(when) or any(one.kind == "property" and sketch.ref(one) == sketch.ref(measure) for one in asked)


def _extreme(sketch: Sketch, value: str, descends: bool, number: int) -> None:
    """The question asks for the highest value itself, and not for the thing that has it."""
    sketch.use(*(one for one in sketch.properties() if sketch.ref(one) == value), *sketch.ops("when"))
    if number > 1:
        sketch.picking, sketch.order, sketch.top = value, [(value, descends)], number
        sketch.columns.append(value)
    else:
        sketch.totals.append(f"{'max' if descends else 'min'}({value})")


def _key(sketch: Sketch, measure: Placed | None, subject: int, descends: bool) -> str:
    if measure is None or measure.kind == "verb":  # "most common", "most visited"
        by_value = sketch.picking != node_var(subject) and not sketch.of("verb")
        return f"count({node_var(subject)})" if by_value else occasions(sketch, subject)
    if measure.kind == "op":
        return aggregate(sketch, measure)
    if not measure.sense.name:  # "most prolific"
        require(measure.node == subject)
        return f"count({node_var(measure.spot[-1 if measure.sense.head == 0 else 0])})"
    sketch.use(measure, *(one for one in sketch.properties() if sketch.ref(one) == sketch.ref(measure)))
    if said := sketch.ops(*AGGREGATES):
        sketch.use(said[0])
        return sketch.total(said[0].sense.name, measure)
    if sketch.thing(measure) == (sketch.picking or node_var(subject)):
        return sketch.ref(measure)
    require(measure.node not in sketch.pinned)  # Nothing is ranked by a value that is the same for all.
    extreme, usual = sketch.held(measure).kind in DATES or sketch.words.has("single"), sketch.usual_total(measure)
    sketch.cost += 0.3
    return sketch.total(usual if usual and not extreme else "max" if descends else "min", measure)


def find_order(sketch: Sketch) -> None:
    """Sorting, with no top: "by year", "oldest first"."""
    sorts, ways = sketch.ops("sort"), sketch.ops("up", "down")
    firsts = [one for one in sketch.of("super") if one.sense.form == "sort" and one.sense.name]
    sketch.use(*sorts, *ways)
    if sketch.order or not (sorts or ways or firsts):
        return
    start = (sorts or ways or firsts)[0].start
    sketch.use(*(one for one in sketch.ops("each") if one.about == "by" and one.start > start))
    keys = [one for one in sketch.free if one in sketch.properties() or one.is_op("count", "part", *AGGREGATES)]
    key = next(iter(firsts or (one for one in keys if one.start > start)), None)
    descends = firsts[0].about if firsts else ways[0].is_op("down") if ways else sorts[0].about.startswith("rank")
    if key is None:
        require(ways and ways[0].about.startswith("alpha"))
        sketch.order = [(node_var(sketch.subject), False)]
    else:
        text = sketch.date_part(key)[-1] if key.is_op("part") else _key(sketch, key, sketch.subject, descends)
        sketch.order = [(text, descends)]
