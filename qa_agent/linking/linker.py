"""Finds a question's things and values in the data."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise

from rapidfuzz import fuzz

from qa_agent.catalog import Catalog, Edge
from qa_agent.catalog.schema_words import listed
from qa_agent.errors import UsageError
from qa_agent.graph import Graph
from qa_agent.linking import live, spelling
from qa_agent.linking.english import is_common, places
from qa_agent.linking.names import FEW_VALUES, Entry, Names
from qa_agent.linking.quantities import Quantity, quantities
from qa_agent.linking.spelling import PART, RESPELT, SAME_WORDS, WHOLE
from qa_agent.linking.tokens import Token, tidy, tokenize
from qa_agent.plan import Mention
from qa_agent.text import fold, words

MAX_CHARACTERS = 1000
MAX_WORDS = 120
LONGEST_SPAN = 16
LONGEST_ALIAS = 5
RIVALS = 9
CROWDED = 0.3  # the score of a part of a name that fits too many things to choose among
PLACE_ALIAS = 0.94  # the score of a country by another of its names
VOCABULARY_ALIAS = 0.96
_LOWEST_SCORE = 0.6
# A run of letters and digits that holds Chinese or Japanese, which are written without spaces.
_UNSPACED = re.compile(r"\b[^\W_]*?[\u3040-\u30ff\u3400-\u9fff][^\W_]*")
_LONGEST_UNSPACED_NAME = 24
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
    own_edges: tuple[Edge, ...] = ()  # On a wide graph, those that the named nodes have.

    def typed(self, span: Span) -> str:
        return self.text[self.tokens[span[0]].start : self.tokens[span[1] - 1].end]

    def spans(self, longest: int) -> Iterator[Span]:
        """Every run of words that cuts no code or number in two, such as 8.5 or AB-12."""
        glued = {at for at, pair in enumerate(pairwise(self.tokens), 1) if _are_one_code(*pair)}
        # A dash can also join two years: 2010-2015.
        glued -= {at for quantity in self.quantities if quantity.kind == "period" for at in quantity.span}
        cuts = [at for at in range(len(self.tokens) + 1) if at not in glued]
        return ((start, end) for start in cuts for end in cuts if 0 < end - start <= longest)

    @property
    def refers_back(self) -> bool:
        """Whether it opens as a follow-up does, or has a pronoun outside any name."""
        names = [mention.span for mention in self.mentions if mention.score >= WHOLE]
        named = {at for start, end in names if end - start > 1 for at in range(start, end)}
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

    def link(self, question: str, today: date | None = None) -> Linked:
        text = tidy(question[: 2 * MAX_CHARACTERS])
        if len(text) <= MAX_CHARACTERS and not text.isascii():
            text = " ".join(_UNSPACED.sub(lambda run: self._spaced(run[0]), text).split())
        tokens = tokenize(text)
        if len(text) > MAX_CHARACTERS or len(question) > 2 * MAX_CHARACTERS or len(tokens) > MAX_WORDS:
            raise UsageError(f"A question may have {MAX_WORDS} words and {MAX_CHARACTERS:,} characters. Shorten it.")
        linked = Linked(text, tokens, [], quantities(text, tokens, today))
        mentions = _best([*self._indexed(linked), *self._aliased(linked)], linked)
        if self.catalog.is_extracted:
            mentions = [self._with_variants(mention) for mention in mentions if not self._is_bookkeeping(mention)]
        return replace(linked, mentions=[mention for mention in mentions if not self._is_repeat(mention, mentions)])

    def names_like(self, mention: Mention) -> list[str]:
        """In a graph that a model built, other names that may be of the same thing, and that it does not cover."""
        naming, bare = self.catalog.owners[mention.owner].naming[:1], spelling.bare_name(mention.shown)
        if not self.catalog.is_extracted or mention.properties != naming or not bare:
            return []
        alike = []
        for entry in self.names.holding(bare, every=False):
            owner, other = self.catalog.owners[entry.owner], set(spelling.bare_name(entry.text))
            is_an_entity = any(label in listed("base_label") for label in (owner.name, *owner.overlaps))
            is_a_name = tuple(name for name, _ in entry.tests) == owner.naming
            if is_an_entity and is_a_name and (other <= set(bare) or set(bare) <= other):
                alike += [str(value) for value in entry.tests[0][1] if value not in mention.tests[0][1]]
        return sorted(set(alike))

    def nearest(self, text: str, labels: tuple[str, ...] = ()) -> list[str]:
        """The names most like some words that fit nothing."""
        entries = self.names.holding(words(text), every=False)
        entries = [entry for entry in entries if entry.owner in labels] or entries
        scores = {
            entry.text: fuzz.ratio(words(text), words(entry.text)) / 4 + fuzz.ratio(text.lower(), entry.text.lower())
            for entry in entries
            if entry.text != text
        }
        return sorted((name for name in scores if scores[name] > 55), key=lambda name: (-scores[name], name))[:3]

    def recount(self, mention: Mention, graph: Graph) -> Mention | None:
        """A mention of an earlier day or turn as the graph has it now, or None if nothing fits it any more."""
        owner = self.catalog.owners.get(mention.owner)
        if owner is None or not set(mention.properties) <= owner.properties.keys():
            return None
        entry = self.names.entry_for(mention.owner, mention.tests)
        if entry and len(entry.tests) == 1 and not mention.pointed:
            [(name, before)], [(_, now)] = mention.tests, entry.tests
            spellings = tuple(dict.fromkeys([*before, *now]))
            # A mention may also stand for values that are not mere spellings, which this entry does not count.
            if len({str(value).strip().casefold() for value in spellings}) == 1:
                return replace(mention, tests=((name, spellings),), count=entry.count, ids=entry.ids)
        elif entry and entry.tests == mention.tests:
            return replace(mention, count=entry.count, ids=entry.ids)
        return live.recount(graph, owner, mention)

    def _spaced(self, run: str) -> str:
        """The run with spaces around each stored name in it. The longest name at each place is taken."""
        spaced, start = "", 0
        while start < len(run):
            ends = range(min(len(run), start + _LONGEST_UNSPACED_NAME), start + 1, -1)
            end = next((end for end in ends if self.names.exact(fold(run[start:end]))), None)
            if end == len(run) and start == 0:
                return run
            spaced += f" {run[start:end]} " if end else run[start]
            start = end or start + 1
        return spaced

    def _is_bookkeeping(self, mention: Mention) -> bool:
        """Part of the sentence that a relationship was taken from, or a node's label kept again as a property."""
        owner = self.catalog.owners[mention.owner]
        if owner.is_type:
            return mention.score < WHOLE
        return mention.shown in (owner.name, *owner.overlaps) and mention.properties != owner.naming

    def _is_repeat(self, mention: Mention, mentions: list[Mention]) -> bool:
        """Whether it finds under a base label, such as __Entity__, just what another finds under the nodes' own."""
        return mention.owner in listed("base_label") and any(
            other.owner not in listed("base_label")
            and self.catalog.overlap(mention.owner, other.owner)
            and (other.span, other.tests, other.count) == (mention.span, mention.tests, mention.count)
            for other in mentions
        )

    def _with_variants(self, mention: Mention) -> Mention:
        """A model that builds a graph leaves Corvane and Corvane Inc. as two nodes, so either name stands for both."""
        if mention.score < WHOLE or mention.properties != self.catalog.owners[mention.owner].naming[:1]:
            return mention
        [(name, values)], bare = mention.tests, spelling.bare_name(mention.shown)
        variants = [
            entry
            for entry in self.names.holding(bare)
            if (entry.owner, [name]) == (mention.owner, [name for name, _ in entry.tests])
            and spelling.bare_name(entry.text) == bare
        ]
        spellings = tuple(dict.fromkeys([*values, *(value for entry in variants for value in entry.tests[0][1])]))
        return mention if spellings == values else replace(mention, tests=((name, spellings),), ids=())

    def _indexed(self, linked: Linked) -> Iterator[Mention]:
        exhausted = None  # the start from which no value holds all the words so far
        for span in linked.spans(LONGEST_SPAN):
            part = linked.tokens[slice(*span)]
            found = self._whole_names(part)
            if not part[0].is_function and not part[-1].is_function and span[0] != exhausted:
                holding = self.names.holding([token.typed for token in part if not token.is_function])
                if not holding:
                    exhausted = span[0]
                found += holding
            yield from self._scored(linked, span, found)

    def _whole_names(self, part: list[Token]) -> list[Entry]:
        """The values that all these words may spell, with slips where they look like a name."""
        first, last = part[0], part[-1]
        typed = spelling.key([token.typed for token in part])
        bounded = not last.is_function and (not first.is_function or first.capital or first.word == "the")
        may_slip = bounded and len(part) < 6 and any(map(self._stands_out, part))
        found = self.names.exact(typed, spelling.typos_in_name(typed) if may_slip else 0)
        if len(part) < 4 and last.root != last.typed:
            found += self.names.exact(spelling.key([token.root for token in part]))
            found += self.names.exact(typed.removesuffix("s"))
        return found

    def _stands_out(self, token: Token) -> bool:
        """Whether a word looks like part of a name."""
        return token.capital or token.quoted or not (is_common(token.word) or self.knows(token.root))

    def _has_few_values(self, entry: Entry) -> bool:
        return self.catalog.owners[entry.owner].properties[entry.tests[0][0]].distinct <= FEW_VALUES

    def _scored(self, linked: Linked, span: Span, entries: list[Entry]) -> Iterator[Mention]:
        part = linked.tokens[slice(*span)]
        signs = re.match(r"[+#*]*", linked.text[part[-1].end :])  # as in C++ and C#
        text, typed = linked.typed(span) + (signs[0] if signs else ""), [token.typed for token in part]
        for entry in dict.fromkeys(entries):
            score = spelling.fit(text, typed, entry.text)
            if score >= _LOWEST_SCORE and self._is_credible(linked, span, entry, score):
                yield Mention(text, entry.owner, entry.tests, entry.count, score, span, entry.ids)

    def _is_credible(self, linked: Linked, span: Span, entry: Entry, score: float) -> bool:
        """Ordinary words fit some name or other by chance, so the less they stand out, the closer they must fit."""
        part = linked.tokens[slice(*span)]
        is_ordinary = not any(map(self._stands_out, part))
        if is_ordinary and part[-1].is_function:
            return len(part) > 1 and score >= SAME_WORDS
        if score >= WHOLE:
            return True
        if is_ordinary:
            if all(self.knows(token.root) or token.is_function for token in part):
                return False
            spelt_alike = {token.typed for token in part} <= set(words(entry.text))
            return (spelt_alike and self._has_few_values(entry)) if len(part) == 1 else (spelt_alike or score > PART)
        if score <= PART and all(token.typed.isdigit() for token in part):
            return False
        return not self._cuts_a_name(linked, span) or (score > PART and len(part) > 1)

    def _cuts_a_name(self, linked: Linked, span: Span) -> bool:
        """One word of a run of capitals is not a name: John Smyth is not whoever else is called John."""
        start, end = span
        beside = []
        if start > 0 and linked.tokens[start].gap == " ":
            beside.append(linked.tokens[start - 1])
        if end < len(linked.tokens) and linked.tokens[end].gap == " ":
            beside.append(linked.tokens[end])
        return any(token.capital and not self.knows(token.root) for token in beside)

    def _aliased(self, linked: Linked) -> Iterator[Mention]:
        """A country by another of its names, and a value by a word from the vocabulary."""
        for span in linked.spans(LONGEST_ALIAS):
            part = linked.tokens[slice(*span)]
            if len(part) == 1 and part[0].is_function and not part[0].capital:
                continue
            found = []
            for name in places().get(" ".join(token.typed for token in part), []):
                found += [(entry, PLACE_ALIAS) for entry in self._spelt(name) if self._has_few_values(entry)]
            for owner, name, value in self.aliases.get(tuple(token.root for token in part), []):
                for entry in self._spelt(value):
                    is_same = entry.text.casefold() == value.strip().casefold() and entry.tests[0][0] == name
                    if is_same and self.catalog.overlap(owner, entry.owner):
                        found.append((entry, VOCABULARY_ALIAS))
            for entry, score in found:
                yield Mention(linked.typed(span), entry.owner, entry.tests, entry.count, score, span, entry.ids)

    def _spelt(self, value: str) -> list[Entry]:
        return [entry for entry in self.names.exact(spelling.key(words(value))) if words(entry.text) == words(value)]


