"""Step 3: decides what a parse asks for, and explains every tag that is left."""

from qa_agent.bank.lexicon import SECONDS
from qa_agent.catalog import TIMES
from qa_agent.plan.reader import attribute
from qa_agent.planners.local.conditions import add_conditions, bind_words, known
from qa_agent.planners.local.grammar import word_set
from qa_agent.planners.local.parses import Placed
from qa_agent.planners.local.ranking import aggregate, find_groups, find_having, find_order, find_rank
from qa_agent.planners.local.sketch import Misfit, Sketch, node_var
from qa_agent.planners.local.trees import neighbours

PROFILE_COLUMNS = 7
_OPENERS = {
    "is",
    "are",
    "was",
    "were",
    "do",
    "does",
    "did",
    "has",
    "have",
    "had",
    "am",
    "can",
    "could",
    "would",
    "will",
}
_QUESTIONING = ("which", "when", "where", "count", "times", "amount", "percent")
_SOME = {"with", "have", "has", "a", "an", "any", "some"}
_TOTALS = ("count", "times", "sum", "avg", "median")


def shape(sketch: Sketch) -> None:
    bind_words(sketch)
    lead = next((one for one in sketch.tags if _questions(sketch, one)), None)
    yes_no = lead is None and _is_yes_no(sketch)
    target = _target(sketch, lead)
    anchor = (
        target
        or sketch.earlier
        or next((one for one in sketch.tags if one.node >= 0 and one.node not in sketch.pinned), None)
    )
    if anchor and anchor.spot:
        sketch.subject = (
            anchor.node if anchor.node >= 0 else max(anchor.spot, key=lambda node: node not in sketch.pinned)
        )
    if yes_no and target is None:
        sketch.subject = next(
            (at for at in range(len(sketch.nodes)) if at not in sketch.pinned and sketch.nodes[at].twin < 0), 0
        )
    taken = find_having(sketch, target)
    add_conditions(sketch, taken)
    find_rank(sketch, target)
    find_order(sketch)
    _totals(sketch, target)
    find_groups(sketch)
    if yes_no:
        _yes_no(sketch)
    else:
        _columns(sketch, target)
    _leftovers(sketch, target)
    alike = sum(one.sense.about == "same" for one in sketch.tags)
    sketch.sure &= alike + bool(alike and sketch.having) < 2
    if word_set("selves") & set(sketch.words) and not any(node.twin >= 0 for node in sketch.nodes):
        raise Misfit


def _questions(sketch: Sketch, tag: Placed) -> bool:
    sense = tag.sense
    if sense.kind == "op":
        before = sketch.preceding(tag)
        inner = (
            sense.name == "count"
            and before is not None
            and before.sense.kind == "op"
            and before.sense.name in ("each", "max", "min", "sort")
        )
        asks = sense.name in _QUESTIONING and not inner
        return asks and (
            sketch.words[tag.start] in ("how", "what", "which", "whose", "who", "when", "where")
            or not any(one.is_noun and one.start < tag.start for one in sketch.tags)
        )
    return sense.kind == "asker" or (
        sense.kind in ("property", "label", "role") and sense.about in ("how", "where", "when", "who")
    )


def _is_yes_no(sketch: Sketch) -> bool:
    words = sketch.words[sketch.words[0] in ("and", "so", "but") :]
    later = [token.word for token in sketch.tokens[1:] if set(token.gap) & set("?.")]
    return len(words) > 1 and words[0] in _OPENERS and words[1] not in ("you", "i") and not later


def _target(sketch: Sketch, lead: Placed | None) -> Placed | None:
    if lead is None:
        head = sketch.head(0)
        before = sketch.preceding(head) if head else None
        if head and before and before in sketch.ops("each", "sort") and sketch.earlier:
            return sketch.earlier
        if head and before and before in sketch.ops("each") and not before.start:
            return next((sketch.head(one.start) for one in sketch.tags if one.start >= head.end), head)
        return head
    if lead.sense.kind != "op":
        sketch.cost += 0.3 * (lead.sense.kind == "asker" and lead is not sketch.tags[0] and lead is not sketch.tags[-1])
        return lead
    if lead.sense.name == "which":
        sketch.use(lead)
        head = sketch.head(lead.end)
        verbs = [one for one in sketch.properties() if one.sense.form == "verb"]
        who = sketch.words[lead.start] == "who"
        verbs = [one for one in verbs if (sketch.held(one).kind == "text" if who else one.start > lead.end)]
        head = None if who and verbs and (head is None or verbs[0].start < head.start) else head
        if head is None and not verbs and not sketch.earlier:
            raise Misfit
        if who and not verbs and (head is None or head.sense.kind != "property" or sketch.held(head).kind != "text"):
            raise Misfit
        return head or (verbs[0] if verbs else sketch.earlier)
    return sketch.head(lead.end) if lead.sense.name in ("count", "percent") else None


