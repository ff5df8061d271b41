"""Fits the parser's network, or the verifier's, to samples."""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional
from torch.utils.data import DataLoader

from qa_agent.models.layers import MASKED
from qa_agent.planners.local import networks
from qa_agent.planners.local.features import RELATIONS
from training.samples import SCALE, Sample, Samples, collate
from training.torch_layers import TorchLayers

Tensors = dict[str, torch.Tensor]
Loss = Callable[[TorchLayers, networks.Batch, Tensors], tuple[torch.Tensor, torch.Tensor]]
Weights = dict[str, np.ndarray]


@dataclass(frozen=True)
class Recipe:
    """Training ends after `epochs`, or sooner after `minutes`. The rate falls to nothing by then."""

    epochs: float
    minutes: float = float("inf")
    batch: int = 128
    rate: float = 1.5e-3
    encoder_rate: float = 2e-4
    frozen_layers: int = 0  # of the encoder, from the first. Each saves about a ninth of the time.
    dropout: bool = True  # It only slows learning where each case is seen about once.
    loaders: int = 0
    seed: int = 0


def parser_loss(layers: TorchLayers, batch: networks.Batch, tensors: Tensors) -> tuple[torch.Tensor, torch.Tensor]:
    """For each sample, its loss, and whether the likeliest option was the right one at every decision."""
    memory = networks.remember(layers, batch)
    inputs, options, counts = (tensors[name].long() for name in ("inputs", "options", "counts"))
    count, length, width, _ = options.shape
    rows = memory.table.gather(1, inputs[..., :4].reshape(count, -1, 1).expand(-1, -1, networks.DECODER_WIDTH))
    times = torch.arange(length, device=inputs.device)
    visible = MASKED * (times[:, None] < times)
    steps = networks.Steps(
        rows.view(count, length, 4, -1), inputs[..., 4], times[None], tensors["used"].float(), visible
    )
    scores = networks.decode(layers, memory, steps, None)[0].float()
    logits = scores.gather(2, options.flatten(2)).view(options.shape).sum(-1)
    offered = torch.arange(width, device=inputs.device) < counts[..., None]
    chances = logits.masked_fill(~offered, MASKED).log_softmax(-1)
    answers = tensors["answers"].long()
    right = chances.gather(2, answers[..., None])[..., 0]
    spread = (chances * offered).sum(-1) / counts.clamp(min=1)
    loss = -((0.995 * right + 0.005 * spread) * (counts > 0)).sum(1)
    return loss, ((chances.argmax(-1) == answers) | (counts == 0)).all(1)


def verifier_loss(layers: TorchLayers, batch: networks.Batch, tensors: Tensors) -> tuple[torch.Tensor, torch.Tensor]:
    times = torch.arange(tensors["kinds"].shape[1], device=batch.pieces.device)[None]
    odds = networks.verify(layers, batch, tensors["keywords"].long(), tensors["kinds"].long(), times).float()
    if_right = (functional.logsigmoid(odds) * torch.cat([batch.item_mask, batch.piece_mask], 1)).sum(1)
    if_wrong = torch.log(-torch.expm1(if_right.clamp(max=-1e-6)))
    is_right = tensors["is_right"][:, 0]
    return -torch.where(is_right, if_right, if_wrong), (if_right > if_wrong) == is_right


class Data:
    """Many graphs' samples, with one table of phrases."""

    def __init__(self, graphs: list[Samples]) -> None:
        self.vectors = np.concatenate([graph.vectors for graph in graphs])
        self.by_graph = {graph.graph: graph.samples for graph in graphs}
        first = 0
        for graph in graphs:
            for sample in graph.samples:
                sample.arrays["phrases"] += first
            first += len(graph.vectors)

    def of(self, wanted: Callable[[str], bool]) -> list[Sample]:
        return [sample for graph, samples in self.by_graph.items() if wanted(graph) for sample in samples]


