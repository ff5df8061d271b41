"""Step 3: what is shown of the thing asked for."""

from qa_agent.plan.parser import attribute
from qa_agent.planners.voter.meanings import meanings_of
from qa_agent.planners.voter.parses import Placed
from qa_agent.planners.voter.sketch import DATES, Sketch, node_var, require
from qa_agent.planners.voter.totals import AGGREGATES
from qa_agent.text import name_words

PROFILE_COLUMNS = 7


def find_columns(sketch: Sketch) -> None:
    target = sketch.target
    for tag in sketch.ops("amount"):
        sketch.use(tag)
        main = meanings_of(sketch.graph_index).main_amount(sketch.label(0))
        if main and len(sketch.nodes) == 1 and sketch.pinned and not (sketch.properties() or sketch.totals):
            sketch.columns.append(attribute(node_var(0), main))  # "How much is in account 12?"
        require(sketch.amounts() or sketch.totals or sketch.columns)
        head = sketch.head(tag.end)
        if head and head in sketch.amounts() and (sketch.totals or sketch.columns) and not sketch.groups:
            show_property(sketch, head)
    for tag in sketch.ops("when", "where"):
        sketch.use(tag)
        sketch.columns.append(_when(sketch) if tag.is_op("when") else _where(sketch))
    if target is None:
        if not sketch.totals and not sketch.columns:
            _untargeted(sketch)
    elif target.kind == "op":
        sketch.columns += sketch.date_part(target)[-1:]
    elif target.kind == "property":
        if target in sketch.free:
            show_property(sketch, target)
        elif sketch.picking == sketch.ref(target) and not sketch.columns:
            sketch.columns.append(sketch.picking)
    elif target.kind == "event" and not sketch.totals:
        sketch.cost += 0.8
        sketch.columns += [node_var(node) for node in target.spot if node not in sketch.pinned]
        sketch.columns += [attribute(sketch.thing(target), name) for name in list(sketch.owner(target).properties)[:2]]
    elif target.kind != "event" and (not sketch.totals or target.kind == "asker" or _wants_each(sketch, target)):
        _show_node(sketch, target)


def _wants_each(sketch: Sketch, target: Placed) -> bool:
    """Whether it is like "list the genres with their number of films", which asks for one total for each."""
    later = all(one.start > target.start for one in sketch.tags if one.is_op("count", "times", *AGGREGATES))
    return later and target.node not in sketch.pinned and sketch.thing(target) not in "".join(sketch.totals)


def _show_node(sketch: Sketch, target: Placed) -> None:
    names = [one for one in sketch.nouns(target.node) if one.kind == "value" and len(one.about.mentions) == 1]
    if names and names[0].sense.name in sketch.label(target.node).naming and not sketch.properties():
        # Giving a name back answers nothing, unless the whole question is "who is X?".
        bare = len(sketch.tags) == len(sketch.parse.placed) and sketch.words.has("is was are were s")
        if len(sketch.nodes) == 1 and target.kind == "asker" and bare:
            sketch.cost -= 1.5
            _profile(sketch, target.node)
            return
        sketch.cost += 1.8
    require(sketch.label(target.node).properties)  # All that it has is hidden, so there is nothing to show.
    around = sketch.around(target.node)
    alone = target.kind == "asker" and sum(one.node == target.node for one in sketch.tags) == 1
    if alone and not any(max(other, target.node) in sketch.parse.named for other in around):
        # No word names the edge, as in "who is in X".
        who = target.sense.name == "who"
        sketch.cost += 0.3 if who else 0.7
    sketch.columns.insert(0, sketch.shown(target))


def _untargeted(sketch: Sketch) -> None:
    """No noun is asked for: "how much does X cost", a follow-up that only narrows, or a bare name."""
    if asked := sketch.properties():
        show_property(sketch, asked[0])
    elif sketch.earlier:
        sketch.columns.append(node_var(sketch.earlier.node))
    else:
        require(len(sketch.nodes) == len(sketch.of("value", "test", "filter")) == 1)
        require(any(one.sense.name in sketch.label(0).naming for one in sketch.of("value")))
        sketch.cost += 0.6
        _profile(sketch, 0)


