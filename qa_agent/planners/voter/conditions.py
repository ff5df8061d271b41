"""Step 3: turns values, tests and filters into conditions, with "not" and "both" in their places."""

from qa_agent.planners.voter.parses import Placed
from qa_agent.planners.voter.sketch import DATES, HOLE, Misfit, Sketch, node_var, require
from qa_agent.planners.voter.tags import COMPARING, IT


def bind_words(sketch: Sketch) -> None:
    """The word for a property belongs to a value or test of that property nearby: "surname Lee", "cost over 10"."""
    for tag in sketch.of("value", "test"):
        at, dated = sketch.tags.index(tag), sketch.held(tag).kind in DATES
        near = [one for one in sketch.tags[max(at - 3, 0) : at + 3] if one.kind == "property"]
        near = [
            one
            for one in near
            if sketch.ref(one) == sketch.ref(tag) and (one.sense.form in ("noun", "verb") or not dated)
        ]
        if tag.sense.form == "bare":  # a number with no unit, which only its word ties to the property
            require(near)
            beside = any(
                one is sketch.preceding(tag) or (one.start == tag.end and one.sense.form != "verb") for one in near
            )
            sketch.cost += 0 if beside else 0.6 + ("==" in tag.about and not dated)
        bound = [one for one in near if not _is_asked(sketch, one, tag)]
        sketch.use(*bound)
        sketch.cost -= 0.5 * bool(bound)


def _is_asked(sketch: Sketch, word: Placed, tag: Placed) -> bool:
    """Whether the word has a job of its own: "each year since 2010", "over 10, with the price"."""
    if sketch.follows(word, "each", "sort", "max", "min"):
        return sketch.following(word) is not tag or sketch.words.is_(word.start - 1, "each per every")
    return word.sense.form == "noun" and tag.sense.form != "text" and {"with", "the"} <= set(sketch.gap(tag, word))


def add_conditions(sketch: Sketch, taken: list[Placed]) -> None:
    """`taken` holds the tests that apply to a total, and are already in the having."""
    limits = [one for one in sketch.of("value", "member", "test", "filter") if one not in taken]
    texts = {one: _condition(sketch, one) for one in limits}
    for marker in [*sketch.ops("not", "missing"), *(one for one in sketch.tags if one.about == "nobody")]:
        _negate(sketch, marker, texts)
    equal = [
        sketch.ref(one)
        for one, text in texts.items()
        if one.kind == "test" and text.startswith(f"{sketch.ref(one)} ==")
    ]
    require(len(set(equal)) == len(equal))
    both = [one for one in limits if one.kind in ("value", "member") and one.about.every]
    sketch.conditions += [text for one, text in texts.items() if one not in both]
    for one in both:
        require(not sketch.cuts and not texts[one].startswith("not"))
        first, *rest = texts[one].split(" or ")
        if one.kind == "member" or not sketch.held(one).is_list:
            rest = [_on_a_copy(sketch, one.place, test, whole=True) for test in rest]
        sketch.conditions += [first, *rest]
        # "Did A and B meet?" is about each other, unless a word stands for a third.
        sketch.cost += 1.5 * (
            not sketch.nouns(sketch.subject) and sketch.label(sketch.subject) is sketch.label(one.place)
        )
    twins = [(at, node.twin) for at, node in enumerate(sketch.nodes) if node.twin >= 0]
    sketch.conditions += [f"{node_var(at)} == {node_var(twin)}" for at, twin in twins]


def _condition(sketch: Sketch, tag: Placed) -> str:
    if tag.kind in ("test", "filter"):
        return str(tag.about).replace(IT, sketch.ref(tag)) if tag.kind == "test" else sketch.ref(tag)
    thing = node_var(tag.place) if tag.kind == "member" else sketch.thing(tag)
    names = [f"M{number}" for number, _ in enumerate(tag.about.mentions, len(sketch.mentions) + 1)]
    sketch.mentions |= dict(zip(names, tag.about.mentions, strict=True))
    return " or ".join(f"{thing} == {name}" for name in names)


