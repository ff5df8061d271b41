"""How well each word of a question fits each item of the schema, by spelling and by meaning."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from qa_agent.catalog import Catalog
from qa_agent.linking.tokens import Token
from qa_agent.planners.local.items import Item, Phrase, Role
from qa_agent.vocabulary.model import roots

Embed = Callable[[Sequence[str]], np.ndarray]
GUESSED_VALUES = 5
LEAST_GUESS = 0.33


class Channel(IntEnum):
    """The numbers that describe a word and an item. After these comes one for an exact match in each Role."""

    LIKE_NAME = 0
    LIKE_NAME_WORD = 1
    LIKE_PHRASE = 2
    LIKE_PHRASE_IN_CONTEXT = 3
    LIKE_WORDING_IN_CONTEXT = 4
    BEST_FOR_WORD = 5
    IN_NAME = 6
    IN_PHRASE = 7
    ABBREVIATED = 8
    IN_SPAN = 9
    BEFORE_SPAN = 10
    AFTER_SPAN = 11
    EXACT = 12


CHANNELS = Channel.EXACT + len(Role)


class Words(NamedTuple):
    """A question's words, with a vector for each on its own, and another for it in its sentence."""

    tokens: list[Token]
    alone: np.ndarray
    in_context: np.ndarray


class Guess(NamedTuple):
    """A category's value that a word may mean, as "women" may mean F."""

    item: Item
    value: str
    word: int
    score: float


class Matcher:
    """Holds what is worked out once for a graph: above all, a vector for each of its phrases."""

    def __init__(self, catalog: Catalog, items: list[Item], embed: Embed) -> None:
        self.catalog, self.items = catalog, items
        self._rows: dict[str, int] = {}
        self._phrases = [[item.name, *(phrase.text for phrase in item.phrases)] for item in items]
        self._names = self._groups([[item.name] for item in items])
        self._name_words = self._groups([item.name.split() or [item.name] for item in items])
        self._all_phrases = self._groups(self._phrases)
        self._wordings = self._groups([[item.wording] for item in items])
        self._values = [(item, value) for item in items if item.property for value in item.property.values]
        self._value_phrases = self._groups(
            [[text.lower(), f"{item.name} {text.lower()}"] for item, text in self._values]
        )
        self._groups([[item.context] for item in items])
        self._vectors = embed(list(self._rows))
        self._starting_with: dict[str, list[tuple[tuple[str, ...], int, Role]]] = defaultdict(list)
        self._holding: dict[str, set[tuple[int, Channel]]] = defaultdict(set)
        for number, item in enumerate(items):
            for phrase in (Phrase(Role.NAME, item.name), *item.phrases):
                self._index(number, phrase)

    def vector(self, phrase: str) -> np.ndarray | None:
        return self._vectors[self._rows[phrase]] if phrase in self._rows else None

    def match(self, words: Words) -> tuple[np.ndarray, list[str], list[Guess]]:
        """An array of (word, item, channel); each item's phrase that is nearest to the question; and guesses."""
        content = np.array([not token.is_function for token in words.tokens], np.float32)[:, None]
        alone, in_context = words.alone @ self._vectors.T, words.in_context @ self._vectors.T
        fits = np.zeros((len(words.tokens), len(self.items), CHANNELS), np.float32)
        fits[..., Channel.LIKE_NAME] = _best(alone, self._names)
        fits[..., Channel.LIKE_NAME_WORD] = _best(alone, self._name_words)
        fits[..., Channel.LIKE_PHRASE] = _best(alone, self._all_phrases)
        fits[..., Channel.LIKE_PHRASE_IN_CONTEXT] = _best(in_context, self._all_phrases)
        fits[..., Channel.LIKE_WORDING_IN_CONTEXT] = _best(in_context, self._wordings)
        mark_best(fits, words.tokens)
        self._spell(words.tokens, fits)
        either = np.maximum(alone, in_context) * content
        return fits, self._nearest_phrases(either.max(0)), self._guesses(either)

    def _groups(self, groups: list[list[str]]) -> tuple[np.ndarray, np.ndarray]:
        """The rows of all the groups' phrases, and where each group starts among them."""
        rows = [self._rows.setdefault(text, len(self._rows)) for group in groups for text in group]
        return np.array(rows, int), np.cumsum([0, *map(len, groups)])[:-1]

    def _index(self, number: int, phrase: Phrase) -> None:
        key = roots(phrase.text)
        if key:
            self._starting_with[key[0]].append((key, number, phrase.role))
        for root in key:
            self._holding[root].add((number, Channel.IN_NAME if phrase.role == Role.NAME else Channel.IN_PHRASE))

    def _spell(self, tokens: list[Token], fits: np.ndarray) -> None:
        said = tuple(token.root for token in tokens)
        matches = [
            (start, start + len(key), number, role)
            for start, root in enumerate(said)
            for key, number, role in self._starting_with.get(root, ())
            if said[start : start + len(key)] == key
        ]
        spans = {(start, end) for start, end, _, _ in matches}
        for start, end, number, role in matches:
            inside_longer = any(left <= start and end <= right and right - left > end - start for left, right in spans)
            found = fits[start:end, number, Channel.EXACT + role]
            np.maximum(found, 0.5 if inside_longer else 1, out=found)
        for at, token in enumerate(tokens):
            if token.is_function:
                continue
            for number, channel in self._holding.get(token.root, ()):
                fits[at, number, channel] = 1
            for number, item in enumerate(self.items):
                if any(_abbreviates(part, token.word) for part in item.name.split()):
                    fits[at, number, Channel.ABBREVIATED] = 1

    def _nearest_phrases(self, likeness: np.ndarray) -> list[str]:
        rows, starts = self._all_phrases
        groups = np.split(likeness[rows], starts[1:])
        return [phrases[group.argmax()] for phrases, group in zip(self._phrases, groups, strict=True)]

    def _guesses(self, likeness: np.ndarray) -> list[Guess]:
        if not self._values:
            return []
        by_word = _best(likeness, self._value_phrases)
        scores = by_word.max(0)
        best = [number for number in np.argsort(-scores)[: 2 * GUESSED_VALUES] if scores[number] > LEAST_GUESS]
        guesses = []
        for number in best:
            item, value = self._values[number]
            guesses.append(Guess(item, value, int(by_word[:, number].argmax()), float(scores[number])))
        return guesses


def mark_best(fits: np.ndarray, tokens: list[Token]) -> None:
    """Marks, for each content word, the items that are about as like it as any."""
    like = fits[..., Channel.LIKE_PHRASE]
    fits[..., Channel.BEST_FOR_WORD] = np.exp(8 * (like - like.max(1, keepdims=True))) * like.clip(0)
    fits[[token.is_function for token in tokens], :, Channel.BEST_FOR_WORD] = 0


def _best(likeness: np.ndarray, groups: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    rows, starts = groups
    return np.maximum.reduceat(likeness[:, rows], starts, axis=1)


def _abbreviates(short: str, word: str) -> bool:
    """As "amt" does "amount". A name that was run together, such as "starttime", holds the word instead."""
    if len(short) > len(word):
        return len(word) > 3 and word in short
    if len(short) < 3 or short == word or short[0] != word[0]:
        return False
    letters = iter(word)
    return all(letter in letters for letter in short)
