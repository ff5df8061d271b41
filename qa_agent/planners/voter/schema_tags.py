"""Tags for the lexicon's phrases, their comparatives and superlatives, and the paths that several words make."""

from collections.abc import Iterator

from qa_agent.catalog import Catalog, Hop
from qa_agent.catalog.hops import reverse
from qa_agent.planners.voter.grammar import degree_of, phrases_at, table
from qa_agent.planners.voter.meanings import Meanings
from qa_agent.planners.voter.senses import Sense
from qa_agent.planners.voter.tags import LESS, MORE, SAME, Tag
from qa_agent.planners.voter.words import ASKERS, Words
from qa_agent.vocabulary.model import roots

NAMING = (roots("call"), roots("name"))
_DEGREES = {"most": "est", "least": "est", "more": "er", "less": "er", "how": "how"}


def phrase_tags(words: Words, lexicon: Meanings) -> Iterator[Tag]:
    for start in range(len(words)):
        for end in range(start + 1, min(start + lexicon.longest + 2, len(words)) + 1):
            # Articles and the like may interrupt a phrase: "wrote the script for".
            inner = (at for at in range(start + 1, end - 1) if not words.is_(at, table("words")["interrupting"]))
            tight = tuple(words.tokens[at].root for at in dict.fromkeys([start, *inner, end - 1]))
            for phrase in {tight, words.roots(start, end)}:
                senses = lexicon.senses(phrase)
                for sense in (one for one in senses if one.kind != "role" or not _is_longer(one, senses)):
                    cost = sense.cost + _out_of_place(words, start, end, sense, lexicon) + _outranked(sense, senses)
                    cost -= 0.35 * max(sum(not token.is_function for token in words.tokens[start:end]) - 1, 0)
                    if sense.needs and sense.needs not in words.roots(0, len(words)) and words.at(end) != "by":
                        cost += 2 if sense.needs in ("be", "with") else 0.6
                    asks = words.at(start) if end == start + 1 and words.is_(start, ASKERS) else None
                    yield Tag(start, end, sense._replace(cost=cost + 0.1 * bool(asks), needs="", about=asks))


def _is_longer(sense: Sense, rivals: list[Sense]) -> bool:
    """Whether the same word also means the first or last part of this path."""
    parts = {sense.path[:size] for size in range(1, len(sense.path))} | {
        sense.path[size:] for size in range(1, len(sense.path))
    }
    parts |= {reverse(part) for part in parts}
    return any(other.kind == sense.kind and other.path in parts for other in rivals) if parts else False


def _outranked(sense: Sense, rivals: list[Sense]) -> float:
    """A label beats a property or filter that goes by the same word, and so does a verb a filter."""
    labelled = any(other.kind == "label" and other.cost < 0.1 for other in rivals)
    if sense.kind == "verb":
        return 0.3 * _is_longer(sense, rivals)
    if sense.kind == "filter":
        return 1.0 if labelled else 0.5 * any(other.kind == "verb" for other in rivals)
    return 0.5 * (labelled and sense.kind == "property" and sense.form == "noun")


def _out_of_place(words: Words, start: int, end: int, sense: Sense, lexicon: Meanings) -> float:
    """What it costs to read a word as a part of speech that its form or place speaks against."""
    first, last, before = words.tokens[start], words.tokens[end - 1], words.at(start - 1)

    def is_noun(since: int) -> bool:
        return any(other.form == "noun" for other in lexicon.senses(words.roots(since, end)))

    if all(token.is_function for token in words.tokens[start:end]) and not words.is_(start, ASKERS):
        return 0.25
    if sense.kind == "property" and sense.form == "verb" and words.roots(start, end) in NAMING:
        # Only "called X" and "what is it called" speak of a name. "Who did he call" does not.
        acts = words.is_(start - 1, "who has have had") or (words.is_(0, "who whom") and end == len(words))
        return 3 * (acts or not last.is_past)
    if sense.form == "verb":
        led = words.is_(start - 1, table("words")["before_nouns"]) or before.isdigit() or before.endswith("est")
        plain = not (first.is_past or first.word.endswith("ing") or first.is_function)
        compound = start > 0 and not first.is_past and is_noun(start - 1)  # the "calls" of "phone calls"
        return (compound or (plain and (led or words.opens(start)))) * (1.2 if is_noun(start) else 0.4)
    if sense.form != "noun":  # An adjective alone measures nothing, unless it follows a number.
        return 0.7 * (not before.isdigit() and not words.at(start - 2).isdigit())
    if sense.kind == "filter":  # "Which title" asks for one, and not whether there is one.
        others = lexicon.senses(words.roots(start, end))
        return 1.5 * (
            before in ("what", "which") and not last.is_past and any(one.kind == "property" for one in others)
        )
    past = last.is_past * ((0.1 if sense.kind == "property" else 1.8) + 2 * first.is_plural)
    verb = any(other.form == "verb" for other in lexicon.senses(words.roots(start, end)))
    return past + (1.2 if verb else 0.4) * words.is_(start - 1, table("words")["before_verbs"])


