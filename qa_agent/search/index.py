"""Which nodes hold which words, and in which property."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np

from qa_agent.algorithms.arrays import GraphArrays
from qa_agent.catalog.schema_words import ends_as
from qa_agent.search.links import Links
from qa_agent.text import stem, words

LONGEST_WORD = 64
_CONTENT = ("label_set", "word_starts", "holders", "fields", "counts", "lengths")
_DETAILS = ("sequence", "text_starts", "text_nodes", "is_name_field", "is_optional_field")


@dataclass(frozen=True, eq=False)
class Index:
    """Word w is held by holders[word_starts[w]:word_starts[w + 1]], each in the field given beside it in `fields`.

    A field is one property on one family of labels, so a person's `name` and a city's are two fields.
    """

    links: Links
    label_set: np.ndarray
    stems: list[str]
    spellings: list[str]
    word_starts: np.ndarray
    holders: np.ndarray
    fields: np.ndarray
    counts: np.ndarray
    """Beside `holders`: how often the word stands in that field."""
    lengths: np.ndarray
    """Each node's number of words."""
    sequence: np.ndarray
    """The words of every text in order, for phrases. Text t has those from text_starts[t], and is text_nodes[t]'s."""
    text_starts: np.ndarray
    text_nodes: np.ndarray
    is_name_field: np.ndarray
    """For each field: whether it only names or identifies its node. A title also says what the node is about."""
    is_optional_field: np.ndarray
    """For each field: whether people leave it blank when they have nothing to say, as they do a comment."""

    @classmethod
    def build(cls, arrays: GraphArrays, texts: Iterable[tuple[int, str, str]]) -> "Index":
        """`texts` gives a node, a property and its text, once for each property of a node."""
        family = np.array(_families(arrays.label_sets), np.int32)[arrays.label_set].tolist()
        spelt: dict[str, int] = {}
        named: dict[tuple[int, str], int] = {}
        tokens, sizes, nodes, fields = array("i"), array("i"), array("i"), array("i")
        for node, name, text in texts:
            found = [spelt.setdefault(word, len(spelt)) for word in words(text)]
            tokens.extend(found)
            sizes.append(len(found))
            nodes.append(node)
            fields.append(named.setdefault((family[node], name), len(named)))

        roots = [keyword(word) for word in spelt]
        shortest = dict(sorted(zip(roots, spelt, strict=True), key=lambda pair: (-len(pair[1]), pair[1])))
        stems = sorted(shortest)
        place = {root: word for word, root in enumerate(stems)}
        word = np.array([place[root] for root in roots], np.int32)[np.asarray(tokens)]
        # Numbered by name, so that the index does not depend on the order in which the texts came.
        field_number = np.argsort([named[key] for key in sorted(named)]).astype(np.int32)
        node_of, field = np.repeat(nodes, sizes), np.repeat(field_number[np.asarray(fields)], sizes)
        order = np.lexsort((node_of, field, word))
        rows = np.stack([word[order], field[order], node_of[order]])
        firsts = np.flatnonzero(np.diff(rows, prepend=-1).any(axis=0))
        sequence, lengths = word, np.bincount(node_of, minlength=arrays.count).astype(np.int32)
        word, field, node_of = rows[:, firsts]
        return cls(
            Links.between(arrays.count, arrays.source, arrays.target),
            arrays.label_set,
            stems,
            [shortest[root][:LONGEST_WORD] for root in stems],
            np.searchsorted(word, np.arange(len(stems) + 1)),
            node_of.copy(),
            field.copy(),
            counts=np.diff(firsts, append=len(sequence)).astype(np.int32),
            lengths=lengths,
            sequence=sequence,
            text_starts=np.r_[0, np.cumsum(sizes, dtype=np.int64)],
            text_nodes=np.asarray(nodes),
            is_name_field=np.array([_only_names(name) for _, name in sorted(named)], bool),
            is_optional_field=np.array([ends_as(name, "remark") for _, name in sorted(named)], bool),
        )

    @classmethod
    def from_arrays(cls, saved: dict[str, np.ndarray]) -> "Index":
        stems, spellings = (saved[name].tobytes().decode().split() for name in ("stems", "spellings"))
        rest = {name: saved[name] for name in (*_CONTENT, *_DETAILS)}
        return cls(Links(saved["starts"], saved["ends"]), stems=stems, spellings=spellings, **rest)

    def to_arrays(self) -> dict[str, Any]:
        return {
            "starts": self.links.starts,
            "ends": self.links.ends,
            "stems": np.frombuffer(" ".join(self.stems).encode(), np.uint8),
            "spellings": np.frombuffer(" ".join(self.spellings).encode(), np.uint8),
        } | {name: getattr(self, name) for name in (*_CONTENT, *_DETAILS)}

    @cached_property
    def digest(self) -> str:
        """Of the content. What was learnt from it outlives a write that changed no text and no edge."""
        parts = [part for name, part in self.to_arrays().items() if name not in _DETAILS]
        return sha256(b"".join(sha256(part.tobytes()).digest() for part in parts)).hexdigest()

    @cached_property
    def relative_lengths(self) -> np.ndarray:
        """Each node's length over the usual one for its labels, so that a paper is not long beside its authors."""
        with_text = np.maximum(np.bincount(self.label_set, self.lengths > 0), 1)
        usual = np.maximum(np.bincount(self.label_set, self.lengths) / with_text, 1)
        return self.lengths / usual[self.label_set]

    @property
    def word_of_each(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.stems), dtype=np.int32), np.diff(self.word_starts))

    def find(self, word: str) -> int | None:
        root = keyword(word)
        place = bisect_left(self.stems, root)
        return place if self.stems[place : place + 1] == [root] else None

    def holders_of(self, word: int, field: int | None = None) -> np.ndarray:
        span = slice(self.word_starts[word], self.word_starts[word + 1])
        return self.holders[span] if field is None else self.holders[span][self.fields[span] == field]

    def frequencies(self, word: int) -> tuple[np.ndarray, np.ndarray]:
        """The nodes that hold the word, each once, and how often it stands in all their fields."""
        span = slice(self.word_starts[word], self.word_starts[word + 1])
        holders, counts, fields = self.holders[span], self.counts[span], self.fields[span]
        if fields[0] == fields[-1]:  # They are sorted by field, and a field lists a node once.
            return holders, counts
        totals = np.bincount(holders, counts)
        nodes = np.flatnonzero(totals != 0)
        return nodes, totals[nodes]

    def holding_phrase(self, phrase: list[str]) -> np.ndarray:
        """A mask of the nodes in which these words stand side by side, in one property."""
        mask = np.zeros(self.links.count, bool)
        numbers = [self.find(word) for word in phrase]
        if None in numbers or len(numbers) > len(self.sequence):
            return mask
        starts = np.flatnonzero(self.sequence[: len(self.sequence) - len(numbers) + 1] == numbers[0])
        for offset, number in enumerate(numbers[1:], 1):
            starts = starts[self.sequence[starts + offset] == number]
        texts = np.searchsorted(self.text_starts, starts, side="right") - 1
        mask[self.text_nodes[texts[starts + len(numbers) <= self.text_starts[texts + 1]]]] = True
        return mask

    def near_spellings(self, word: str) -> list[str]:
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        edits = 1 if len(word) < 5 else 2
        near = process.extract(word[:LONGEST_WORD], self.spellings, scorer=OSA.distance, score_cutoff=edits, limit=50)
        near.sort(key=lambda found: (found[1], -len(self.holders_of(found[2]))))
        return [spelling for spelling, _, _ in near[:3]]


def keyword(word: str) -> str:
    """What a folded word is filed under."""
    return stem(word[:LONGEST_WORD])


def _only_names(property_name: str) -> bool:
    return property_name.lower().endswith("name") or ends_as(property_name, "identifier")


def _families(label_sets: Sequence[tuple[str, ...]]) -> list[int]:
    """Label sets that share a label, directly or through others, are one family."""
    groups: list[set[str]] = []
    for labels in label_sets:
        joined = set(labels).union(*(group for group in groups if not group.isdisjoint(labels)))
        groups = [group for group in groups if group.isdisjoint(labels)] + [joined]
    family = {label: number for number, group in enumerate(groups) for label in group}
    return [family[labels[0]] if labels else -1 for labels in label_sets]
