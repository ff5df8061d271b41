"""A sentence vector for each node's text. After a change to the graph, only new texts are encoded."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np

from qa_agent import progress
from qa_agent.algorithms.array_files import load_arrays, save_arrays
from qa_agent.algorithms.reading import Reader
from qa_agent.errors import QaError
from qa_agent.models.encoder import Encoder
from qa_agent.models.layers import WIDTH
from qa_agent.models.pretrained import REVISION, load_encoder
from qa_agent.search.index import Index
from qa_agent.search.why import is_name

MOST_WORDS_UNASKED = 600_000  # about five minutes of one core
MOST_WORDS_FOR_A_QUESTION = 50_000  # Whoever asks a question expects to wait less than one who searches.
LEAST_ENGLISH_SHARE = 0.2
WORDS_READ = 200  # The encoder reads no further into a text.
_CHARACTERS_READ = 2000
_TEXTS_A_STEP = 64
_TOO_LARGE = "The graph has so much text that it is encoded only on request: run `qa-agent search --encode`."


class NoMeaning(QaError):
    """The encoder cannot be had, or the text is not English, or is too much to encode unasked."""


@dataclass(frozen=True, eq=False)
class Meaning:
    encoder: Encoder
    vectors: np.ndarray
    """One for each different text."""
    row_of: np.ndarray
    """For each node, its row of `vectors`, or -1 if it has no text."""

    def cosines(self, query: str) -> np.ndarray:
        by_text = self.vectors @ self.encoder.embed([query])[0]
        return np.append(by_text, np.float32(0))[self.row_of]

    def knows(self, word: str) -> bool:
        """Whether the encoder has the word whole. It makes some vector of any string, even of a typing slip."""
        return self.encoder.tokenizer.token_to_id(word) is not None


def open_meaning(reader: Reader, index: Index, path: Path, most_words: float) -> Meaning:
    """`most_words` is how much new text may be encoded now. It is infinite when the user has asked for that."""
    however_large = math.isinf(most_words)
    stamp = {"fingerprint": reader.arrays.fingerprint, "index": index.digest}
    meta, saved = load_arrays(path, encoder=REVISION) or ({}, {})
    if meta.get("stamp") == stamp:
        return Meaning(_encoder(), saved["vectors"], saved["row_of"])
    words_of_node = np.minimum(index.lengths, WORDS_READ)
    if not saved and words_of_node.sum() > most_words:
        raise NoMeaning(_TOO_LARGE)  # Known without reading the texts.
    if not (saved or however_large) and _english_share(index) < LEAST_ENGLISH_SHARE:
        raise NoMeaning("The encoder knows too few of this graph's words.")

    keys, texts, row_of = different_texts(reader.texts("Looking for new text"), reader.arrays.count)
    vectors = np.zeros((len(keys), WIDTH), np.float32)
    done = np.zeros(len(keys), bool)
    if saved:
        _, rows, old_rows = np.intersect1d(keys, saved["keys"], return_indices=True)
        vectors[rows], done[rows] = saved["vectors"][old_rows], True
    missing = np.flatnonzero(~done)
    try:
        if sum(min(len(texts[row].split()), WORDS_READ) for row in missing) > most_words:
            raise NoMeaning(_TOO_LARGE)
        encoder = _encoder()
        if len(missing):
            with progress.bar(f"Encoding the meaning of {len(missing):,} texts", len(missing)) as advance:
                for start in range(0, len(missing), _TEXTS_A_STEP):
                    rows = missing[start : start + _TEXTS_A_STEP]
                    vectors[rows], done[rows] = encoder.embed([texts[row] for row in rows], advance), True
    finally:
        # After Ctrl-C, the next search goes on from here. Vectors of texts that are gone, or now hidden, are dropped.
        finished: dict[str, Any] = {"encoder": REVISION, "stamp": stamp if done.all() else None}
        save_arrays(path, finished, keys=keys[done], vectors=vectors[done], row_of=row_of)
    return Meaning(encoder, vectors, row_of)


def _english_share(index: Index) -> float:
    """Of a sample of the graph's words. Codes and other scripts would take minutes to encode, and give only noise."""
    sample = index.sequence[:: len(index.sequence) // 2000 + 1].tolist()
    tokenizer = _encoder().tokenizer
    return float(np.mean([tokenizer.token_to_id(index.spellings[word]) is not None for word in sample]))


def _encoder() -> Encoder:
    try:
        return load_encoder()
    except QaError as error:
        raise NoMeaning(str(error)) from None


def different_texts(properties: Iterable[tuple[int, str, str]], count: int) -> tuple[np.ndarray, list[str], np.ndarray]:
    """A hash of each different text, the texts, and for each node the place of its text."""
    parts = defaultdict(list)
    for node, name, text in properties:
        if any(char.isalpha() for char in text) and not text.startswith(("http://", "https://")):
            # The name comes first, and then the longest texts, since the encoder reads only so far.
            parts[node].append((not is_name(name), -len(text), name, text[:_CHARACTERS_READ]))
    places: dict[str, int] = {}
    row_of = np.full(count, -1, np.int32)
    for node, node_parts in parts.items():
        text = ". ".join(part[-1] for part in sorted(node_parts))[:_CHARACTERS_READ]
        row_of[node] = places.setdefault(text, len(places))
    hashes = b"".join(blake2b(text.encode(), digest_size=8).digest() for text in places)
    return np.frombuffer(hashes, np.int64), list(places), row_of
