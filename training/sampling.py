"""Turns linked graphs into samples, on all the cores. Each graph's samples are kept in a file beside it."""

import multiprocessing
import pickle
import random
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from qa_agent.models.encoder import Encoder
from qa_agent.planners.local.parser import Phrases, batch_of, search
from qa_agent.planners.local.trees import signature
from training.cases import Case, CaseMaker
from training.samples import Samples

WRONG_PLANS = 3  # for each case
_job: Callable[[Path], Samples]
_suffix: str


def parser_samples(paths: list[Path], encoder: Encoder, workers: int) -> list[Samples]:
    def job(path: Path) -> Samples:
        phrases, samples = Phrases(encoder), Samples(path.stem)
        for case in CaseMaker(pickle.loads(path.read_bytes()), phrases).cases():
            samples.add_parse(_group(case), case.derivation, case.features)
        return samples.finish(phrases)

    return _in_parallel(job, paths, workers, ".parses")


def verifier_samples(
    paths: list[Path], encoder: Encoder, workers: int, parser: Mapping[str, np.ndarray], share: float
) -> list[Samples]:
    """For a share of the cases, the right Plan and the likeliest wrong ones of a parser that has not met the graph."""

    def job(path: Path) -> Samples:
        phrases, samples, rng = Phrases(encoder), Samples(path.stem), random.Random(path.stem)
        for case in CaseMaker(pickle.loads(path.read_bytes()), phrases, seed=1).cases():
            if rng.random() < share:
                _add_verdicts(case, parser, phrases, samples)
        return samples.finish(phrases)

    return _in_parallel(job, paths, workers, ".verdicts")


def _add_verdicts(case: Case, parser: Mapping[str, np.ndarray], phrases: Phrases, samples: Samples) -> None:
    grammar, features = case.derivation.grammar, case.features
    batch = batch_of(features, phrases.table([text for texts in features.phrases for text in texts]))
    right = signature(case.derivation.tree, grammar.catalog) if case.derivation.tree else None
    seen = {right}
    if right:
        samples.add_verdict("right", case.derivation, features, True)
    for place, (derivation, _) in enumerate(search(parser, grammar, batch, WRONG_PLANS + 1)):
        if derivation.tree and (found := signature(derivation.tree, grammar.catalog)) not in seen:
            seen.add(found)
            # A mistake that the parser ranks first is the kind that matters, so it counts twice.
            for _ in range(1 if place else 2):
                samples.add_verdict("wrong later" if place else "wrong first", derivation, features, False)


def _group(case: Case) -> str:
    mode = case.derivation.keys[0]
    if mode in ("edit", "decline"):
        return str(mode)
    return "vocabulary" if case.variant in ("taught", "thinned") else case.variant


def _in_parallel(job: Callable[[Path], Samples], paths: list[Path], workers: int, suffix: str) -> list[Samples]:
    global _job, _suffix  # noqa: PLW0603  The workers inherit them, so that the weights are not copied to each.
    _job, _suffix = job, suffix
    missing = [path for path in paths if not path.with_suffix(suffix).exists()]
    with threadpool_limits(1), multiprocessing.get_context("fork").Pool(workers) as pool:
        pool.map(_run, sorted(missing, key=lambda path: -path.stat().st_size), chunksize=1)
    return [pickle.loads(path.with_suffix(suffix).read_bytes()) for path in paths]


def _run(path: Path) -> None:
    path.with_suffix(_suffix).write_bytes(pickle.dumps(_job(path)))
