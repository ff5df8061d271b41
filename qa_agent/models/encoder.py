"""The pretrained sentence encoder, all-MiniLM-L6-v2, run in numpy."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from qa_agent.models.layers import DEPTH, MASKED, WIDTH, Array, Layers

LONGEST_TEXT = 256  # word pieces
_PIECES_A_PASS = 128
WORD_VECTORS = "embeddings.word_embeddings.weight"
POSITION_VECTORS = "embeddings.position_embeddings.weight"


class Encoder:
    def __init__(self, weights: Mapping[str, Array], tokenizer: Path) -> None:
        self.weights = weights
        self.tokenizer = Tokenizer.from_file(str(tokenizer))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(LONGEST_TEXT)

    def embed(self, texts: Sequence[str], advance: Callable[[int], None] | None = None) -> np.ndarray:
        """A unit vector for each text."""
        states = self.states([self.tokenizer.encode(text).ids for text in texts], advance)
        return normalized(np.array([state.mean(0) for state in states], np.float32).reshape(-1, WIDTH))

    def states(self, texts: Sequence[list[int]], advance: Callable[[int], None] | None = None) -> list[np.ndarray]:
        """For each text, given as word pieces, a vector for each piece."""
        results: list[np.ndarray] = []
        batch: list[list[int]] = []
        for number, pieces in enumerate(texts, 1):
            batch.append(pieces)
            if number == len(texts) or sum(map(len, batch)) >= _PIECES_A_PASS:
                results += self._packed(batch)
                if advance:
                    advance(len(batch))
                batch = []
        return results

    def _packed(self, texts: list[list[int]]) -> list[np.ndarray]:
        """Runs the texts as one sequence, in which each attends only to itself. That wastes nothing on padding."""
        layers, lengths = Layers(self.weights), list(map(len, texts))
        states = self.weights[WORD_VECTORS][np.concatenate(texts)]
        states += self.weights[POSITION_VECTORS][np.concatenate([np.arange(length) for length in lengths])]
        states += self.weights["embeddings.token_type_embeddings.weight"][0]
        states = layers.norm("embeddings.LayerNorm", states)[None]
        text_of = np.repeat(np.arange(len(texts)), lengths)
        bias = np.where(text_of[:, None] == text_of, 0, MASKED).astype(np.float32)
        for number in range(DEPTH):
            states = layers.bert_layer(number, states, bias)
        return [states[0, start:end] for start, end in pairwise(np.cumsum([0, *lengths]))]


def normalized(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
