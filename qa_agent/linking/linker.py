"""Finds a question's things and values in the data."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from rapidfuzz import fuzz

from qa_agent.catalog import Catalog
from qa_agent.errors import UsageError
from qa_agent.graph import Graph
from qa_agent.linking import live, spelling
from qa_agent.linking.english import is_common, places
from qa_agent.linking.names import FEW_VALUES, Entry, Names
from qa_agent.linking.quantities import Quantity, quantities
from qa_agent.linking.spelling import EXACT, PART, WHOLE
from qa_agent.linking.tokens import Token, tidy, tokenize
from qa_agent.plan import Mention
from qa_agent.text import words

MAX_CHARACTERS = 1000
MAX_WORDS = 120
LONGEST_SPAN = 16
RIVALS = 9
CROWDED = 0.3  # the score of a part of a name that fits too many things to choose among
_FLOOR = 0.6
_REFERRING = re.compile(
    r"^(and|but|only|just|now|same|then|also|sort|order (by|them)|excluding|without|(what|how) about)\b"
    r"|\b(those|these|them|he|she|him|it|its|ones|they|which one|that one|is that|instead)\b"
)
Span = tuple[int, int]


@dataclass(frozen=True)
class Linked:
    """A question with every stored value, number and date that its words may stand for. Spans count tokens."""

    text: str
    tokens: list[Token]
    mentions: list[Mention]
    quantities: list[Quantity]

    def typed(self, span: Span) -> str:
        return self.text[self.tokens[span[0]].start : self.tokens[span[1] - 1].end]

    def spans(self, longest: int) -> Iterator[Span]:
        """Every run of words that cuts no code or number in two, such as 8.5 or AB-12."""
        tokens = self.tokens
        glued = [
            len(after.gap) == 1 and after.gap in "./:,_@-" and not (before.typed + after.typed).isalpha()
            for before, after in pairwise(tokens)
        ]
        # A dash can also join two years: 2010-2015.
        parted = {at for one in self.quantities for at in one.span if one.kind == "period"}
        cuts = [at for at in range(len(tokens) + 1) if at in (0, len(tokens)) or not glued[at - 1] or at in parted]
        return ((start, end) for start in cuts for end in cuts if 0 < end - start <= longest)

    @property
    def refers_back(self) -> bool:
        """Whether it opens as a follow-up does, or has a pronoun outside any name."""
        named = {
            at
            for one in self.mentions
            if one.score >= WHOLE and one.span[1] - one.span[0] > 1
            for at in range(*one.span)
        }
        said = " ".join("_" if at in named else token.word for at, token in enumerate(self.tokens))
        return bool(_REFERRING.search(said))

    def rivals(self, mention: Mention) -> list[Mention]:
        """The other values of the same property that the same words fit about as well."""
        place = mention.span, mention.owner, mention.properties
        return [
            other
            for other in self.mentions
            if (other.span, other.owner, other.properties) == place
            and other != mention
            and other.score > mention.score - 0.035
        ]


@dataclass(frozen=True)
class Linker:
    """`knows` says whether a word's root is part of the schema's vocabulary. `aliases` gives other words for values."""

    catalog: Catalog
    names: Names
    knows: Callable[[str], bool]
    aliases: dict[tuple[str, ...], list[tuple[str, str, str]]]

    def link(self, question: str, changed: Graph | None = None) -> Linked:
        """`changed` is the graph, if it has changed since the names were indexed."""
        text = tidy(question[: 2 * MAX_CHARACTERS])
        tokens = tokenize(text)
        if len(text) > MAX_CHARACTERS or len(question) > 2 * MAX_CHARACTERS or len(tokens) > MAX_WORDS:
            raise UsageError(f"A question may have {MAX_WORDS} words and {MAX_CHARACTERS:,} characters. Shorten it.")
        linked = Linked(text, tokens, [], quantities(text, tokens))
        found = [*self._indexed(linked), *self._aliased(linked)]
        if changed:
            found = live.recounted(changed, self.catalog, _best(found, linked))
            found += self._unindexed(linked, found, changed)
        return replace(linked, mentions=_best(found, linked))

    def nearest(self, text: str, labels: tuple[str, ...] = ()) -> list[str]:
        """The names most like some words that fit nothing."""
        entries = [entry for entry in self.names.holding(words(text), every=False) if self._visible(entry)]
        entries = [entry for entry in entries if entry.owner in labels] or entries
        scores = {
            entry.text: fuzz.ratio(words(text), words(entry.text)) / 4 + fuzz.ratio(text.lower(), entry.text.lower())
            for entry in entries
            if entry.text != text
        }
        return sorted((name for name in scores if scores[name] > 55), key=lambda name: (-scores[name], name))[:3]

    def _visible(self, entry: Entry) -> bool:
        owner = self.catalog.owners.get(entry.owner)
        return owner is not None and all(name in owner.properties for name, _ in entry.tests)

    def _indexed(self, linked: Linked) -> Iterator[Mention]:
        exhausted = -1  # the start from which no value holds all the words so far
        for span in linked.spans(LONGEST_SPAN):
            part = linked.tokens[slice(*span)]
            first, last = part[0], part[-1]
            typed = spelling.key([token.typed for token in part])
            bounded = not last.is_function and (not first.is_function or first.capital or first.word == "the")
            slips = bounded and len(part) < 6 and any(map(self._is_odd, part))
            found = self.names.exact(typed, slips * ((len(typed) >= 5) + (len(typed) >= 9)))
            if len(part) < 4 and last.root != last.typed:
                found += self.names.exact(spelling.key([token.root for token in part]))
                found += self.names.exact(typed.removesuffix("s"))
            if not first.is_function and not last.is_function and span[0] != exhausted:
                holding = self.names.holding([token.typed for token in part if not token.is_function])
                exhausted = exhausted if holding else span[0]
                found += holding
            yield from self._scored(linked, span, found)

    def _is_odd(self, token: Token) -> bool:
        """Whether a word stands out as part of a name."""
        return token.capital or token.quoted or not (is_common(token.word) or self.knows(token.root))

    def _scored(self, linked: Linked, span: Span, entries: list[Entry]) -> Iterator[Mention]:
        part = linked.tokens[slice(*span)]
        signs = re.match(r"[+#*]*", linked.text[part[-1].end :])
        text, typed = linked.typed(span) + (signs[0] if signs else ""), [token.typed for token in part]
        for entry in filter(self._visible, dict.fromkeys(entries)):
            score = spelling.fit(text, typed, entry.text)
            if score >= _FLOOR and self._is_credible(linked, span, entry, score):
                yield Mention(text, entry.owner, entry.tests, entry.count, score, span, entry.ids)

    def _is_credible(self, linked: Linked, span: Span, entry: Entry, score: float) -> bool:
        """Ordinary words fit some name or other by chance, so the less they stand out, the closer they must fit."""
        part = linked.tokens[slice(*span)]
        odd = any(map(self._is_odd, part))
        if not odd and part[-1].is_function:
            return len(part) > 1 and score >= 0.99
        if score >= WHOLE:
            return True
        if not odd:
            few = self.catalog.owners[entry.owner].properties[entry.tests[0][0]].distinct <= FEW_VALUES
            spelt = {token.typed for token in part} <= set(words(entry.text))
            if all(self.knows(token.root) or token.is_function for token in part):
                return False
            return (spelt and few) if len(part) == 1 else (spelt or score > PART)
        if score <= PART and all(token.typed.isdigit() for token in part):
            return False
        # One word of a run of capitals is not a name: John Smyth is not whoever else is called John.
        beside = linked.tokens[span[0] - 1 : span[0]] * (part[0].gap == " ")
        beside += [token for token in linked.tokens[span[1] : span[1] + 1] if token.gap == " "]
        cut = any(token.capital and not self.knows(token.root) for token in beside)
        return not cut or (score > PART and len(part) > 1)

    def _aliased(self, linked: Linked) -> Iterator[Mention]:
        """A country by another of its names, and a value by a word from the vocabulary."""
        for span in linked.spans(5):
            part = linked.tokens[slice(*span)]
            if len(part) == 1 and part[0].is_function and not part[0].capital:
                continue
            found = []
            for name in places().get(" ".join(token.typed for token in part), []):
                for entry in self._spelt(name):
                    few = self.catalog.owners[entry.owner].properties[entry.tests[0][0]].distinct <= FEW_VALUES
                    found += [(entry, 0.94)] * few
            for owner, name, value in self.aliases.get(tuple(token.root for token in part), []):
                for entry in self._spelt(value):
                    same = entry.text.casefold() == value.strip().casefold() and entry.tests[0][0] == name
                    found += [(entry, 0.96)] * (same and self.catalog.overlap(owner, entry.owner))
            for entry, score in found:
                yield Mention(linked.typed(span), entry.owner, entry.tests, entry.count, score, span, entry.ids)

    def _spelt(self, value: str) -> list[Entry]:
        entries = filter(self._visible, self.names.exact(spelling.key(words(value))))
        return [entry for entry in entries if words(entry.text) == words(value)]

    def _unindexed(self, linked: Linked, found: list[Mention], graph: Graph) -> list[Mention]:
        placed = {at for one in found if one.score == EXACT for at in range(*one.span)}
        content = {
            at
            for at, token in enumerate(linked.tokens)
            if not token.is_function and (token.capital or not self.knows(token.root))
        }
        if content <= placed:
            return []
        known = {(one.owner, name, value) for one in found for name, values in one.tests for value in values}
        entries = [
            entry
            for entry in live.containing(graph, self.catalog, [linked.typed((at, at + 1)).lower() for at in content])
            if any((entry.owner, name, values[0]) not in known for name, values in entry.tests)
        ]
        spans = (span for span in linked.spans(8) if content.intersection(range(*span)))
        return [one for span in spans for one in self._scored(linked, span, entries)]


def _best(mentions: list[Mention], linked: Linked) -> list[Mention]:
    """For each span and property, the best fits. A whole name shuts out its parts and its near misses."""
    best = {(one.span, one.owner, one.tests): one for one in sorted(mentions, key=lambda one: one.score)}
    whole = [one for one in best.values() if one.score >= WHOLE]
    groups = defaultdict(list)
    for one in best.values():
        if not any(_shuts_out(other, one, linked) for other in whole):
            groups[one.span, one.owner, one.properties].append(one)
    kept = []
    for group in groups.values():
        group.sort(key=lambda one: (-one.score, one.shown))
        top = group[0].score
        floor = top - (0.001 if top >= 0.97 else 0.03 if top >= WHOLE else 0.12)
        group = [one for one in group if one.score >= floor]
        kept += group if len(group) <= RIVALS or top >= WHOLE else [replace(one, score=CROWDED) for one in group[:5]]
    return sorted(kept, key=lambda one: (one.span, -one.score, one.owner, one.properties, one.shown))


def _shuts_out(whole: Mention, other: Mention, linked: Linked) -> bool:
    if whole.span == other.span:
        return whole.score >= 0.97 and PART < other.score < WHOLE
    if not (whole.span[0] <= other.span[0] and other.span[1] <= whole.span[1]):
        return False
    rest = linked.tokens[whole.span[0] : other.span[0]] + linked.tokens[other.span[1] : whole.span[1]]
    rest = [token for token in rest if not token.is_function]
    marked = len(whole.tests) > 1 or all(token.capital or token.quoted or not token.start for token in rest)
    return other.score < WHOLE or (whole.score >= 0.97 and bool(rest) and marked and whole.text[0].isupper())
