"""Step 3, first part: turns values, tests and filters into conditions, with "not" and "both" in their places."""

from qa_agent.catalog import TIMES
from qa_agent.plan.reader import attribute
from qa_agent.planners.local.parses import Placed
from qa_agent.planners.local.sketch import HOLE, Misfit, Sketch, node_var
from qa_agent.planners.local.tags import COMPARING, IT
from qa_agent.planners.local.trees import edges_of

_LIMITING = ("value", "member", "test", "filter")


def bind_words(sketch: Sketch) -> None:
    """The word for a property belongs to a value or test of that property nearby: "surname Lee", "cost over 10"."""
    for tag in (one for one in sketch.tags if one.sense.kind in ("value", "test")):
        at = sketch.tags.index(tag)
        near = [
            one
            for one in sketch.tags[max(at - 3, 0) : at + 3]
            if one.sense.kind == "property" and one.sense.form != "than" and sketch.ref(one) == sketch.ref(tag)
        ]
        near = [
            one for one in near if one.sense.form in ("noun", "verb") or sketch.held(one).kind not in (*TIMES, "year")
        ]
        words = [one for one in near if not _is_asked(sketch, one, tag)]
        if tag.sense.form == "bare" and not near:
            raise Misfit
        beside = any(
            one is sketch.preceding(tag) or (one.start == tag.end and one.sense.form != "verb") for one in near
        )
        exact = tag.sense.form == "bare" and "==" in tag.sense.about and sketch.held(tag).kind not in (*TIMES, "year")
        sketch.cost += (0.6 + exact) * (tag.sense.form == "bare" and not beside)
        sketch.use(*words)
        sketch.cost -= 0.5 * bool(words)


def _is_asked(sketch: Sketch, word: Placed, tag: Placed) -> bool:
    before = sketch.preceding(word)
    opens = before is not None and before.sense.kind == "op" and before.sense.name in ("each", "sort", "max", "min")
    return (
        opens and (sketch.following(word) is not tag or before.sense.name == "each" and before.sense.about != "by")
    ) or (
        word.start > tag.end + 1
        and word.sense.form == "noun"
        and tag.sense.form != "text"
        and "the" in sketch.gap(tag, word)
        and "with" in sketch.gap(tag, word)
    )


def add_conditions(sketch: Sketch, taken: list[Placed]) -> None:
    """`taken` holds the tests that apply to a total, and are already in the having."""
    texts = {
        id(one): _condition(sketch, one) for one in sketch.tags if one.sense.kind in _LIMITING and one not in taken
    }
    for marker in [*sketch.ops("not", "missing"), *(one for one in sketch.tags if one.sense.about == "nobody")]:
        _negate(sketch, marker, texts)
    equal = [
        sketch.ref(one)
        for one in sketch.tags
        if one.sense.kind == "test" and texts.get(id(one), "").startswith(f"{sketch.ref(one)} ==")
    ]
    if len(set(equal)) < len(equal):
        raise Misfit
    both = [one for one in sketch.tags if one.sense.kind in ("value", "member") and one.sense.about.every]
    sketch.conditions += [text for key, text in texts.items() if key not in map(id, both)]
    for one in both:
        if sketch.cuts or texts[id(one)].startswith("not"):
            raise Misfit
        tests = texts[id(one)].split(" or ")
        # "Did A and B meet?" is about each other, unless a word stands for a third.
        third = any(other.is_noun and other.node == sketch.subject for other in sketch.tags)
        sketch.cost += 1.5 * (not third and sketch.nodes[sketch.subject].label == sketch.nodes[_place(one)].label)
        if sketch.held(
            one._replace(sense=one.sense._replace(head=len(one.spot) - 1)) if one.sense.kind == "member" else one
        ).is_list:
            sketch.conditions += tests
            continue
        copies = [tests[0], *(_on_a_copy(sketch, _place(one), test, True) for test in tests[1:])]
        sketch.conditions += copies
    for index, node in enumerate(sketch.nodes):
        if node.twin >= 0:
            sketch.conditions.append(f"{node_var(index)} == {node_var(node.twin)}")


def _place(tag: Placed) -> int:
    return tag.spot[-1] if tag.sense.kind == "member" else tag.node if tag.node >= 0 else max(tag.spot)


def _condition(sketch: Sketch, tag: Placed) -> str:
    sense = tag.sense
    if sense.kind in ("test", "filter"):
        return str(sense.about).replace(IT, sketch.ref(tag)) if sense.kind == "test" else sketch.ref(tag)
    thing, tests = node_var(_place(tag)) if sense.kind == "member" else sketch.thing(tag), []
    for mention in sense.about.mentions:
        name = f"M{len(sketch.mentions) + 1}"
        sketch.mentions[name] = mention
        tests.append(f"{thing} == {name}")
    return " or ".join(tests)