def _totals(sketch: Sketch, target: Placed | None) -> None:
    for tag in sketch.ops("percent"):
        last = next(
            (one for one in reversed(sketch.tags) if one.sense.kind in ("value", "member", "test", "filter")), None
        )
        if (
            target is None
            or last is None
            or target.sense.kind == "property"
            or sketch.cuts
            or last.start <= target.start
        ):
            raise Misfit
        sketch.use(tag)
        sketch.totals.append(_share(sketch, last))
    if sketch.ops("count", "times") and not any(sketch.following(one) in sketch.amounts() for one in sketch.ops("sum")):
        sketch.use(*sketch.ops("sum"))
    for tag in sketch.ops("avg", "median", "sum") + sketch.ops("count", "times"):
        if sketch.is_free(tag):
            if (
                tag.sense.name == "count"
                and sketch.head(tag.end) in sketch.amounts()
                and sketch.totals
                or tag.sense.name == "count"
                and not sketch.head(tag.end)
                and sketch.totals
            ):
                sketch.use(tag)
            elif (
                tag.sense.name == "count"
                and (sketch.totals or tag.start > (target.start if target else 99))
                and not _is_added(sketch, tag)
            ):
                raise Misfit
            else:
                total = aggregate(sketch, tag)
                (sketch.totals if "(" in total else sketch.columns).append(total)
    for tag in sketch.ops("amount"):
        sketch.use(tag)
        if not sketch.amounts() and not sketch.totals and not sketch.columns:
            raise Misfit
        if (
            (head := sketch.head(tag.end))
            and head in sketch.amounts()
            and (sketch.totals or sketch.columns)
            and not sketch.ops("each")
        ):
            _property(sketch, head)


def _is_added(sketch: Sketch, tag: Placed) -> bool:
    """Whether a later count is asked for too, and is not just the end of "phone number of"."""
    before = sketch.words[max(tag.start - 2, 0) : tag.start]
    opens = sketch.words[tag.start] in ("how", "count", "counts") or bool(
        set(sketch.tokens[tag.start].gap) & set(",:?.")
    )
    return opens or bool({"and", "with", "their", "its"} & set(before))


def _share(sketch: Sketch, last: Placed) -> str:
    """The last condition picks the part, and the others the whole."""
    place = last.spot[-1] if last.sense.kind == "member" else max(last.spot)
    way, whole = sketch.route(sketch.subject, place), node_var(sketch.subject)
    if len(way) > 1:
        sketch.part = way[1]
        return f"100 * count({whole} if has({node_var(way[1])}) else None) / count({whole})"
    test = next(text for text in reversed(sketch.conditions) if whole in text)
    sketch.conditions.remove(test)
    return f"100 * count({whole} if {test} else None) / count({whole})"


def _yes_no(sketch: Sketch) -> None:
    if any(
        one.sense.kind in ("value", "member") and len(one.sense.about.mentions) > 1 and not one.sense.about.every
        for one in sketch.tags
    ):
        sketch.sure = False  # "Is it red or blue?" wants no yes.
    own = [text for text in sketch.conditions if "." in text or " == M" in text][1:]
    if (
        len(sketch.nodes) == 1
        and sketch.pinned
        and own
        and sketch.tags[0].node in sketch.pinned
        and sketch.tags[0].is_noun
        and not sketch.earlier
    ):
        sketch.conditions = [text for text in sketch.conditions if text not in own]
        sketch.totals.append(" and ".join(f"({text})" for text in own))
    elif sketch.totals or sketch.groups or (sketch.top and sketch.pinned):
        raise Misfit
    else:
        sketch.totals.append(f"count({node_var(sketch.subject)}) > 0")


