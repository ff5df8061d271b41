"""Feeds the skip-gram on every core. Walks are made a small batch at a time, and never kept."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qa_agent import progress
from qa_agent.embed import skipgram
from qa_agent.embed.recipe import Recipe
from qa_agent.embed.rng import AliasTable, seeded_state

RATE = 0.025
NOISE_POWER = 0.75
BATCH_NODES = 40_000
FEWEST_BATCHES = 200  # the rate falls from batch to batch, so a small graph needs small ones


class Batch(NamedTuple):
    walks: np.ndarray
    noise: AliasTable


@dataclass(frozen=True)
class Corpus:
    """`size` walks. Each order is (how many of them, a function that makes them from a generator's state)."""

    size: int
    orders: Iterator[tuple[int, Callable[[np.ndarray], Batch]]]
    window: int = 1
    one_way: bool = False


def batch_size(walks: int, length: int) -> int:
    return max(1, min(BATCH_NODES // length, walks // FEWEST_BATCHES))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def fit(model: skipgram.Model, corpus: Corpus, recipe: Recipe, title: str) -> None:
    """Threads update the shared tables without locks, as word2vec's do."""
    turn, stop, done = threading.Lock(), threading.Event(), 0

    def work(advance: Callable[[int], None]) -> None:
        nonlocal done
        while not stop.is_set():
            with turn:
                count, make = next(corpus.orders, (0, None))
                before, done = done, done + count
            if make is None:
                return
            state = seeded_state(recipe.seed, before)
            walks, noise = make(state)
            rate = RATE * max(1 - before / corpus.size, 0.004)
            skipgram.train(model, walks, corpus.window, noise, rate, state, corpus.one_way)
            advance(count)

    threads = recipe.threads or cores()
    with progress.bar(title, corpus.size) as advance, ThreadPoolExecutor(threads) as pool:
        try:
            for worker in as_completed([pool.submit(work, advance) for _ in range(threads)]):
                worker.result()
        finally:
            stop.set()