def degree_tags(words: Words, lexicon: Meanings) -> Iterator[Tag]:
    """longest, most expensive, how long, longer than."""
    for at, token in enumerate(words.tokens):
        forms = [(at, base, degree) for base, degree in degree_of(token.word)]
        if degree := _DEGREES.get(words.at(at - 1)):
            forms += [(at - 1, base, degree) for base in {token.root, token.word.removesuffix("ly")}]
        for start, base, degree in forms:
            for end in range(at + 1, min(at + 3, len(words)) + 1):
                for sense in lexicon.senses((base, *words.roots(at + 1, end))):
                    if sense.form in ("more", "less"):
                        high = (sense.form == "more") != (start < at and words.is_(start, "least less"))
                        yield from _graded(Tag(start, end, sense), degree, high, words.at(end))


def _graded(tag: Tag, degree: str, high: bool, following: str) -> Iterator[Tag]:
    start, end, sense = tag
    if degree == "est":
        yield Tag(start, end, sense._replace(kind="super", form="noun", about=high))
        if following == "first":
            yield Tag(start, end + 1, sense._replace(kind="super", form="sort", about=high))
    elif sense.kind == "property" and degree == "how":
        yield Tag(start, end, sense._replace(form="noun", about="how"))
    elif sense.kind == "property" and following == "than":
        yield Tag(start, end + 1, sense._replace(form="than", about=">" if high else "<"))
        if sense.head is not None:
            yield Tag(
                start,
                end + 1,
                _verb(sense.cost + 0.2, Hop(sense.label, MORE if high else LESS, (sense.name,), sense.label)),
            )


def compound_tags(words: Words, phrases: list[Tag], catalog: Catalog) -> Iterator[Tag]:
    for tag in phrases:
        if _is_longer(tag.sense, [other.sense for other in phrases if other[:2] == tag[:2]]):
            continue
        yield from _out_and_back(tag, words, catalog)
        for start in range(max(tag.start - 4, 0), tag.start):
            if any(end == tag.start for end, _ in phrases_at(words.tokens, start, "words", "same")):
                yield from (Tag(start, tag.end, sense) for sense in _shared(tag.sense, catalog))
        if tag.sense.kind == "property" and catalog.owners[tag.sense.owner].properties[tag.sense.name].kind == "year":
            # "born in the same year"
            same = next((at for at in range(tag.end, len(words)) if not words.tokens[at].is_function), 0)
            if words.all[same : same + 2] == ["same", "year"]:
                yield from (Tag(tag.start, same + 2, one) for one in _shared(tag.sense._replace(form="noun"), catalog))
        if words.at(tag.end) == "or":
            for other in (other for other in phrases if other.start == tag.end + 1):
                yield from _either(tag, other, catalog)


def _out_and_back(tag: Tag, words: Words, catalog: Catalog) -> Iterator[Tag]:
    """acted with, co-wrote, fellow author."""
    (start, end, sense), path = tag, tag.sense.path
    if sense.kind == "verb" and not catalog.overlap(path[0].source, path[-1].target):
        mirrored = sense._replace(path=path + reverse(path), cost=sense.cost + 0.2)
        ends = [to for to, _ in phrases_at(words.tokens, end, "words", "with")]
        yield from (Tag(start, to, mirrored) for to in ends)
        if words.at(start - 1) == "co":
            yield from (Tag(start - 1, to, mirrored) for to in (end, *ends))
    elif sense.kind == "role" and words.is_(start - 1, "co fellow") and sense.head in (0, len(path)):
        out = path if sense.head == 0 else reverse(path)
        yield Tag(start - 1, end, sense._replace(path=out + reverse(out), head=0))


def _shared(sense: Sense, catalog: Catalog) -> Iterator[Sense]:
    """the same city, share a director."""
    found = []
    if sense.kind == "property" and sense.head is not None and sense.form == "noun":
        found.append(_verb(sense.cost, Hop(sense.label, SAME, (sense.name,), sense.label)))
    elif sense.kind == "role" and sense.head in (0, len(sense.path)):
        out = reverse(sense.path) if sense.head == 0 else sense.path
        found.append(_verb(sense.cost, *out, *reverse(out)))
    elif sense.kind == "label":
        for hop in (hops := catalog.hops_from(sense.label)):
            rivals = sum(catalog.overlap(other.target, hop.target) for other in hops) > 1
            found.append(_verb(sense.cost + 0.3 + 0.8 * rivals, hop.back(), hop))
    return (one._replace(about="same") for one in found)


def _either(tag: Tag, other: Tag, catalog: Catalog) -> Iterator[Tag]:
    """wrote or directed."""

    def widest(one: str, two: str) -> str:
        shared = {one, *catalog.labels[one].within} & {two, *catalog.labels[two].within}
        return min(shared, key=lambda name: (catalog.labels[name].count, name), default="")

    one, two = tag.sense, other.sense
    if one.kind in ("verb", "role") and (one.kind, one.head) == (two.kind, two.head) and len(one.path + two.path) == 2:
        first, second = one.path + two.path
        hop = Hop(
            widest(first.source, second.source),
            first.way,
            first.types + second.types,
            widest(first.target, second.target),
        )
        if hop.source and hop.target and first.way == second.way and first.types != second.types:
            yield Tag(tag.start, other.end, one._replace(path=(hop,), cost=one.cost + two.cost))


def _verb(cost: float, *path: Hop) -> Sense:
    return Sense("verb", path=path, head=None, form="verb", cost=cost)
