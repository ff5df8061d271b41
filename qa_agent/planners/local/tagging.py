"""Step 1: tags every span of a question with all its meanings."""

from collections.abc import Iterator

from qa_agent.bank import Knowledge
from qa_agent.bank.senses import Sense
from qa_agent.catalog import Catalog, Hop
from qa_agent.catalog.hops import reverse
from qa_agent.linking import Linked
from qa_agent.linking.spelling import WHOLE
from qa_agent.plan import Mention
from qa_agent.planners.local.amounts import amount_tags
from qa_agent.planners.local.grammar import degree_of, phrases_at, table, word_set
from qa_agent.planners.local.tags import LESS, LIKE, MORE, SAME, Tag, op, skip
from qa_agent.planners.local.values import value_tags

UNKNOWN = 3.0
SENSES_KEPT = 14
_PASSABLE = {"opening": 0, "idle": 0.15, "loose": 0.45}
_SKIPPING = {
    "what": 0.5,
    "how": 1.5,
    "per": 1.5,
    "each": 0.7,
    "when": 0.8,
    "only": 0.3,
    "out": 0.8,
    "off": 0.8,
    "down": 0.5,
}
_BEFORE_NOUNS = {
    "a",
    "an",
    "the",
    "each",
    "every",
    "many",
    "any",
    "all",
    "some",
    "most",
    "our",
    "their",
    "his",
    "her",
    "its",
}
_BEFORE_NOUNS |= {
    "s",
    "per",
    "of",
    "by",
    "for",
    "with",
    "in",
    "on",
    "from",
    "which",
    "other",
    "different",
    "total",
    "average",
}
_BEFORE_VERBS = {"who", "we", "they", "he", "she", "never", "ever", "not", "also", "nobody"}
_ASKERS = ("who", "whom", "where", "when", "which", "what", "whose")


def tag(linked: Linked, knowledge: Knowledge, earlier: list[Sense]) -> list[Tag]:
    """`earlier` holds what a follow-up could refer to."""
    tagger = _Tagger(linked, knowledge)
    words = list(tagger.schema_words())
    tags = [*words, *tagger.degrees(), *tagger.compounds(words), *value_tags(linked, knowledge, words)]
    context = [Tag(0, 0, sense) for sense in earlier]
    tags += amount_tags(linked, knowledge, tags + context)
    near = tagger.labels_near(tags + context)
    tags += [*tagger.operators(), *tagger.askers(near), *tagger.likeness(near), *tagger.skips()]
    spans: dict[tuple[int, int], dict[Sense, float]] = {}
    tags = [one for one in tags if len(one.sense.path) < 2 or _is_met(one, tags + context, knowledge.catalog)]
    tags = [one for one in tags if one.sense.form != "than"]
    wholes = {one.span: _firmness(one, linked) for one in sorted(linked.mentions, key=lambda one: one.score)}
    for one in tags:
        # The words of a name that was found whole hardly mean anything on their own.
        around = (
            cost
            for (start, end), cost in wholes.items()
            if start <= one.start and one.end <= end and end - start > one.end - one.start
        )
        function = one.sense.kind == "skip" and not one.sense.cost
        one = one._replace(sense=one.sense._replace(cost=one.sense.cost + max(around, default=0) * (not function)))
        senses = spans.setdefault((one.start, one.end), {})
        key = one.sense._replace(cost=0)
        senses[key] = min(senses.get(key, 99), one.sense.cost)
    kept = []
    for span, senses in spans.items():
        ranked = sorted(senses, key=lambda one: (bool(one.labels), senses[one] + (not set(one.labels) & near)))
        kept += [
            Tag(*span, one._replace(cost=senses[one]))
            for one in ranked[: SENSES_KEPT + sum(not one.labels for one in ranked)]
        ]
    return kept


def _is_met(path: Tag, tags: list[Tag], catalog: Catalog) -> bool:
    """Whether other words could stand for both ends of a long path. Its own noun stands for one."""
    ends = {at for at in (0, len(path.sense.path)) if at != path.sense.head}
    apart = (one for one in tags if (one.end <= path.start or path.end <= one.start) and one.sense.cost < 1.5)
    said = {label for one in apart if one.sense.kind != "verb" for label in one.sense.labels}
    labels = (path.sense.labels[at] for at in ends)
    return all(catalog.labels[label].person or any(catalog.overlap(label, other) for other in said) for label in labels)