def _negate(sketch: Sketch, marker: Placed, texts: dict[Placed, str]) -> None:
    sketch.use(marker)
    later = [one for one in sketch.tags if one.start >= marker.end and one.spot]
    first = marker if marker.spot else next(iter(later), None)
    if marker.is_op("missing") and (first is None or first.kind != "property"):
        first = next((one for one in reversed(sketch.properties()) if one.start < marker.start), first)
    if first is None or (marker.spot and first.node == sketch.subject):
        raise Misfit
    if first.kind == "property":
        tests = [one for one in later if one in texts and sketch.ref(one) == sketch.ref(first)]
        if not tests and first in sketch.free:
            sketch.use(first)
            sketch.cost += 0.7 * (first.sense.form == "verb")
            sketch.conditions.append(f"{sketch.ref(first)} is None")
            return
        first = next(iter(tests), first)
    _deny(sketch, first, marker.start, texts)


def _deny(sketch: Sketch, tag: Placed, since: int, texts: dict[Placed, str]) -> None:
    """What is denied of a noun said before the "not" is its own property. Anything further off is a missing branch."""
    far = max(tag.spot if tag.node < 0 else [tag.place], key=lambda node: len(sketch.route(sketch.subject, node)))
    way = sketch.route(sketch.subject, far)
    standing = {one.node for one in sketch.tags if one.is_noun and one.start < since} - sketch.pinned | {sketch.subject}
    reach = min(way.index(node) for node in tag.spot if node in way) if tag.kind == "verb" else len(way)
    near = max(at for at, node in enumerate(way) if node in standing and at <= reach)
    twice = any(one is not tag and (one.spot, one.sense.name) == (tag.spot, tag.sense.name) for one in texts)
    if tag in texts and twice and len(way) > 1:  # "in 2020 but not in 2021"
        sketch.cuts.append(len(sketch.nodes))
        texts[tag] = _on_a_copy(sketch, far, texts[tag], whole=False)
    elif near == len(way) - 1 or (tag in texts and tag.node < 0 and far in sketch.pinned):
        require(tag in texts)
        texts[tag] = f"not ({texts[tag]})"
    else:
        hop = sketch.nodes[max(way[near : near + 2])].hop
        require(hop and hop.way not in COMPARING and way[near + 1] not in sketch.cuts)
        sketch.cuts.append(way[near + 1])


def _on_a_copy(sketch: Sketch, end: int, test: str, whole: bool) -> str:
    """Copy the branch that leads to a node, and move a test onto the copy. `whole` copies its other conditions too."""
    way = sketch.route(sketch.subject, end)
    require(len(way) > 1)
    fork = max((at for at, node in enumerate(way[:-1]) if whole and _is_one_set(sketch, node)), default=0)
    renamed: dict[str, str] = {}
    parent = way[fork]
    for before, node in zip(way[fork:], way[fork + 1 :], strict=False):
        hop = sketch.nodes[max(before, node)].hop
        if hop is None or hop.way in COMPARING:
            raise Misfit
        sketch.nodes.append(sketch.nodes[node]._replace(parent=parent, hop=hop if node > before else hop.back()))
        parent = len(sketch.nodes) - 1
        renamed |= {f"\0n{node}\0": f"\0n{parent}\0", f"\0e{max(before, node)}\0": f"\0e{parent}\0"}

    def moved(text: str) -> str:
        return HOLE.sub(lambda found: renamed.get(found[0], found[0]), text)

    sketch.conditions += [moved(text) for text in sketch.conditions if whole and moved(text) != text]
    return moved(test)


def _is_one_set(sketch: Sketch, node: int) -> bool:
    """In "who has films by both X and Y" the films differ. Only "the" films, or "a" film, must have both."""
    nouns = sketch.nouns(node) if node not in sketch.pinned else []
    return any(sketch.words.has("the a an same", one.start - 2, one.start) for one in nouns[:1])