def _negate(sketch: Sketch, marker: Placed, texts: dict[int, str]) -> None:
    sketch.use(marker)
    later = [one for one in sketch.tags if one.start >= marker.end and one.spot]
    first = marker if marker.spot else later[0] if later else None
    if marker.sense.name == "missing" and (first is None or first.sense.kind != "property"):
        first = next((one for one in reversed(sketch.properties()) if one.start < marker.start), first)
    if first is None or (marker.spot and first.node == sketch.subject):
        raise Misfit
    if first.sense.kind == "property":
        partner = next(
            (
                one
                for one in later
                if id(one) in texts and one.sense.kind != "member" and sketch.ref(one) == sketch.ref(first)
            ),
            None,
        )
        if partner is None and sketch.is_free(first):
            sketch.use(first)
            sketch.cost += 0.7 * (first.sense.form == "verb")
            sketch.conditions.append(f"{sketch.ref(first)} is None")
            return
        first = partner or first
    # What is denied of a noun said before the "not" is its own property. Anything further off is a missing branch.
    standing = {one.node for one in sketch.tags if one.is_noun and one.start < marker.start} - sketch.pinned | {
        sketch.subject
    }
    ends = edges_of(sketch.parse.nodes, first.spot) if first.sense.kind in ("verb", "event") or first.node < 0 else []
    far = max(first.spot if ends else [_place(first)], key=lambda node: len(sketch.route(sketch.subject, node)))
    way = sketch.route(sketch.subject, far)
    reach = min(way.index(node) for node in first.spot if node in way) if first.sense.kind == "verb" else len(way)
    near = max(at for at, node in enumerate(way) if node in standing and at <= reach)
    rival = any(
        one is not first and id(one) in texts and one.spot == first.spot and one.sense.name == first.sense.name
        for one in sketch.tags
    )
    if id(first) in texts and rival and len(way) > 1:
        known = len(sketch.nodes)
        texts[id(first)] = _on_a_copy(sketch, far, texts[id(first)], False)
        sketch.cuts.append(known)
    elif near == len(way) - 1 or (
        first.node < 0
        and id(first) in texts
        and far in standing | sketch.pinned
        and len(way) > 1
        and far in sketch.pinned
    ):
        if id(first) not in texts:
            raise Misfit
        texts[id(first)] = f"not ({texts[id(first)]})"
    else:
        hop = sketch.nodes[max(way[near : near + 2])].hop
        if hop is None or hop.way in COMPARING or way[near + 1] in sketch.cuts:
            raise Misfit
        sketch.cuts.append(way[near + 1])


def _on_a_copy(sketch: Sketch, end: int, test: str, whole: bool) -> str:
    """Copy the branch that leads to a node, and move a test onto the copy. It forks at the nearest noun."""
    way = sketch.route(sketch.subject, end)
    nouns = {one.node for one in sketch.tags if one.is_noun} - sketch.pinned
    fork = max(
        (at for at, node in enumerate(way[:-1]) if node in nouns and whole and not _is_indefinite(sketch, node)),
        default=0,
    )
    if len(way) == 1 or any(
        sketch.nodes[later].parent != earlier and sketch.nodes[earlier].parent != later
        for earlier, later in zip(way, way[1:], strict=False)
    ):
        raise Misfit
    renamed, parent = {}, way[fork]
    for before, node in zip(way[fork:], way[fork + 1 :], strict=False):
        hop = sketch.nodes[max(before, node)].hop
        if hop is None or hop.way in COMPARING:
            raise Misfit
        sketch.nodes.append(sketch.nodes[node]._replace(parent=parent, hop=hop if node > before else hop.back()))
        parent = len(sketch.nodes) - 1
        renamed |= {("n", str(node)): parent, ("e", str(max(before, node))): parent}

    def moved(text: str) -> str:
        return HOLE.sub(lambda found: f"\0{found[1]}{renamed.get((found[1], found[2]), found[2])}\0", text)

    sketch.conditions += [moved(text) for text in sketch.conditions if whole and moved(text) != text]
    return moved(test)


def _is_indefinite(sketch: Sketch, node: int) -> bool:
    """In "who has films by both X and Y" the films differ. Only "the" films, or "a" film, are one set."""
    nouns = [one for one in sketch.tags if one.is_noun and one.node == node]
    return not {"the", "a", "an", "same"} & set(sketch.words[max(nouns[0].start - 2, 0) : nouns[0].start])


def known(sketch: Sketch, tag: Placed) -> None:
    sketch.conditions.append(f"{attribute(sketch.thing(tag), tag.sense.name)} is not None")
