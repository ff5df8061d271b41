"""Cases as compact arrays, and batches of them for PyTorch."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from qa_agent.planners.local.derivation import Derivation
from qa_agent.planners.local.features import Features, account, decoder_inputs, of_account
from qa_agent.planners.local.parser import Phrases, past_blank

SCALE = 127  # Numbers from -1 to 1 are kept in one byte.


@dataclass
class Sample:
    group: str  # what its accuracy is reported under
    arrays: dict[str, np.ndarray]

    @property
    def length(self) -> int:
        return len(self.arrays["pieces"]) + len(self.arrays["positions"])


@dataclass
class Samples:
    """One graph's samples. They give each phrase as its row in `vectors`."""

    graph: str
    samples: list[Sample] = field(default_factory=list)
    rows: dict[str, int] = field(default_factory=dict)
    vectors: np.ndarray = field(default_factory=lambda: np.empty(0))

    def add_parse(self, group: str, derivation: Derivation, features: Features) -> None:
        choices = derivation.choices
        options = np.zeros((len(choices), max(len(decision.options) for decision, _ in choices), 3), np.int16)
        for time, (decision, _) in enumerate(choices):
            options[time, : len(decision.options)] = [option[1:] for option in decision.options]
        inputs, used = decoder_inputs(derivation, len(features.positions))
        arrays = {
            "inputs": inputs.astype(np.int16),
            "options": options,
            "counts": np.array([len(decision.options) for decision, _ in choices], np.int16),
            "used": used.astype(np.int8),
            "answers": np.array([decision.options.index(option) for decision, option in choices], np.int16),
        }
        self.samples.append(Sample(group, self._encoded(features) | arrays))

    def add_verdict(self, group: str, derivation: Derivation, features: Features, is_right: bool) -> None:
        parts = account(derivation)
        arrays = {"keywords": parts.keywords, "kinds": parts.steps, "is_right": np.array([is_right])}
        self.samples.append(Sample(group, self._encoded(of_account(features, parts)) | arrays))

    def finish(self, phrases: Phrases) -> "Samples":
        self.vectors = phrases.table(list(self.rows) or [""]).astype(np.float16)
        self.rows = {}
        return self

    def _encoded(self, features: Features) -> dict[str, np.ndarray]:
        phrases = [[self.rows.setdefault(text, len(self.rows)) for text in texts] for texts in features.phrases]
        fractions = {name: getattr(features, name) for name in ("piece_traits", "item_traits", "fits", "pending")}
        return {name: np.round(values * SCALE).astype(np.int8) for name, values in fractions.items()} | {
            "pieces": features.pieces.astype(np.int32),
            "phrases": np.array(phrases, np.int32),
            "positions": features.positions.astype(np.int16),
            "relations": features.relations.astype(np.uint16).view(np.int16),
        }


def collate(samples: Sequence[Sample]) -> dict[str, np.ndarray]:
    """Each array, padded with zeros to the largest in the batch."""
    longest = max(len(sample.arrays["positions"]) for sample in samples)
    batch = {name: _stacked([sample.arrays[name] for sample in samples]) for name in samples[0].arrays}
    for name, counted in (("piece_mask", "pieces"), ("item_mask", "positions")):
        batch[name] = _stacked([np.ones(len(sample.arrays[counted]), np.int8) for sample in samples])
    if "options" in batch:
        items = np.array([len(sample.arrays["positions"]) - 1 for sample in samples], np.int16)[:, None, None]
        batch["inputs"][..., :4] = past_blank(batch["inputs"][..., :4], items, longest - items)
        batch["options"] = past_blank(batch["options"], items[..., None], longest - items[..., None])
    return batch


def _stacked(arrays: list[np.ndarray]) -> np.ndarray:
    stacked = np.zeros((len(arrays), *np.max([array.shape for array in arrays], 0)), arrays[0].dtype)
    for number, array in enumerate(arrays):
        stacked[number][tuple(map(slice, array.shape))] = array
    return stacked
