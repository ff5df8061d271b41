"""Trains the local parser's three networks from the corpus, and writes their weights into the package.

    python -m training.train --work DIR [--spider FOLDER --lines FOLDER...] [--hours H] [--resume]

It uses the CPU, or a GPU if PyTorch sees one. What each step makes is kept in DIR, so a second run goes on from there.
"""

import argparse
import hashlib
import os
import pickle
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from qa_agent.models.encoder import Encoder
from qa_agent.models.pretrained import load_encoder
from qa_agent.planners.learned.packing import pack, unpack
from qa_agent.planners.learned.weights import FOLDER, load_weights
from training import graphs
from training.chains.lines import generate
from training.chains.schema import read_schemas
from training.fit import Data, Loss, Recipe, Trainer, Weights, parser_loss, verifier_loss
from training.invented import CORPUS
from training.linking import link_graph, read_vocabulary
from training.notation import read_examples
from training.sampling import parser_samples, verifier_samples

CHAINED_LINES = 70  # for each graph
HELD_OUT = ("inv14_3", "inv15_3", "inv16_3", "inv17_3")
MINED_SHARE = 0.7
# Each network's recipe, and its share of a time limit. The scout only finds mistakes for the verifier to learn from.
RECIPES = {
    "scout": (Recipe(epochs=8, batch=128, encoder_rate=2.5e-4), 0.1),
    "parser": (Recipe(epochs=14, batch=160, encoder_rate=1.7e-4), 0.35),
    "second": (Recipe(epochs=14, batch=160, encoder_rate=1.7e-4, seed=5), 0.35),
    "verifier": (Recipe(epochs=10, batch=256, rate=8e-4, encoder_rate=1.5e-4), 0.2),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--spider", type=Path, help="holds a folder for each of Spider's graphs")
    parser.add_argument("--lines", type=Path, nargs="+", default=[], help="folders of NAME.txt, on those graphs")
    parser.add_argument("--graphs", default="*", help="a pattern for the names of the graphs to use")
    parser.add_argument("--hours", type=float, default=float("inf"), help="cut the fitting short, to this in all")
    parser.add_argument("--resume", action="store_true", help="start from the shipped weights")
    parser.add_argument("--out", type=Path, default=FOLDER)
    args = parser.parse_args()

    paths = list(_linked(args))
    encoder, workers = load_encoder(), os.cpu_count() or 1
    data = Data(parser_samples(paths, encoder, workers))
    scouted = {path.stem for path in paths if zlib.crc32(_graph(path.stem).encode()) % 5 < 2}
    scout = _fitted("scout", parser_loss, {}, data, scouted, encoder, args)
    everything = {path.stem for path in paths}
    weights = {
        name: _fitted(name, parser_loss, load_weights(name) if args.resume else {}, data, everything, encoder, args)
        for name in ("parser", "second")
    }
    unscouted = [path for path in paths if path.stem not in scouted or _graph(path.stem) in HELD_OUT]
    data = Data(verifier_samples(unscouted, encoder, workers, {**encoder.weights, **scout}, MINED_SHARE))
    start = load_weights("verifier") if args.resume else weights["parser"]
    _fitted("verifier", verifier_loss, start, data, everything, encoder, args)

    args.out.mkdir(exist_ok=True)
    for name in ("parser", "second", "verifier"):
        packed = (args.work / f"{name}.npz").read_bytes()
        for old in args.out.glob(f"{name}-*.npz"):
            old.unlink()
        (args.out / f"{name}-{hashlib.sha256(packed).hexdigest()[:8]}.npz").write_bytes(packed)
    print("Now run training.score and training.calibrate: the old confidence does not fit the new weights.")


def _texts(args: argparse.Namespace) -> Iterator[tuple[str, Path, list[str]]]:
    """Each file of questions: who wrote it, its graph, and its lines."""
    for path in sorted(CORPUS.glob(f"{args.graphs}.txt")):
        yield "corpus", path.with_suffix(".json"), path.read_text(encoding="utf-8").splitlines()
    schemas = read_schemas(CORPUS)
    for schema in schemas:
        if Path(schema.name).match(args.graphs) and schema.name not in HELD_OUT:
            yield "chains", CORPUS / f"{schema.name}.json", list(generate(schema, schemas, CHAINED_LINES))
    held_out = (Path(__file__).parent / "spider" / "held_out.txt").read_text().split()
    for folder in args.lines if args.spider else ():
        for path in sorted(folder.glob(f"{args.graphs}.txt")):
            if (args.spider / path.stem).is_dir() and path.stem not in held_out:
                yield folder.name, args.spider / path.stem, path.read_text(encoding="utf-8").splitlines()


def _linked(args: argparse.Namespace) -> Iterator[Path]:
    folder = args.work / "linked"
    folder.mkdir(parents=True, exist_ok=True)
    with graphs.scratch_graph(args.work) as graph:
        for writer, source, lines in _texts(args):
            path = folder / f"{writer}.{source.stem}.pickle"
            if not path.exists():
                print(f"Linking {path.stem}")
                snapshot = graphs.stored_snapshot(source, args.work) or graphs.build_snapshot(source, graph, args.work)
                vocabulary = read_vocabulary(CORPUS / f"{source.stem}.vocabulary.json")
                path.write_bytes(pickle.dumps(link_graph(path.stem, snapshot, list(read_examples(lines)), vocabulary)))
            yield path


def _graph(stem: str) -> str:
    return stem.rpartition(".")[2]


def _fitted(
    name: str, loss: Loss, start: Weights, data: Data, used: set[str], encoder: Encoder, args: argparse.Namespace
) -> Weights:
    path = args.work / f"{name}.npz"
    if not path.exists():
        recipe, share = RECIPES[name]
        trainer = Trainer(loss, {**encoder.weights, **start}, data, replace(recipe, minutes=60 * args.hours * share))
        samples = data.of(lambda stem: stem in used and _graph(stem) not in HELD_OUT)
        held_out = data.of(lambda stem: _graph(stem) in HELD_OUT)
        pack(trainer.fit(samples, held_out, lambda line: print(f"{name}: {line}")), encoder.weights, path)
    return unpack(path, encoder.weights)


if __name__ == "__main__":
    main()