def _profile(sketch: Sketch, node: int) -> None:
    label = sketch.label(node)
    rest = [one for name, one in label.properties.items() if name not in label.naming and not one.formula]
    rest = [one for one in rest if one.kind != "vector" and one.role != "prose"]
    rest.sort(key=lambda one: (one.role == "key", -one.present))
    sketch.cost += 1.5 * (not rest) + any(label.properties[name].role == "category" for name in label.naming)
    sketch.columns += [node_var(node), *(attribute(node_var(node), one.name) for one in rest[:PROFILE_COLUMNS])]


def show_property(sketch: Sketch, tag: Placed) -> None:
    sketch.use(tag)
    held, owner = sketch.held(tag), sketch.owner(tag)
    naming = owner.is_named_by({held.name}) or (held.name in owner.naming and sketch.words.is_(tag.start, "name names"))
    if naming and held.name in owner.show and tag.node not in sketch.pinned:
        sketch.columns.append(node_var(tag.node))
        return
    single = tag.node in sketch.pinned or set(tag.spot) <= sketch.pinned
    single = single or sketch.picking in (sketch.thing(tag), sketch.ref(tag))
    if not single and _is_totalled(sketch, tag):
        sketch.totals.append(sketch.total(sketch.usual_total(tag), tag))
        sketch.cost += 0.2
        return
    # A value that differs from thing to thing is shown beside its thing.
    several = any(len(one.about.mentions) > 1 for one in sketch.of("value") if one.node == tag.node)
    shared = held.role == "category" or held.is_list or (held.kind == "text" and 1.25 * held.distinct < held.present)
    beside = several or (sketch.nouns(tag.node) and not single and not shared)
    if beside and tag.node >= 0 and held.name not in owner.show and not sketch.columns and not sketch.totals:
        sketch.columns.append(node_var(tag.node))
        sketch.conditions += [f"{sketch.ref(tag)} is not None"] * (not sketch.properties())
    sketch.columns.append(sketch.ref(tag))


def _is_totalled(sketch: Sketch, tag: Placed) -> bool:
    """Whether a bare "revenue" or "rating" means its usual total, and not each value."""
    held, usual = sketch.held(tag), sketch.usual_total(tag)
    if (
        not usual
        or held.kind in DATES
        or (usual == "avg" and sketch.words.tokens[tag.end - 1].is_plural and not held.formula)
    ):
        return False
    how_much = usual == "sum" and any(one.is_op("amount") for one in sketch.tags)
    return bool(sketch.groups) or (not sketch.columns and (how_much or not sketch.nouns(tag.node)))


def _when(sketch: Sketch) -> str:
    for verb in (one for one in sketch.properties("text") if one.sense.form == "verb"):
        if "date" in name_words(verb.sense.name):  # a date in a form of its own
            sketch.use(verb)
            return sketch.ref(verb)
    date, _ = sketch.date()
    given = any(text.startswith(f"{date} ==") and text.count("-") == 2 for text in sketch.conditions)
    sketch.cost += 1.2 * given  # Nobody asks for the very day that they have just named.
    return date


def _where(sketch: Sketch) -> str:
    for verb in (one for one in sketch.properties("text", "point") if one.sense.form == "verb"):
        sketch.use(verb)
        usual = {
            (one.owner, one.name)
            for one in meanings_of(sketch.graph_index).senses(("where",))
            if one.kind == "property"
        }
        sketch.cost += 0.6 * ((verb.sense.owner, verb.sense.name) not in usual)
        return sketch.ref(verb)
    spoken = {one.node for one in sketch.tags}
    ends = [one.spot[-1] for one in sketch.of("verb") if one.spot[-1] not in spoken]
    require(ends and not sketch.label(ends[0]).person)
    sketch.cost += 0.5
    sketch.subject = ends[0]
    return node_var(ends[0])


def ask_whether(sketch: Sketch) -> None:
    """Of one named thing, show the test itself, so that a missing value gives no answer and not a no."""
    first, tests = sketch.tags[0], sketch.conditions[1:]
    if len(sketch.nodes) == 1 and tests and first.kind == "value" and first.is_noun and not sketch.earlier:
        del sketch.conditions[1:]
        sketch.totals.append(" and ".join(f"({text})" for text in tests))
    else:
        require(not sketch.totals and not sketch.groups and not (sketch.top and sketch.pinned))
        sketch.totals.append(f"count({node_var(sketch.subject)}) > 0")