class Trainer:
    def __init__(self, loss: Loss, start: Mapping[str, np.ndarray], data: Data, recipe: Recipe) -> None:
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        torch.manual_seed(recipe.seed)
        torch.set_flush_denormal(True)
        self.loss, self.recipe = loss, recipe
        self.layers = TorchLayers(start, self.device, _frozen_names(recipe.frozen_layers))
        self.vectors = torch.tensor(data.vectors, device=self.device)
        self.rng = random.Random(recipe.seed)

    def fit(self, samples: list[Sample], held_out: list[Sample], report: Callable[[str], None]) -> Weights:
        recipe, started = self.recipe, time.monotonic()
        report(f"{len(samples)} cases. Held out: {self.score(held_out[::2])}")
        self._run(collate(samples[:2]))  # Which creates the weights.
        weights = self.layers.trained()
        groups = [
            {"params": [weight for name, weight in weights.items() if _is_pretrained(name) == pretrained], "top": rate}
            for pretrained, rate in ((True, recipe.encoder_rate), (False, recipe.rate))
        ]
        groups[0]["weight_decay"] = 0
        groups = [group for group in groups if group["params"]]
        optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
        seen, reported, losses = 0, 0, []
        self.layers.training = self.recipe.dropout
        for arrays in self._loader(samples, int(recipe.epochs) + 1):
            done = max(seen / (recipe.epochs * len(samples)), (time.monotonic() - started) / (60 * recipe.minutes))
            if done >= 1:
                break
            for group in optimizer.param_groups:
                group["lr"] = group["top"] * min(done / 0.05 + 0.01, (1 - done) / 0.8, 1)
            loss, _ = self._run(arrays)
            loss.mean().backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 2)
            optimizer.step()
            optimizer.zero_grad()
            seen += len(loss)
            losses.append(loss.detach().mean())
            if int(done * 10) > reported:
                reported = int(done * 10)
                report(f"epoch {seen / len(samples):.2f}, loss {torch.stack(losses[-50:]).mean():.2f}")
        report(f"epoch {seen / len(samples):.1f}, {len(losses)} steps. Held out: {self.score(held_out[::2])}")
        return self.layers.to_numpy()

    def score(self, samples: list[Sample]) -> str:
        """For each group, the share of its samples that are wholly right, and the mean loss."""
        results = defaultdict(list)
        ordered = sorted(samples, key=lambda sample: sample.length)
        self.layers.training = False
        with torch.no_grad():
            for start in range(0, len(ordered), 4 * self.recipe.batch):
                batch = ordered[start : start + 4 * self.recipe.batch]
                losses, rights = self._run(collate(batch))
                for sample, loss, right in zip(batch, losses.tolist(), rights.tolist(), strict=True):
                    results[sample.group].append((right, loss))
        self.layers.training = self.recipe.dropout
        means = {group: np.mean(values, 0) for group, values in sorted(results.items())}
        return ", ".join(f"{group} {right:.1%} ({loss:.2f})" for group, (right, loss) in means.items())

    def _loader(self, samples: list[Sample], epochs: int) -> Iterator[Tensors]:
        """Batches of samples of about one length."""
        batches, size = [], self.recipe.batch
        for _ in range(epochs):
            order = sorted(range(len(samples)), key=lambda number: samples[number].length + 16 * self.rng.random())
            epoch = [order[start : start + size] for start in range(0, len(order), size)]
            batches += self.rng.sample(epoch, len(epoch))
        return iter(DataLoader(samples, batch_sampler=batches, collate_fn=_tensors, num_workers=self.recipe.loaders))

    def _run(self, arrays: Mapping[str, np.ndarray | torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
        tensors = {name: torch.as_tensor(array).to(self.device, non_blocking=True) for name, array in arrays.items()}
        bits = torch.arange(RELATIONS, device=self.device, dtype=torch.int16)
        batch = networks.Batch(
            pieces=tensors["pieces"].long(),
            piece_positions=torch.arange(tensors["pieces"].shape[1], device=self.device)[None],
            phrases=self.vectors[tensors["phrases"].long()].float(),
            positions=tensors["positions"].long(),
            relations=(tensors["relations"][..., None] >> bits & 1).float(),
            **{name: tensors[name] / SCALE for name in ("piece_traits", "item_traits", "fits", "pending")},
            **{name: tensors[name].float() for name in ("piece_mask", "item_mask")},
        )
        with torch.autocast(self.device, torch.bfloat16, enabled=self.device == "cuda"):
            return self.loss(self.layers, batch, tensors)


def _tensors(samples: list[Sample]) -> Tensors:
    return {name: torch.from_numpy(array) for name, array in collate(samples).items()}


def _frozen_names(layers: int) -> tuple[str, ...]:
    """The first layers of the encoder, and all that feeds them."""
    if not layers:
        return ()
    inputs = ("embeddings.", "word_facts.", "item_facts.", "meanings.", "pair.", "parts.")
    return (*inputs, *(f"{part}.{number}." for part in ("encoder.layer", "bias") for number in range(layers)))


def _is_pretrained(name: str) -> bool:
    return name.startswith(("encoder.", "embeddings."))
