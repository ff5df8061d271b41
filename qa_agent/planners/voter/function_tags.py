"""Tags for the words that mean the same in every graph: operators, question words, and padding."""

from collections.abc import Iterator

from qa_agent.planners.voter.grammar import phrases_at, table
from qa_agent.planners.voter.meanings import Meanings
from qa_agent.planners.voter.senses import Sense
from qa_agent.planners.voter.tags import Tag, op, skip
from qa_agent.planners.voter.words import ASKERS, Words

UNKNOWN = 3.0


def operator_tags(words: Words, lexicon: Meanings) -> Iterator[Tag]:
    for start, token in enumerate(words.tokens):
        for end, name in phrases_at(words.tokens, start, "operators"):
            cost = 0.1 * (end - start == 1) + _unlikely(words, name, start, end)
            yield Tag(start, end, op(name, cost, " ".join(words.all[start:end])))
        if token.word == "who":  # It may want a property, such as a contact's name, and not a node.
            later = [one for one in lexicon.touched(list(words.roots(start + 1, len(words)))) if one.kind == "property"]
            if any(lexicon.catalog.owners[one.owner].properties[one.name].kind == "text" for one in later):
                yield Tag(start, start + 1, op("which", 0.3, "who"))
        if times := {"once": 1, "twice": 2}.get(token.word):
            for at in range(max(start - 3, 0), start):
                signs = (sign for end, sign in phrases_at(words.tokens, at, "before_a_number") if end == start)
                yield from (Tag(at, start + 1, op("number", 0, ((sign, times),))) for sign in signs)
        if words.at(start - 1) == "in" and token.root in lexicon.unit_words:
            yield Tag(start, start + 1, op("unit", 0.1, token.root))
        for part, (noun, adjectives) in table("parts").items():
            if token.word.removesuffix("s") == noun or words.is_(start, adjectives):
                yield Tag(start, start + 1, op("part", 0.4, (part, words.is_(start, adjectives))))


def _unlikely(words: Words, name: str, start: int, end: int) -> float:
    """Operators that their neighbours speak against, which would otherwise crowd the search."""
    including = name == "count" and (words.at(start) == "counting" or words.at(end) == "as")
    if including or (name == "not" and _is_number_sign(words, start)):
        return UNKNOWN
    if words.at(start - 1) == "at" and words.is_(start, "least most"):
        return 2
    if (
        name == "each"
        and words.at(start) == "by"
        and any(one.is_past for one in words.tokens[max(start - 2, 0) : start])
    ):
        agent = any(token.capital or token.is_plural for token in words.tokens[end : end + 1])
        return 2 if agent or words.is_(end, "the a who whom") else 0.3
    if (
        name == "each"
        and words.at(start) == "by"
        and words.at(end).endswith("ing")
        and words.is_(end + 1, "one a an the their")
    ):
        return 2
    if name == "count" and words.is_(start - 1, "the by total") and end - start > 1:
        return -0.4
    nounless = words.is_(end, "else do does did has have") or (words.is_(end, "is was") and words.is_(end + 1, "on in"))
    return 0.6 * (name == "which" and words.at(start) == "what" and nounless)


def asker_tags(words: Words, near: list[str], lexicon: Meanings) -> Iterator[Tag]:
    """who, what, someone, anything: each could be a node of any label that lies near the question's."""
    labels = lexicon.catalog.labels
    widest = [labels[name] for name in dict.fromkeys((labels[name].within or (name,))[0] for name in near)]
    has_people = any(label.person for label in labels.values())
    for start, word in enumerate(words.all):
        found = [
            (end, name) for end, name in phrases_at(words.tokens, start, "words") if name in ("anyone", "anything")
        ]
        found += [(start + 1, "what" if word == "what" else "who")] * words.is_(start, "who whom whose what")
        for end, kind in found:
            personal, extra = kind in ("who", "anyone"), _pronoun_cost(words, start, lexicon)
            for label in widest:
                cost = extra + (0.1 if label.person == personal else 2.0 if personal and has_people else 1.2)
                cost += 0.5 * any(
                    label.properties[name].role == "category" and label.has_names for name in label.naming
                )
                nameless = all(label.properties[name].role == "key" for name in label.naming)
                cost += 1.2 * (nameless and not personal)  # An order or a visit is seldom a "what".
                if kind in ("who", "what"):
                    yield Tag(start, end, Sense("asker", label.name, name=kind, cost=cost))
                else:
                    about = "nobody" if word in ("no", "nobody") else "any"
                    yield Tag(start, end, Sense("label", label.name, cost=cost + 0.2, about=about))