def _columns(sketch: Sketch, target: Placed | None) -> None:
    for tag in sketch.ops("when", "where"):
        sketch.use(tag)
        sketch.columns.append(_when(sketch) if tag.sense.name == "when" else _where(sketch))
    if target is None or (target.sense.kind == "property" and not sketch.is_free(target)):
        if target is None and not (sketch.totals or sketch.columns):
            _untargeted(sketch)
        elif target is not None and sketch.picking == sketch.ref(target) and not sketch.columns:
            sketch.columns.append(sketch.picking)
        return
    if target.sense.kind == "op":
        sketch.columns += sketch.date_part(target)[-1:]
    elif target.sense.kind == "property":
        _property(sketch, target)
    elif target.sense.kind == "event":
        if not sketch.totals:
            sketch.columns += [node_var(node) for node in target.spot if node not in sketch.pinned]
            shown = sketch.knowledge.catalog.owners[target.sense.owner].properties
            sketch.columns += [attribute(sketch.thing(target), name) for name in list(shown)[:2]]
            sketch.cost += 0.5
    elif (
        not sketch.totals
        or target.sense.kind == "asker"
        or (sketch.thing(target) not in "".join(sketch.totals) and _wants_each(sketch, target))
    ):
        _node(sketch, target)


def _wants_each(sketch: Sketch, target: Placed) -> bool:
    """ "List the genres with their number of films" asks for one total for each."""
    return (
        all(one.start > target.start for one in sketch.tags if one.sense.kind == "op" and one.sense.name in _TOTALS)
        and target.node not in sketch.pinned
    )


def _node(sketch: Sketch, target: Placed) -> None:
    own = [
        one
        for one in sketch.tags
        if one.sense.kind == "value" and one.node == target.node and one.sense.about.names_one
    ]
    label = sketch.knowledge.catalog.labels[sketch.nodes[target.node].label]
    if own and own[0].sense.name in label.naming and len(own[0].sense.about.mentions) == 1 and not sketch.properties():
        if (
            len(sketch.nodes) > 1
            or target.sense.kind not in ("asker", "value")
            or any(one.sense.kind == "skip" for one in sketch.parse.placed)
        ):
            sketch.cost += 1.8
        else:
            sketch.cost -= 1.5
            return _profile(sketch, target.node)
    if target.sense.kind == "asker" and not any(one is not target and one.node == target.node for one in sketch.tags):
        named = any(
            max(other, target.node) in sketch.parse.named for other, _ in neighbours(sketch.parse.nodes, target.node)
        )
        sketch.cost += 0 if named else 0.3 if target.sense.name == "who" else 0.7
        catalog, around = sketch.knowledge.catalog, list(neighbours(sketch.parse.nodes, target.node))
        ways = catalog.hops_from(sketch.nodes[around[0][0]].label) if around and not named else []
        # With no word for the edge, "who is in X" is clear only if X has people of just one kind.
        kinds = {(catalog.labels[hop.target].within or (hop.target,))[0] for hop in ways}
        sketch.sure &= sum(target.sense.name != "who" or catalog.labels[label].person for label in kinds) <= 1
    if target is not sketch.earlier or not sketch.keeps_columns:
        sketch.columns.insert(0, sketch.shown(target.node))
    return None


def _untargeted(sketch: Sketch) -> None:
    """No noun is asked for: "how much does X cost", a bare name, or a follow-up that only narrows."""
    if asked := sketch.properties():
        _property(sketch, asked[0])
    elif sketch.earlier:
        sketch.keeps_columns = True
    elif len(sketch.nodes) == 1 and any(
        one.sense.kind == "value" and one.sense.name in sketch.knowledge.catalog.labels[one.sense.label].naming
        for one in sketch.tags
    ):
        sketch.cost += 0.6
        _profile(sketch, 0)
    else:
        raise Misfit


def _profile(sketch: Sketch, node: int) -> None:
    label = sketch.knowledge.catalog.labels[sketch.nodes[node].label]
    rest = [
        one
        for one in label.properties.values()
        if one.name not in label.naming and one.kind != "vector" and one.role != "prose" and not one.formula
    ]
    sketch.cost += 1.5 * (not rest) + any(label.properties[name].role == "category" for name in label.naming)
    rest.sort(key=lambda one: (one.role == "key", -one.present))
    sketch.columns += [node_var(node), *(attribute(node_var(node), one.name) for one in rest[:PROFILE_COLUMNS])]


