"""Finds a question's things and values in the data."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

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
            found = live.recounted(changed, self.catalog, _best(found))
            found += self._unindexed(linked, found, changed)
        return replace(linked, mentions=_best(found))

    def nearest(self, text: str, labels: tuple[str, ...] = ()) -> list[str]:
        """The names most like some words that fit nothing."""
        entries = [entry for entry in self.names.holding(words(text), every=False) if self._visible(entry)]
        entries = [entry for entry in entries if entry.owner in labels] or entries
        scores = {
            entry.text: fuzz.ratio(words(text), words(entry.text)) / 4 + fuzz.ratio(text.lower(), entry.text.lower())
            for entry in entries
        }
        return sorted((name for name in scores if scores[name] > 55), key=lambda name: (-scores[name], name))[:3]

    def _visible(self, entry: Entry) -> bool:
        owner = self.catalog.owners.get(entry.owner)
        return owner is not None and all(name in owner.properties for name, _ in entry.tests)

    def _indexed(self, linked: Linked) -> Iterator[Mention]:
        tokens = linked.tokens
        for start in range(len(tokens)):
            entries: list[Entry] | None = None
            for end in range(start + 1, min(start + LONGEST_SPAN, len(tokens)) + 1):
                part = tokens[start:end]
                odd = any(map(self._is_odd, part))
                edges = not part[0].is_function and not part[-1].is_function
                opens = not part[0].is_function or part[0].capital or part[0].word == "the"
                typed = spelling.key([token.typed for token in part])
                typos = (odd and len(part) < 6 and not part[-1].is_function and opens) * (
                    (len(typed) >= 5) + (len(typed) >= 9)
                )
                found = self.names.exact(typed, typos)
                if len(part) < 4 and part[-1].root != part[-1].typed:
                    found += self.names.exact(spelling.key([token.root for token in part]))
                    found += self.names.exact(typed.removesuffix("s"))
                if edges and entries != []:
                    entries = self.names.holding([token.typed for token in part if not token.is_function])
                    found += entries
                yield from self._scored(linked, (start, end), found)

    def _is_odd(self, token: Token) -> bool:
        """Whether a word stands out as part of a name."""
        return token.capital or token.quoted or not (is_common(token.word) or self.knows(token.root))

    def _scored(self, linked: Linked, span: Span, entries: list[Entry]) -> Iterator[Mention]:
        part = linked.tokens[span[0] : span[1]]
        odd = any(map(self._is_odd, part))
        if not entries or not (odd or any(not token.is_function for token in part) or len(part) > 1):
            return
        text, typed = linked.typed(span), [token.typed for token in part]
        signs = re.match(r"[+#*]*", linked.text[part[-1].end :])
        text += signs[0] if signs else ""
        # One word of a run of capitals is not a name: John Smyth is not whoever else is called John.
        before, after = linked.tokens[span[0] - 1 : span[0]], linked.tokens[span[1] : span[1] + 1]
        cut = any(t.capital and t.gap == " " and not self.knows(t.root) for t in after)
        cut = cut or (part[0].gap == " " and any(t.capital and not self.knows(t.root) for t in before))
        plain = all(self.knows(token.root) or token.is_function for token in part) and not odd
        for entry in filter(self._visible, dict.fromkeys(entries)):
            score = spelling.fit(text, typed, entry.text)
            held = self.catalog.owners[entry.owner].properties[entry.tests[0][0]]
            if score < WHOLE:
                spelt = set(typed) <= set(words(entry.text))
                ordinary = (
                    not odd
                    and not (spelt and (len(part) > 1 or held.distinct <= FEW_VALUES))
                    and (len(part) == 1 or score <= PART)
                )
                digits = score <= PART and not any(map(str.isalpha, text))
                if (
                    ordinary
                    or plain
                    or digits
                    or (not odd and part[-1].is_function)
                    or (cut and (score <= PART or len(part) == 1))
                ):
                    continue
            if score >= _FLOOR and (odd or score >= 0.99 or not part[-1].is_function):
                yield Mention(text, entry.owner, entry.tests, entry.count, score, span, entry.ids)

    def _aliased(self, linked: Linked) -> Iterator[Mention]:
        tokens = linked.tokens
        for start, end in ((start, end) for start in range(len(tokens)) for end in range(start + 1, start + 6)):
            part = tokens[start:end]
            if end > len(tokens) or (len(part) == 1 and part[0].is_function and not part[0].capital):
                continue
            wanted = [(None, None, name) for name in places().get(" ".join(token.typed for token in part), [])]
            for owner, name, value in [*wanted, *self.aliases.get(tuple(token.root for token in part), [])]:
                for entry in filter(self._visible, self.names.exact(spelling.key(words(value)))):
                    if owner is None:
                        fits = self.catalog.owners[entry.owner].properties[entry.tests[0][0]].distinct <= FEW_VALUES
                        fits = fits and words(entry.text) == words(value)
                    else:
                        fits = self.catalog.overlap(owner, entry.owner) and entry.tests[0][0] == name
                        fits = fits and entry.text.casefold() == value.strip().casefold()
                    if fits:
                        text = linked.typed((start, end))
                        yield Mention(
                            text,
                            entry.owner,
                            entry.tests,
                            entry.count,
                            0.96 if owner else 0.94,
                            (start, end),
                            entry.ids,
                        )

    def _unindexed(self, linked: Linked, found: list[Mention], graph: Graph) -> list[Mention]:
        tokens = linked.tokens
        placed = {at for one in found if one.score == EXACT for at in range(*one.span)}
        content = [
            at
            for at, token in enumerate(tokens)
            if not token.is_function and (token.capital or not self.knows(token.root))
        ]
        if set(content) <= placed:
            return []
        entries = list(live.containing(graph, self.catalog, [linked.typed((at, at + 1)).lower() for at in content]))
        spans = [
            (start, end) for start in range(len(tokens)) for end in range(start + 1, min(start + 8, len(tokens)) + 1)
        ]
        known = {(one.owner, name, value) for one in found for name, values in one.tests for value in values}
        entries = [
            entry
            for entry in entries
            if any((entry.owner, name, values[0]) not in known for name, values in entry.tests)
        ]
        return [
            one for span in spans if set(range(*span)) & set(content) for one in self._scored(linked, span, entries)
        ]


def _best(mentions: list[Mention]) -> list[Mention]:
    """For each span and property, the best fits. A whole name shuts out its parts and its near misses."""
    best: dict[tuple[object, ...], Mention] = {}
    for one in sorted(mentions, key=lambda one: one.score):
        best[one.span, one.owner, one.tests] = one
    whole = [one for one in best.values() if one.score > PART]
    groups = defaultdict(list)
    for one in best.values():
        wider = (o for o in whole if o.span != one.span and o.span[0] <= one.span[0] and one.span[1] <= o.span[1])
        shut = one.score < WHOLE and any(o.score >= WHOLE for o in wider)
        shut = shut or (PART < one.score < WHOLE and any(o.span == one.span and o.score >= 0.97 for o in whole))
        if not shut:
            groups[one.span, one.owner, one.properties].append(one)
    kept = []
    for group in groups.values():
        group.sort(key=lambda one: (-one.score, one.shown))
        top = group[0].score
        floor = top - (0.001 if top >= 0.97 else 0.03 if top >= WHOLE else 0.12)
        group = [one for one in group if one.score >= floor]
        kept += group if len(group) <= RIVALS or top >= WHOLE else [replace(one, score=CROWDED) for one in group[:5]]
    return sorted(kept, key=lambda one: (one.span, -one.score, one.owner, one.properties, one.shown))