def _firmness(mention: Mention, linked: Linked) -> float:
    content = [token for token in linked.tokens[slice(*mention.span)] if not token.is_function]
    if mention.score < WHOLE or len(content) < 2:
        return 0
    return 0.9 if all(token.capital or token.quoted or token.word.isdigit() for token in content) else 0.25


class _Tagger:
    def __init__(self, linked: Linked, knowledge: Knowledge) -> None:
        self.tokens, self.lexicon, self.catalog = linked.tokens, knowledge.lexicon, knowledge.catalog
        self.words = [token.word for token in self.tokens]
        self.roots = [token.root for token in self.tokens]

    def schema_words(self) -> Iterator[Tag]:
        for start in range(len(self.tokens)):
            for end in range(start + 1, min(start + self.lexicon.longest, len(self.tokens)) + 1):
                senses = self.lexicon.senses(tuple(self.roots[start:end]))
                labelled = any(sense.kind == "label" and sense.cost < 0.1 for sense in senses)
                for sense in senses:
                    if self.words[start] in _ASKERS and end == start + 1:
                        sense = sense._replace(about=self.words[start], cost=sense.cost + 0.1)
                    absent = bool(sense.needs) and sense.needs not in self.roots
                    cost = (
                        sense.cost
                        + self._misfit(start, end, sense)
                        + (2 if sense.needs in ("be", "with") else 0.6) * absent
                    )
                    # A longer phrase beats its parts, and a label beats a property that goes by the same word.
                    cost -= 0.2 * max(sum(not token.is_function for token in self.tokens[start:end]) - 1, 0)
                    cost += 0.5 * (sense.kind == "property" and sense.form == "noun" and labelled)
                    cost += (sense.kind == "filter") * (
                        1.0 * labelled or 0.5 * any(other.kind == "verb" for other in senses)
                    )
                    yield Tag(start, end, sense._replace(cost=cost, needs=""))
            # Articles and the like may interrupt a phrase: "wrote the script for".
            for end in range(start + 3, min(start + 6, len(self.tokens)) + 1):
                kept = [
                    t.root
                    for t in self.tokens[start:end]
                    if t.word not in ("a", "an", "the", "also", "ever", "their", "his", "her")
                ]
                if (
                    len(kept) < end - start
                    and kept[:1] == self.roots[start : start + 1]
                    and kept[-1:] == self.roots[end - 1 : end]
                ):
                    yield from (Tag(start, end, sense) for sense in self.lexicon.senses(tuple(kept)))

    def _misfit(self, start: int, end: int, sense: Sense) -> float:
        """What it costs to read a word as a part of speech that its form or place speaks against."""
        first, last = self.tokens[start], self.tokens[end - 1]
        before = self.words[start - 1] if start else ""
        if all(token.is_function for token in self.tokens[start:end]) and first.word not in _ASKERS:
            return 0.25
        if sense.form == "verb":
            nounish = before in _BEFORE_NOUNS or before.isdigit() or before.endswith("est") or self._opens(start)
            nounish = nounish and not first.is_past and not first.word.endswith("ing") and not first.is_function
            # The second word of a known compound, such as "phone calls", is no verb.
            nounish = nounish or any(
                other.form == "noun"
                for other in self.lexicon.senses(tuple(self.roots[max(start - 1, 0) : end]))
                if start
            )
            rival = any(other.form == "noun" for other in self.lexicon.senses(tuple(self.roots[start:end])))
            return nounish * (1.2 if rival else 0.4)
        if sense.kind == "filter" or sense.form != "noun":
            return 0.7 * (
                sense.form != "noun" and not any(word.isdigit() for word in self.words[max(start - 2, 0) : start])
            )
        return 0.8 * (last.is_past and sense.kind != "property") + 0.1 * last.is_past + 0.6 * (before in _BEFORE_VERBS)

    def degrees(self) -> Iterator[Tag]:
        """longest, most expensive, how long, longer than."""
        for at, word in enumerate(self.words):
            forms = [(at, base, degree, False) for base, degree in degree_of(word)]
            if at and (
                degree := {"most": "est", "least": "est", "more": "er", "less": "er", "how": "how"}.get(
                    self.words[at - 1], ""
                )
            ):
                forms.append((at - 1, self.roots[at], degree, self.words[at - 1] in ("least", "less")))
            if word in ("recently", "highly") and at and self.words[at - 1] == "most":
                forms.append((at - 1, word.removesuffix("ly"), "est", False))
            for start, base, degree, opposite in forms:
                phrases = [(base, *self.roots[at + 1 : end]) for end in range(at + 1, min(at + 3, len(self.words)) + 1)]
                for phrase, sense in ((one, sense) for one in phrases for sense in self.lexicon.senses(one)):
                    if sense.form in ("more", "less"):
                        yield from self._degree(
                            Tag(start, at + len(phrase), sense), degree, (sense.form == "more") != opposite
                        )

    def _degree(self, one: Tag, degree: str, high: bool) -> Iterator[Tag]:
        sense = one.sense
        if degree == "est":
            yield one._replace(sense=sense._replace(kind="super", form="noun", about=high))
            if self.words[one.end : one.end + 1] == ["first"]:
                yield Tag(one.start, one.end + 1, sense._replace(kind="super", form="sort", about=high))
        elif sense.kind == "property" and degree == "how":
            yield one._replace(sense=sense._replace(form="noun", about="how"))
        elif sense.kind == "property" and self.words[one.end : one.end + 1] == ["than"]:
            yield Tag(one.start, one.end + 1, sense._replace(form="than", about=">" if high else "<"))
            if sense.head is not None:
                hop = Hop(sense.label, MORE if high else LESS, (sense.name,), sense.label)
                yield Tag(
                    one.start, one.end + 1, Sense("verb", path=(hop,), head=None, form="verb", cost=sense.cost + 0.2)
                )

    def compounds(self, words: list[Tag]) -> Iterator[Tag]:
        """Out-and-back paths (acted with, co-author, same director), and "wrote or directed"."""
        for one in words:
            sense, path = one.sense, one.sense.path
            if sense.kind == "verb" and not self.catalog.overlap(path[0].source, path[-1].target):
                mirrored = sense._replace(path=path + reverse(path), cost=sense.cost + 0.2)
                yield from (
                    Tag(one.start, end, mirrored) for end, _ in phrases_at(self.tokens, one.end, "words", "with")
                )
                if self.words[one.start - 1 : one.start] == ["co"]:
                    yield Tag(one.start - 1, one.end, mirrored)
                    yield Tag(one.start - 1, one.end + (self.words[one.end : one.end + 1] == ["with"]), mirrored)
            if (
                sense.kind == "role"
                and self.words[one.start - 1 : one.start] in (["co"], ["fellow"])
                and sense.head in (0, len(path))
            ):
                out = path if sense.head == 0 else reverse(path)
                yield Tag(one.start - 1, one.end, sense._replace(path=out + reverse(out), head=0))
            for start in range(max(one.start - 4, 0), one.start):
                if any(end == one.start for end, _ in phrases_at(self.tokens, start, "words", "same")) or self.words[
                    start : one.start
                ] in (["share", "a"], ["shares", "a"], ["share", "an"]):
                    yield from (Tag(start, one.end, shared) for shared in self._shared(sense))
            if (
                sense.kind == "property"
                and sense.head is not None
                and self.catalog.owners[sense.owner].properties[sense.name].kind == "year"
            ):
                # "born in the same year"
                for end in range(one.end + 2, one.end + 5):
                    if self.words[end - 2 : end] == ["same", "year"] and all(
                        token.is_function for token in self.tokens[one.end : end - 2]
                    ):
                        yield from (Tag(one.start, end, shared) for shared in self._shared(sense._replace(form="noun")))
            for other in words:
                between = self.words[one.end : other.start]
                if (
                    between in (["or"], ["or", "have"])
                    and sense.kind == other.sense.kind in ("verb", "role")
                    and len(path) == len(other.sense.path) == 1
                ):
                    first, second = path[0], other.sense.path[0]
                    ends = all(self.catalog.overlap(first[at], second[at]) for at in (0, 3))  # type: ignore[arg-type]
                    if (
                        ends
                        and first.way == second.way
                        and first.types != second.types
                        and sense.head == other.sense.head
                    ):
                        source, target = (self._widest(first[at], second[at]) for at in (0, 3))  # type: ignore[arg-type]
                        hop = Hop(source, first.way, first.types + second.types, target)
                        yield Tag(one.start, other.end, sense._replace(path=(hop,), cost=sense.cost + other.sense.cost))

    def _widest(self, one: str, other: str) -> str:
        shared = {one, *self.catalog.labels[one].within} & {other, *self.catalog.labels[other].within}
        return min(shared, key=lambda name: self.catalog.labels[name].count, default=one)

    def _shared(self, sense: Sense) -> Iterator[Sense]:
        verb = Sense("verb", head=None, form="verb", cost=sense.cost, about="same")
        if sense.kind == "property" and sense.head is not None and sense.form == "noun":
            yield verb._replace(path=(Hop(sense.label, SAME, (sense.name,), sense.label),))
        elif sense.kind == "role" and sense.head in (0, len(sense.path)):
            out = reverse(sense.path) if sense.head == 0 else sense.path
            yield verb._replace(path=out + reverse(out))
        elif sense.kind == "label":
            hops = self.catalog.hops_from(sense.label)
            for hop in hops:
                rivals = sum(self.catalog.overlap(other.target, hop.target) for other in hops) > 1
                yield verb._replace(path=(hop.back(), hop), cost=sense.cost + 0.3 + 0.8 * rivals)

    def labels_near(self, tags: list[Tag]) -> set[str]:
        """The labels that a bare "what" could stand for: those named, and their neighbours."""
        named = {label for one in tags for label in one.sense.labels if one.sense.cost < 1.5}
        return named | {hop.target for label in named for hop in self.catalog.hops_from(label)}

    def operators(self) -> Iterator[Tag]:
        for start, word in enumerate(self.words):
            for end, name in phrases_at(self.tokens, start, "operators"):
                cost = 0.1 * (end - start == 1) + self._unlikely(name, start, end)
                yield Tag(start, end, op(name, cost, " ".join(self.words[start:end])))
            if word == "who" and self._asks_for_text(start):
                yield Tag(start, start + 1, op("which", 0.3, word))
            if start and self.words[start - 1] == "in" and self.roots[start] in self.lexicon.unit_words:
                yield Tag(start, start + 1, op("unit", 0.1, self.roots[start]))
            for part, (noun, adjectives) in table("parts").items():
                if word.removesuffix("s") == noun or word in adjectives.split():
                    yield Tag(start, start + 1, op("part", 0.4, (part, word in adjectives.split())))

    def _asks_for_text(self, at: int) -> bool:
        """Whether "who" may want a property, such as a contact's name, and not a node."""
        senses = self.lexicon.touched(self.roots[at + 1 :])
        return any(
            one.kind == "property" and self.catalog.owners[one.owner].properties[one.name].kind == "text"
            for one in senses
        )

    def _unlikely(self, name: str, start: int, end: int) -> float:
        """Operators that their neighbours speak against, which would otherwise crowd the search."""
        before, after = self.words[start - 1] if start else "", [*self.words[end : end + 2], "", ""]
        if before == "at" and self.words[start] in ("least", "most"):
            return 2
        if name == "each" and self.words[start] == "by" and start and self.tokens[start - 1].is_past:
            return 2 if after[0] in ("the", "a", "who", "whom") or (after[0] and self.tokens[end].capital) else 0.3
        if name == "which" and self.words[start] == "what":
            nounless = after[0] in ("else", "do", "does", "did", "has", "have") or (
                after[0] in ("is", "was") and after[1] in ("on", "in")
            )
            return 0.6 * nounless
        return 0

    def askers(self, near: set[str]) -> Iterator[Tag]:
        labels = [self.catalog.labels[name] for name in sorted(near)]
        labels = [self.catalog.labels[label.within[0]] if label.within else label for label in labels]
        nobody = not any(label.person for label in self.catalog.labels.values())
        for start, word in enumerate(self.words):
            kinds = [(start + 1, "who" if word != "what" else word)] if word in ("who", "whom", "whose", "what") else []
            kinds += [
                (end, name) for end, name in phrases_at(self.tokens, start, "words") if name in ("anyone", "anything")
            ]
            for (end, kind), label in ((kind, label) for kind in kinds for label in dict.fromkeys(labels)):
                personal = kind in ("who", "anyone")
                cost = 0.1 if label.person == personal else 1.2 if not personal or nobody else 2.0
                cost += 0.5 * any(
                    label.properties[name].role == "category" and label.has_names for name in label.naming
                )
                if kind in ("who", "what"):
                    yield Tag(start, end, Sense("asker", label.name, name=kind, cost=cost + self._bare_what(start)))
                else:
                    cost += 1.2 * (word == "those" and self.words[start + 1 : start + 2] not in (["who"], ["that"]))
                    negative = word in ("no", "nobody")
                    yield Tag(
                        start, end, Sense("label", label.name, cost=cost + 0.2, about="nobody" if negative else "any")
                    )

    def _bare_what(self, at: int) -> float:
        """ "What" stands for a thing only if no noun follows it."""
        if self.words[at] != "what":
            return 0
        after = self.tokens[at + 1 : at + 2]
        verb = any(sense.form == "verb" for token in after for sense in self.lexicon.senses((token.root,)))
        return 0.2 if verb or all(token.is_function or token.word == "else" for token in after) else 1.7

    def likeness(self, near: set[str]) -> Iterator[Tag]:
        for start in range(1, len(self.words)):
            for (end, _), label in (
                (found, label) for found in phrases_at(self.tokens, start, "words", "similar") for label in sorted(near)
            ):
                yield Tag(
                    start, end, Sense("verb", path=(Hop(label, LIKE, (), label),), head=None, form="verb", cost=0.4)
                )

    def skips(self) -> Iterator[Tag]:
        for start, token in enumerate(self.tokens):
            yield Tag(start, start + 1, self._passed_over(start))
            for end in range(start + 1, min(start + 4, len(self.tokens)) + 1):
                if tuple(self.roots[start:end]) in self.lexicon.ignored:
                    yield Tag(start, end, skip(0.5))
            for end, name in phrases_at(self.tokens, start, "words"):
                if name in _PASSABLE and not token.quoted and not (token.capital and end == start + 1):
                    meant = any(sense.cost < 0.5 for sense in self.lexicon.senses(tuple(self.roots[start:end])))
                    if name != "opening":
                        yield Tag(start, end, skip(_PASSABLE[name] + (0.55 if name == "loose" else 0.9) * meant, name))
                    elif self._opens(start) or self.words[start - 1] in (
                        "you",
                        "please",
                        "to",
                        "and",
                        "just",
                        "me",
                        "i",
                    ):
                        yield Tag(start, end, skip(0, name))

    def _opens(self, at: int) -> bool:
        return at == 0 or bool(set(self.tokens[at].gap) & set(".?!:,;"))

    def _passed_over(self, at: int) -> Sense:
        token = self.tokens[at]
        relative = at and at + 1 < len(self.tokens) and not set(token.gap) & set(".?!:")
        relative = relative and self.words[at - 1] not in ("and", "but", "me", "so")
        echoes = at == len(self.tokens) - 1 and "?" in token.gap and token.word in _ASKERS  # "Is there one? Who?"
        rest = next((end for end in range(at + 1, len(self.tokens)) if self._opens(end)), len(self.tokens))
        content = [other for other in range(at + 1, rest) if not self.tokens[other].is_function]
        # "What are my options?"
        padding = content and all(any(phrases_at(self.tokens, other, "words", "idle")) for other in content)
        if (
            echoes
            or (at and self._opens(at) and token.word in _ASKERS and padding)
            or token.word in word_set("selves") | {"either", "both"}
        ):
            return skip(0)
        if token.word == "between" and not any(other.typed[0].isdigit() for other in self.tokens[at + 1 : at + 3]):
            return skip(0.3)
        following = self.tokens[at + 1 : at + 2]
        if token.word == "over" and following and following[0].word in ("the", "all"):
            return skip(0.6)
        if (
            token.word == "like"
            and self.words[0] == "what"
            and all(other.word in ("on", "in", "at") for other in following)
        ):
            return skip(0.3)  # "What is the climate like?"
        if token.word == "been" and at == len(self.tokens) - 1:
            return skip(1.5)  # the main verb of "where has she been"
        if token.word == "same" and any(
            one.kind == "label" for one in self.lexicon.senses(tuple(self.roots[at + 1 : at + 2]))
        ):
            return skip(0.9)
        if (
            not token.is_function
            or token.word in word_set("weighty")
            or (token.word in (*_ASKERS, "how") and not relative)
        ):
            return skip(UNKNOWN, "unknown")
        if (
            token.word in ("which", "what")
            and self.words[at - 1] in _BEFORE_NOUNS | {"to", "under", "at"}
            and at + 3 >= len(self.tokens)
        ):
            return skip(1.5)  # "were in which genres" asks, where "the films in which he acted" does not
        if token.capital and len(token.word) > 1 and token.word not in ("the", *_ASKERS):
            return skip(0.8)
        return skip(_SKIPPING.get(token.word, 0))
