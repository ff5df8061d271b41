"""Step 1: tags every span of a question with all its meanings."""

from collections.abc import Iterator

from qa_agent.bank import Knowledge
from qa_agent.bank.senses import Sense
from qa_agent.catalog import Hop
from qa_agent.catalog.hops import reverse
from qa_agent.linking import Linked
from qa_agent.linking.english import is_inflected
from qa_agent.planners.local.amounts import amount_tags
from qa_agent.planners.local.grammar import degree_of, phrases_at, table, word_set
from qa_agent.planners.local.tags import LESS, LIKE, MORE, SAME, Tag, op, skip
from qa_agent.planners.local.values import value_tags

UNKNOWN = 3.0
LOOSE = 0.9
SENSES_KEPT = 14
_ASKERS = ("who", "whom", "where", "when", "which", "what", "whose")


def tag(linked: Linked, knowledge: Knowledge) -> list[Tag]:
    tagger = _Tagger(linked, knowledge)
    words = list(tagger.schema_words())
    tags = [*words, *tagger.degrees(), *tagger.compounds(words), *value_tags(linked, knowledge, words)]
    tags += amount_tags(linked, knowledge, tags)
    near = tagger.labels_near(tags)
    tags += [*tagger.operators(), *tagger.askers(near), *tagger.likeness(near), *tagger.skips()]
    spans: dict[tuple[int, int], dict[Sense, float]] = {}
    for one in tags:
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


class _Tagger:
    def __init__(self, linked: Linked, knowledge: Knowledge) -> None:
        self.tokens, self.lexicon, self.catalog = linked.tokens, knowledge.lexicon, knowledge.catalog
        self.words = [token.word for token in self.tokens]
        self.roots = [token.root for token in self.tokens]

    def schema_words(self) -> Iterator[Tag]:
        for start in range(len(self.tokens)):
            for end in range(start + 1, min(start + self.lexicon.longest, len(self.tokens)) + 1):
                for sense in self.lexicon.senses(tuple(self.roots[start:end])):
                    if self.words[start] in _ASKERS and end == start + 1:
                        sense = sense._replace(about=self.words[start], cost=sense.cost + 0.1)
                    yield Tag(start, end, sense._replace(cost=sense.cost + self._misfit(start, end, sense)))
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
            nounish = before in ("a", "an", "the", "each", "many", "any", "all", "our", "their", "per", "of", "every")
            return 0.8 * (nounish and not first.word.endswith(("ed", "ing")) and not is_inflected(first.word))
        past = last.word.endswith("ed") and last.root != last.word
        return 0.8 * (past and sense.kind in ("label", "role", "event")) + 0.1 * (past and sense.kind == "property")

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
            if sense.kind == "verb" and not (len(path) == 1 and self.catalog.overlap(path[0].source, path[0].target)):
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
                yield Tag(start, end, op(name, 0.1 * (end - start == 1), " ".join(self.words[start:end])))
            if word == "who" and self.words[start + 1 : start + 2] in (["is"], ["are"], ["was"], ["s"]):
                yield Tag(start, start + 1, op("which", 0.3, word))
            for part, (noun, adjectives) in table("parts").items():
                if word.removesuffix("s") == noun or word in adjectives.split():
                    yield Tag(start, start + 1, op("part", 0.4, (part, word in adjectives.split())))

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
                if kind in ("who", "what"):
                    yield Tag(start, end, Sense("asker", label.name, name=kind, cost=cost + 0.2 * (kind == "what")))
                else:
                    negative = word in ("no", "nobody")
                    yield Tag(
                        start, end, Sense("label", label.name, cost=cost + 0.2, about="nobody" if negative else "any")
                    )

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
                if name in ("idle", "loose") and not (token.capital and end == start + 1) and not token.quoted:
                    meant = any(sense.cost < 0.5 for sense in self.lexicon.senses(tuple(self.roots[start:end])))
                    opens = all(word in ("please", "can", "could", "you", "would") for word in self.words[:start])
                    cost = 0 if opens and name == "idle" else (0.15 if name == "idle" else LOOSE / 2) + LOOSE * meant
                    yield Tag(start, end, skip(cost, name))

    def _passed_over(self, at: int) -> Sense:
        token = self.tokens[at]
        relative = at and at + 1 < len(self.tokens) and not set(token.gap) & set(".?!:")
        if token.word in word_set("selves") | {"either", "both"}:
            return skip(0)
        if (
            not token.is_function
            or token.word in word_set("weighty")
            or (token.word in (*_ASKERS, "how") and not relative)
        ):
            return skip(UNKNOWN, "unknown")
        if token.capital and len(token.word) > 1 and token.word not in ("the", *_ASKERS):
            return skip(0.8)
        return skip({"what": 0.5, "how": 1.5, "per": 1.5, "each": 0.4, "when": 0.8, "only": 0.3}.get(token.word, 0))
