"""The query's loops in numpy, with the same results as `kernels`. One search is over before numba has loaded."""

import numpy as np

from qa_agent.search.links import Links


def spread(links: Links, reached: np.ndarray, worth: np.ndarray, nearness: np.ndarray) -> None:
    for gain, (nodes, worlds) in zip(worth, links.waves(reached), strict=False):
        nearness[nodes] += np.unpackbits(worlds.view(np.uint8), bitorder="little").view(np.uint64).reshape(-1, 8) * gain


def tally(nearness: np.ndarray, nodes: np.ndarray, counts: np.ndarray) -> None:
    for world, values in enumerate(nearness[nodes].T):
        counts[:, world] += np.bincount(values, minlength=256)


def vote(nearness: np.ndarray, nodes: np.ndarray, ballots: np.ndarray, votes: np.ndarray) -> None:
    votes[nodes] = sum(ballot.take(values) for ballot, values in zip(ballots.T, nearness[nodes].T, strict=True))