def _are_one_code(before: Token, after: Token) -> bool:
    return len(after.gap) == 1 and after.gap in "./:,_@-" and not (before.typed + after.typed).isalpha()


def _best(mentions: list[Mention], linked: Linked) -> list[Mention]:
    """For each span and property, the best fits. A whole name shuts out its parts and its near misses."""
    ascending = sorted(mentions, key=lambda mention: mention.score)
    best = {(mention.span, mention.owner, mention.tests): mention for mention in ascending}.values()
    whole_names = [mention for mention in best if mention.score >= WHOLE]
    groups = defaultdict(list)
    for mention in best:
        if not any(_shuts_out(whole, mention, linked) for whole in whole_names):
            groups[mention.span, mention.owner, mention.properties].append(mention)
    kept = [mention for group in groups.values() for mention in _leaders(group)]
    return sorted(kept, key=lambda it: (it.span, -it.score, it.owner, it.properties, it.shown))


def _leaders(group: list[Mention]) -> list[Mention]:
    """The better the best fit, the closer to it another must be."""
    group = sorted(group, key=lambda mention: (-mention.score, mention.shown))
    top = group[0].score
    if top >= WHOLE:
        margin = 0.001 if top >= RESPELT else 0.03
        return [mention for mention in group if mention.score >= top - margin]
    close = [mention for mention in group if mention.score >= top - 0.12]
    return close if len(close) <= RIVALS else [replace(mention, score=CROWDED) for mention in close[:5]]


def _shuts_out(whole: Mention, other: Mention, linked: Linked) -> bool:
    if whole.span == other.span:
        return whole.score >= RESPELT and PART < other.score < WHOLE
    if not (whole.span[0] <= other.span[0] and other.span[1] <= whole.span[1]):
        return False
    if other.score < WHOLE:
        return True
    # One whole name lies inside another. The longer wins only if its other words are written as a name.
    rest = linked.tokens[whole.span[0] : other.span[0]] + linked.tokens[other.span[1] : whole.span[1]]
    rest = [token for token in rest if not token.is_function]
    written_as_name = len(whole.tests) > 1 or all(token.capital or token.quoted or not token.start for token in rest)
    return whole.score >= RESPELT and bool(rest) and written_as_name and whole.text[0].isupper()