def _pronoun_cost(words: Words, at: int, lexicon: Meanings) -> float:
    """A bare "what" is a thing only if no noun follows it, and "those" only if a clause does."""
    if words.at(at) == "what":
        verb = any(sense.form == "verb" for sense in lexicon.senses(words.roots(at + 1, at + 2)))
        bare = words.at(at + 1) == "else" or all(token.is_function for token in words.tokens[at + 1 : at + 2])
        defines = words.is_(at + 1, "is are was were") and words.is_(at + 2, "the our")
        return 1.2 if defines else 0.2 if verb or bare else 1.7
    return 1.2 * (words.at(at) == "those" and not words.is_(at + 1, "who that"))


def skip_tags(words: Words, lexicon: Meanings) -> Iterator[Tag]:
    for start, token in enumerate(words.tokens):
        cost = _passing_over(words, start, lexicon)
        yield Tag(start, start + 1, skip(cost, "unknown" * (cost == UNKNOWN)))
        for end in range(start + 1, min(start + 4, len(words)) + 1):
            if words.roots(start, end) in lexicon.ignored:
                yield Tag(start, end, skip(0.5))
        for end, name in phrases_at(words.tokens, start, "words"):
            adverb = f"{token.root}ly" in table("words")["idle"] and not token.word.endswith("ly")
            if token.quoted or (end == start + 1 and (token.capital or (adverb and token.is_past))):
                continue  # "Directed" has the root of "directly", but is no padding.
            meant = any(sense.cost < 0.5 for sense in lexicon.senses(words.roots(start, end)))
            if name == "opening" and (words.opens(start) or words.is_(start - 1, "you please to and just me i")):
                yield Tag(
                    start, end, skip(1.2 * (meant and words.at(start - 1) == "and" and not _has_object(words, end)))
                )
            elif name in ("idle", "loose"):
                cost = 0.15 + 0.9 * meant if name == "idle" else 0.45 + 0.4 * meant
                yield Tag(start, end, skip(cost + 1.5 * (meant and _is_main_verb(words, start, lexicon))))


def _is_number_sign(words: Words, at: int) -> bool:
    """The "no." of "room no. 12"."""
    return words.at(at) == "no" and words.at(at + 1).isdigit() and "." in words.tokens[at + 1].gap


def _has_object(words: Words, at: int) -> bool:
    return words.is_(at, "me us the their its his her them each all how what which")


def _is_main_verb(words: Words, at: int, lexicon: Meanings) -> bool:
    """Whether it is the verb that an earlier "did" waits for."""
    verbs = (
        index
        for index, token in enumerate(words.tokens)
        if not token.is_function and not token.capital and not token.is_past and not token.is_plural
        if words.has("do does did", 0, index)
        if any(sense.kind == "verb" for sense in lexicon.senses((token.root,)))
    )
    return next(verbs, -1) == at


def _passing_over(words: Words, at: int, lexicon: Meanings) -> float:
    token, last = words.tokens[at], at == len(words) - 1
    if words.is_(at, f"{ASKERS} how"):
        return _question_word(words, at)
    match token.word:
        case "between" if not any(word[0].isdigit() for word in words.all[at + 1 : at + 3]):
            return 0.3
        case "over" if words.is_(at + 1, "the all"):
            return 0.6
        case "under" if any(one.form == "noun" for one in lexicon.senses(words.roots(at + 1, at + 2))):
            return 0.5
        case "own" if words.is_(at - 1, "their his her its"):
            return 0
        case "like" if words.at(0) == "what" and (last or words.is_(at + 1, "on in at")):
            return 0.3
        case "each" if not last and not words.tokens[at + 1].is_function:
            return 2
        case "been" if last:  # the main verb of "where has she been"
            return 1.5
        case "same" if any(one.kind == "label" for one in lexicon.senses(words.roots(at + 1, at + 2))):
            return 0.9
    if words.is_(at, table("words")["selves"]) or _is_number_sign(words, at):
        return 0
    if not token.is_function or words.is_(at, table("words")["weighty"]):
        return UNKNOWN
    return (
        0.8 if token.capital and len(token.word) > 1 and token.word != "the" else table("skipping").get(token.word, 0)
    )


def _question_word(words: Words, at: int) -> float:
    """It may be passed over where it only joins a clause on, or where its sentence asks nothing new."""
    end = next((end for end in range(at + 1, len(words)) if words.opens(end)), len(words))
    content = [other for other in range(at + 1, end) if not words.tokens[other].is_function]
    padding = content and all(any(phrases_at(words.tokens, other, "words", "idle")) for other in content)
    if at and words.opens(at) and (padding or at == len(words) - 1):  # "What are my options?", "Is there one? Who?"
        return 0
    opens = not at or set(words.tokens[at].gap) & set(".?!:") or words.is_(at - 1, "and but me so")
    if opens or at == len(words) - 1:
        return UNKNOWN
    if words.is_(at, "which what") and at + 3 >= len(words) and words.tokens[at + 1].is_plural:
        return 1.5  # "were in which genres" asks, where "the films in which he acted" does not
    return float(table("skipping").get(words.at(at), 0))
