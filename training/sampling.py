"""Turns linked graphs into samples, on all the cores."""

import multiprocessing
import pickle
import random
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from qa_agent.models.encoder import Encoder
from qa_agent.planners.learned.parser import Phrases, batch_of, search
from qa_agent.planners.learned.trees import signature
from training.cases import Case, CaseMaker
from training.samples import Samples

WRONG_PLANS = 3  # for each case
_job: Callable[[Path], Samples]


def parser_samples(paths: list[Path], encoder: Encoder, workers: int) -> list[Samples]:
    def job(path: Path) -> Samples:
        phrases, samples = Phrases(encoder), Samples(path.stem)
        for case in CaseMaker(pickle.loads(path.read_bytes()), phrases).cases():
            samples.add_parse(_group(case), case.derivation, case.features)
        return samples.finish(phrases)

    return _in_parallel(job, paths, workers)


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

    return _in_parallel(job, paths, workers)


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


def _in_parallel(job: Callable[[Path], Samples], paths: list[Path], workers: int) -> list[Samples]:
    global _job  # noqa: PLW0603  The workers inherit it, so that the weights are not copied to each.
    _job = job
    largest_first = sorted(paths, key=lambda path: -path.stat().st_size)
    with threadpool_limits(1), multiprocessing.get_context("fork").Pool(workers) as pool:
        return sorted(pool.imap_unordered(_run, largest_first), key=lambda samples: samples.graph)


def _run(path: Path) -> Samples:
    return _job(path)
