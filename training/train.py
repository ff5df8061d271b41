"""Trains the local parser's two networks from the corpus, and writes their weights into the package.

    python -m training.train --work DIR [--spider FOLDER --lines FOLDER...] [--hours H] [--learn PATTERN...]

It uses the CPU, or a GPU if PyTorch sees one. What each step makes is kept in DIR, so a second run goes on from there.
"""

import argparse
import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from qa_agent.models.pretrained import load_encoder
from qa_agent.planners.local.packing import pack, unpack
from qa_agent.planners.local.weights import FOLDER, load_weights
from training.fit import Data, Recipe, Trainer, Weights, parser_loss, verifier_loss
from training.sampling import parser_samples, verifier_samples
from training.sources import Source, find_sources, link_sources, linked_path

SCOUTED_SHARE = 0.4  # of the graphs
REHEARSED_SHARE = 0.09  # of the graphs that the shipped weights know, so that they are not forgotten
# Each network's recipe, and its share of a time limit. The scout only finds mistakes for the verifier to learn from.
FROM_SCRATCH = {
    "scout": (Recipe(epochs=8, batch=128, encoder_rate=2.5e-4), 0.1),
    "parser": (Recipe(epochs=14, batch=160, encoder_rate=1.7e-4), 0.65),
    "verifier": (Recipe(epochs=10, batch=256, rate=8e-4, encoder_rate=1.5e-4), 0.25),
}
FROM_SHIPPED = {
    "parser": (Recipe(epochs=2, batch=32, rate=3e-4, encoder_rate=6e-5, frozen_layers=2, dropout=False), 0.7),
    "verifier": (Recipe(epochs=2, batch=48, rate=2e-4, encoder_rate=6e-5, frozen_layers=2, dropout=False), 0.3),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--spider", type=Path, help="holds a folder for each of Spider's graphs")
    parser.add_argument("--lines", type=Path, nargs="+", default=[], help="folders of NAME.txt, on those graphs")
    parser.add_argument("--hours", type=float, default=float("inf"), help="cut the fitting short, to this in all")
    parser.add_argument(
        "--learn", nargs="+", metavar="PATTERN", help="teach the shipped weights the corpus's graphs with these names"
    )
    parser.add_argument("--out", type=Path, default=FOLDER)
    args = parser.parse_args()

    sources = list(find_sources(args.spider, args.lines))
    if args.learn:
        learn_more(Workshop(args.work, FROM_SHIPPED, args.hours), sources, args.learn)
    else:
        train_from_scratch(Workshop(args.work, FROM_SCRATCH, args.hours), sources)
    ship(args.work, args.out)
    print("Now run training.score and training.calibrate: the old confidence does not fit the new weights.")


@dataclass
class Workshop:
    """Fits networks, and keeps each in the work folder."""

    work: Path
    recipes: dict[str, tuple[Recipe, float]]
    hours: float

    def parser(self, name: str, start: Weights, sources: list[Source]) -> Weights:
        if not self._path(name).exists():
            self._fit(name, start, Data(parser_samples(self._linked(sources), load_encoder(), _cores())), sources)
        return unpack(self._path(name), load_encoder().weights)

    def verifier(self, start: Weights, scout: Weights, sources: list[Source], share: float) -> None:
        """It learns from the scout's mistakes on a share of the cases. The scout must not have met these graphs."""
        if not self._path("verifier").exists():
            encoder = load_encoder()
            samples = verifier_samples(self._linked(sources), encoder, _cores(), {**encoder.weights, **scout}, share)
            self._fit("verifier", start, Data(samples), sources)

    def _fit(self, name: str, start: Weights, data: Data, sources: list[Source]) -> None:
        recipe, share = self.recipes[name]
        pretrained = load_encoder().weights
        loss = verifier_loss if name == "verifier" else parser_loss
        trainer = Trainer(loss, {**pretrained, **start}, data, replace(recipe, minutes=60 * self.hours * share))
        held_out = {source.name for source in sources if source.is_held_out}
        weights = trainer.fit(
            data.of(lambda source: source not in held_out),
            data.of(lambda source: source in held_out),
            lambda line: print(f"{name}: {line}", flush=True),
        )
        pack(weights, pretrained, self._path(name))

    def _linked(self, sources: list[Source]) -> list[Path]:
        link_sources(sources, self.work)
        return [linked_path(source, self.work) for source in sources]

    def _path(self, name: str) -> Path:
        return self.work / f"{name}.npz"


def train_from_scratch(workshop: Workshop, sources: list[Source]) -> None:
    scouted = [source for source in sources if source.is_drawn(SCOUTED_SHARE) or source.is_held_out]
    unscouted = [source for source in sources if not source.is_drawn(SCOUTED_SHARE) or source.is_held_out]
    scout = workshop.parser("scout", {}, scouted)
    parser = workshop.parser("parser", {}, sources)
    workshop.verifier(parser, scout, unscouted, share=0.7)


def learn_more(workshop: Workshop, sources: list[Source], patterns: list[str]) -> None:
    """The shipped parser has not met the new graphs, so it serves as the scout."""
    new = [source for source in sources if source.writer == "corpus" and source.matches(patterns)]
    rehearsed = [source for source in sources if source not in new and source.is_drawn(REHEARSED_SHARE)]
    workshop.parser("parser", load_weights("parser"), new + rehearsed)
    mined = [source for source in new if source.is_drawn(SCOUTED_SHARE) or source.is_held_out]
    workshop.verifier(load_weights("verifier"), load_weights("parser"), mined, share=0.5)


def ship(work: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name in ("parser", "verifier"):
        packed = (work / f"{name}.npz").read_bytes()
        for old in folder.glob(f"{name}-*.npz"):
            old.unlink()
        (folder / f"{name}-{hashlib.sha256(packed).hexdigest()[:8]}.npz").write_bytes(packed)


def _cores() -> int:
    return os.cpu_count() or 1


if __name__ == "__main__":
    main()
