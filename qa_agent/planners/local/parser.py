"""Runs the two networks: a beam search for the likeliest Plans, and the verifier's judgement of each."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from qa_agent.models.encoder import WORD_VECTORS, Encoder
from qa_agent.models.layers import WIDTH, Array, Layers
from qa_agent.planners.local import networks
from qa_agent.planners.local.derivation import Derivation
from qa_agent.planners.local.features import (
    LONGEST_PLAN,
    RELATIONS,
    Features,
    account,
    of_account,
    step_input,
)
from qa_agent.planners.local.grammar import DeadEnd, Decision, Grammar
from qa_agent.planners.local.matching import Matcher

BEAM = 6
SPREAD = 7.0  # a Plan that is this far behind the best, in log-probability, is not pursued


class Parse(NamedTuple):
    """A derivation with no tree is the parser's own decline."""

    derivation: Derivation
    log_probability: float


@dataclass
class Phrases:
    """Vectors for phrases. Those of the schema are the matcher's, and others are encoded when first met."""

    encoder: Encoder
    known: dict[str, np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.word_vector = lru_cache(maxsize=20_000)(self._word_vector)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        known = self.known
        if len(known) > 50_000:
            known = self.known = {}
        new = [text for text in dict.fromkeys(texts) if text not in known]
        known.update(zip(new, self.encoder.embed(new), strict=True))
        return np.array([known[text] for text in texts], np.float32).reshape(-1, WIDTH)

    def table(self, texts: Sequence[str], matcher: Matcher | None = None) -> np.ndarray:
        """For each text, its sentence vector and then its mean word vector."""
        vectors = {text: vector for text in texts if matcher and (vector := matcher.vector(text)) is not None}
        others = [text for text in dict.fromkeys(texts) if text not in vectors]
        vectors.update(zip(others, self.embed(others), strict=True))
        return np.array([np.concatenate([vectors[text], self.word_vector(text)]) for text in texts])

    def _word_vector(self, text: str) -> np.ndarray:
        pieces = self.encoder.tokenizer.encode(text, add_special_tokens=False).ids
        return self.encoder.weights[WORD_VECTORS][pieces].sum(0) / np.float32(max(len(pieces), 1) ** 0.7)


def batch_of(features: Features, phrases: np.ndarray) -> networks.Batch:
    """A batch of one. `phrases` has three rows for each item."""
    arrays = (
        features.pieces,
        np.arange(len(features.pieces)),
        features.piece_traits,
        np.ones(len(features.pieces), np.float32),
        phrases.reshape(-1, 3, 2 * WIDTH),
        features.item_traits,
        features.positions,
        np.ones(len(features.positions), np.float32),
        features.fits,
        (features.relations[..., None] >> np.arange(RELATIONS, dtype=np.int32) & 1).astype(np.float32),
        features.pending,
    )
    return networks.Batch(*(array[None] for array in arrays))


def search(weights: Mapping[str, Array], grammar: Grammar, batch: networks.Batch, beam: int = BEAM) -> list[Parse]:
    """The likeliest derivations, best first."""
    layers = Layers(weights)
    memory = networks.remember(layers, batch)
    live, finished, past = [Parse(Derivation(grammar), 0.0)], list[Parse](), None
    for time in range(LONGEST_PLAN):
        scores, past = networks.decode(layers, memory, _steps(live, memory, time), past)
        options = _options(live, scores[:, 0], len(grammar.items), beam)
        best = max([options[0][0], *(parse.log_probability for parse in finished)])
        keys = [parse.derivation.keys for parse in live]
        grown: list[Parse] = []
        parents = []
        untouched = set(range(len(live)))
        for score, parent, key in options:
            if score < best - SPREAD or len(grown) == beam:
                break
            # A generator cannot be copied, so each child but the first replays its parent's choices.
            derivation = live[parent].derivation if parent in untouched else Derivation(grammar, keys[parent])
            untouched.discard(parent)
            with suppress(DeadEnd):
                derivation.choose(key)
                if derivation.decision is None:
                    finished.append(Parse(derivation, score))
                else:
                    grown.append(Parse(derivation, score))
                    parents.append(parent)
        finished.sort(key=lambda parse: -parse.log_probability)
        if not grown or (len(finished) >= beam and finished[beam - 1].log_probability > grown[0].log_probability):
            break
        live, past = grown, [seen[:, parents] for seen in past]
    return finished[:beam]


def _steps(live: list[Parse], memory: networks.Memory, time: int) -> networks.Steps:
    inputs, used = [], np.zeros((len(live), 1, memory.pending.shape[1]), np.float32)
    for number, (derivation, _) in enumerate(live):
        assert derivation.decision is not None
        inputs.append([step_input(derivation.decision, derivation.choices[-1] if derivation.choices else None)])
        used[number, 0, list(derivation.decision.used)] = 1
    table = np.array(inputs)
    rows = table[..., :4]
    return networks.Steps(
        memory.table[0][past_blank(rows, used.shape[2] - 1)], table[..., 4], np.array([[time]]), used, 0
    )


def past_blank(rows: np.ndarray, items: int, padding: int = 1) -> np.ndarray:
    """The grammar's rows as the table's, in which a blank and any padding stand between the items and the pieces."""
    return rows + padding * (rows >= len(networks.KEYWORDS) + items)


def _options(live: list[Parse], scores: np.ndarray, items: int, beam: int) -> list[tuple[float, int, str | int]]:
    """The best ways to go on, each with its log-probability and the number of the derivation that it extends."""
    options = []
    for parent, (derivation, so_far) in enumerate(live):
        assert derivation.decision is not None
        offered = derivation.decision.options
        logits = _log_probabilities(derivation.decision, scores[parent], items) + so_far
        options += [(float(logits[at]), parent, offered[at].key) for at in np.argsort(-logits)[:beam]]
    return sorted(options, key=lambda option: -option[0])


def _log_probabilities(decision: Decision, scores: np.ndarray, items: int) -> np.ndarray:
    logits = scores[past_blank(np.array([option[1:] for option in decision.options]), items)].sum(1)
    return logits - np.logaddexp.reduce(logits)


def verify(weights: Mapping[str, Array], derivation: Derivation, features: Features, phrases: np.ndarray) -> float:
    """The log-probability that the Plan says what the question asks."""
    parts = account(derivation)
    batch = batch_of(of_account(features, parts), phrases.reshape(-1, 3, 2 * WIDTH)[parts.items])
    times = np.arange(len(parts.items))
    odds = networks.verify(Layers(weights), batch, parts.keywords[None], parts.steps[None], times[None])[0]
    return -float(np.logaddexp(0, -odds).sum())