def _property(sketch: Sketch, tag: Placed) -> None:
    sketch.use(tag)
    held, value, owner = sketch.held(tag), sketch.ref(tag), sketch.knowledge.catalog.owners[tag.sense.owner]
    if tag.sense.about == "how" and held.kind in (*TIMES, "year"):
        sketch.sure = False  # "How old?" wants an age, and this is only a date.
    if (
        held.name in owner.naming
        and (owner.is_named_by({held.name}) or sketch.words[tag.start] in ("name", "names"))
        and tag.node not in sketch.pinned
    ):
        sketch.columns.append(node_var(tag.node))
        return
    spoken = [one for one in sketch.tags if one.is_noun and one.node == tag.node]
    singly = (
        tag.node in sketch.pinned
        or (tag.node < 0 and set(tag.spot) <= sketch.pinned)
        or sketch.picking == sketch.thing(tag)
    )
    asks_much = any(one.sense.kind == "op" and one.sense.name == "amount" for one in sketch.tags) and not sketch.columns
    usual = sketch.total_of(tag) if held.kind not in (*TIMES, "year") else ""
    listed = sketch.tokens[tag.end - 1].is_plural and not held.formula and usual == "avg"
    if (
        usual
        and not singly
        and not listed
        and (sketch.groups or (usual == "sum" and asks_much) or not (spoken or sketch.columns))
    ):
        sketch.totals.append(sketch.total(usual, tag))
        sketch.cost += 0.2
        return
    if sketch.groups and held.kind in ("integer", "float") and not singly and sketch.thing(tag) not in sketch.groups:
        sketch.sure = False
    several = any(
        len(one.sense.about.mentions) > 1 for one in sketch.tags if one.sense.kind == "value" and one.node == tag.node
    )
    shared = held.role == "category" or held.is_list or (held.kind == "text" and 1.25 * held.distinct < held.present)
    if (
        not sketch.columns
        and not sketch.totals
        and tag.node >= 0
        and (several or (spoken and not singly and not shared))
        and held.name not in owner.show
    ):
        sketch.columns.append(node_var(tag.node))
        if not sketch.properties():
            known(sketch, tag)
    sketch.columns.append(value)


def _when(sketch: Sketch) -> str:
    date, _ = next(sketch.dates(), ("", None))
    if not date:
        raise Misfit
    sketch.cost += 1.2 * any(text.startswith(f"{date} ==") and len(text) - len(date) > 14 for text in sketch.conditions)
    return date


def _where(sketch: Sketch) -> str:
    if verbs := [one for one in sketch.properties("text", "point") if one.sense.form == "verb"]:
        sketch.use(verbs[0])
        usual = {(one.owner, one.name) for one in sketch.knowledge.lexicon.senses(("where",)) if one.kind == "property"}
        sketch.cost += 0.6 * ((verbs[0].sense.owner, verbs[0].sense.name) not in usual)
        return sketch.ref(verbs[0])
    spoken, labels = {one.node for one in sketch.tags}, sketch.knowledge.catalog.labels
    ends = [one.spot[-1] for one in sketch.tags if one.sense.kind == "verb" and one.spot[-1] not in spoken]
    if not ends or labels[sketch.nodes[ends[0]].label].person:
        raise Misfit
    sketch.cost += 0.5
    sketch.subject = ends[0]
    return node_var(ends[0])


def _leftovers(sketch: Sketch, target: Placed | None) -> None:
    """Any other property or noun must be a further column, or say that a value exists."""
    for tag in sketch.ops("which", "amount", "other"):
        sketch.use(tag)
        head = sketch.head(tag.end) if tag.sense.name == "which" else None
        if (
            head
            and head.is_noun
            and head is not target
            and head.node != sketch.subject
            and "and" not in sketch.words[max(tag.start - 2, 0) : tag.start]
        ):
            sketch.sure = False  # a second question
    for tag in list(sketch.tags):
        before = sketch.preceding(tag)
        gap = set(sketch.gap(before, tag)) | set(sketch.tokens[min(tag.start, len(sketch.tokens) - 1)].gap.strip())
        if (
            before
            and before.sense.kind == "op"
            and before.sense.name in ("which", "amount", "count")
            or tag.sense.about in ("how", "where", "when", "who")
            or tag.sense.kind == "asker"
        ):
            gap |= {"and"} if "and" in sketch.words[: tag.start] else set()
        added = bool(gap & {"and", ",", "their", "its", "along", "?", "."}) or (
            {"with", "the"} <= gap
            and tag is sketch.tags[-1 - (sketch.words[-1] == "each" and sketch.tags[-1].sense.name == "each")]
        )
        if tag in sketch.properties():
            _leftover_property(sketch, tag, added, gap)
        elif tag.sense.kind == "event" and sketch.thing(tag) not in "".join(
            [*sketch.totals, *sketch.having, *(key for key, _ in sketch.order)]
        ):
            sketch.cost += 0.3 if tag is target else 0.8
        elif tag in sketch.ops("part") and added:
            sketch.columns += sketch.date_part(tag)
        elif tag is not target and (tag.sense.kind in ("label", "role", "asker")) and tag.sense.about != "nobody":
            _leftover_noun(
                sketch, tag, added and target is not None and "with" not in sketch.words[tag.end : tag.end + 1], gap
            )
    for tag in sketch.ops("unit"):
        _in_unit(sketch, tag)
    for tag in sketch.ops("number"):
        if (
            target
            and not sketch.top
            and not sketch.totals
            and sketch.head(tag.end) is target
            and len(tag.sense.about) == 1
            and tag.sense.about[0][0] == "=="
            and 0 < tag.sense.about[0][1] <= 100
        ):
            sketch.use(tag)
            sketch.top, sketch.cost = tag.sense.about[0][1], sketch.cost + 0.8
    if sketch.free or not (sketch.columns or sketch.totals or sketch.keeps_columns):
        raise Misfit


def _in_unit(sketch: Sketch, unit: Placed) -> None:
    """ "In hours" converts what is shown."""
    for tag in (one for one in sketch.tags if one.sense.kind in ("property", "super") and one.sense.name):
        value, timed = sketch.ref(tag), sketch.held(tag).kind == "duration"
        units = sketch.knowledge.lexicon.units.get((tag.sense.owner, tag.sense.name), {})
        if factor := SECONDS.get(unit.sense.about) if timed else units.get((unit.sense.about,)):
            sketch.use(unit)
            scaled = f"seconds({value}) / {factor}" if timed else value if factor == 1 else f"{value} / {factor}"
            sketch.columns, sketch.totals = (
                [text.replace(value, scaled) for text in texts] for texts in (sketch.columns, sketch.totals)
            )
            return


def _leftover_property(sketch: Sketch, tag: Placed, added: bool, gap: set[str]) -> None:
    used = [
        *sketch.columns,
        *sketch.totals,
        *sketch.groups,
        *sketch.conditions,
        *sketch.having,
        *(key for key, _ in sketch.order),
    ]
    naming = sketch.knowledge.catalog.owners[tag.sense.owner].naming
    if any(sketch.ref(tag) in text for text in used) and not added:
        sketch.use(tag)
    elif (
        tag.sense.name in naming
        and tag.sense.form == "noun"
        and any(sketch.thing(tag) in text for text in (*sketch.columns, *sketch.totals))
    ):
        sketch.use(tag)
        sketch.cost += 0.2
    elif added:
        if sketch.ref(tag) in sketch.columns or any(sketch.ref(tag) in text for text in sketch.totals):
            sketch.use(tag)
        else:
            _property(sketch, tag)
    elif (gap & {"with", "have", "has"} and gap & {"a", "an", "any"}) or (
        tag.sense.form == "verb" and sketch.held(tag).kind in TIMES
    ):
        sketch.use(tag)
        known(sketch, tag)
        sketch.cost += 0.5 + 0.7 * (tag.sense.form == "verb")


def _leftover_noun(sketch: Sketch, tag: Placed, added: bool, gap: set[str]) -> None:
    used = "".join(
        [
            *sketch.columns,
            *sketch.totals,
            *sketch.groups,
            *sketch.conditions,
            *sketch.having,
            *(key for key, _ in sketch.order),
        ]
    )
    around = list(neighbours(tuple(sketch.nodes), tag.node))
    if (
        tag.node in sketch.nodes_in(used)
        or len(around) != 1
        or any(
            tag.node in sketch.route(cut, tag.node) and cut in sketch.route(sketch.subject, tag.node)
            for cut in sketch.cuts
        )
    ):
        sketch.cost += 1.5 * (tag.sense.kind == "asker" and not added)
        return
    if added and not sketch.totals:
        sketch.columns.append(node_var(tag.node))
        # Two lists side by side would pair each of one with each of the other, and drop whatever lacks either.
        sketch.sure = sketch.sure and bool(
            gap & {"their", "its", "with"} or tag.sense.about or tag.sense.kind == "asker"
        )
    else:
        sketch.cost += (
            2
            if tag.sense.kind == "asker"
            else 0.15
            if tag.sense.about == "any"
            else 0.5
            if gap & _SOME or tag.sense.kind == "role"
            else 0.9
        )
