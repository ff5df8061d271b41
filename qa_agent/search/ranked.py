"""The default method: a weighted sum of BM25, closeness in meaning, and distance in the graph."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from qa_agent.morphology import function_words
from qa_agent.search.exact import Method, Ranking, best
from qa_agent.search.index import Index, keyword
from qa_agent.search.links import UNREACHED, Links
from qa_agent.text import words

# BM25's usual constants.
SATURATION = 1.2
LENGTH_PENALTY = 0.75
# A longer query describes a topic. No node is near all of its words, so distances say nothing.
MOST_WORDS_FOR_DISTANCE = 12
# A node that neither holds a word nor is connected to one must be this close in meaning.
LEAST_COSINE = 0.3
FEWEST_FOR_A_MEDIAN = 50
# As the share of the words' holders that have lost their text rises through this range, the robust method takes over.
LOST_SHARES = (0.05, 0.2)
ROBUST_WEIGHT = 0.9
# A node is about a topic if it holds all its words, or if its cosine and the share of them that it holds reach a
# threshold. Texts on one subject are all somewhat close to any topic in it, so the threshold follows the median cosine.
ABOUT_THRESHOLDS = (0.35, 0.55)
ABOUT_TIMES_MEDIAN = 2.5
ABOUT_WORDS_WEIGHT = 0.25
_QUOTED = re.compile('["“”]([^"“”]+)["“”]')


@dataclass(frozen=True)
class Query:
    text: str
    counts: dict[str, int]
    """Each different word, as typed, and how often it occurs. Stop words are left out, unless all are."""
    phrases: list[list[str]]

    @classmethod
    def parse(cls, text: str) -> "Query":
        typed = words(text)
        typed = [word for word in typed if word not in function_words()] or typed
        spelling = {keyword(word): word for word in typed}
        phrases = [phrase for quoted in _QUOTED.findall(text) if len(phrase := words(quoted)) > 1]
        return cls(text, Counter(spelling[keyword(word)] for word in typed), phrases)


@dataclass(frozen=True)
class Ranked:
    index: Index

    def weights(self, query: Query, allowed: np.ndarray) -> dict[str, float]:
        """For each word in the graph: its inverse frequency among the allowed nodes, times its count in the query."""
        documents = np.count_nonzero(allowed & (self.index.lengths > 0))
        weights = {}
        for word, count in query.counts.items():
            if (number := self.index.find(word)) is not None:
                holders = np.count_nonzero(allowed[self.index.frequencies(number)[0]])
                weights[word] = count * float(np.log1p((documents - holders + 0.5) / (holders + 0.5)))
        return weights

    def rank_by_text(
        self, weights: dict[str, float], cosines: np.ndarray | None, allowed: np.ndarray, top: int
    ) -> Ranking:
        """For a long query. The ranking's hops are 0 at a word's holders, and no path is followed."""
        scores, matches = self._relevance(weights, cosines, allowed)
        nodes = best(scores, allowed & matches, top)
        explained = weightiest(weights)
        hops = np.full((len(explained), len(allowed)), UNREACHED, np.int32)
        for row, number in zip(hops, self._numbers(explained), strict=True):
            row[self.index.holders_of(number)] = 0
        return Ranking(nodes, scores[nodes], hops, inferred=np.zeros(len(nodes), bool))

    def rank_with_graph(
        self,
        weights: dict[str, float],
        cosines: np.ndarray | None,
        allowed: np.ndarray,
        top: int,
        robust: Method,
        links: Links,
    ) -> Ranking:
        """For a few keywords, which a node's neighbours may hold in its place."""
        numbers = self._numbers(list(weights))
        by_distance = robust.rank(numbers, links, allowed, top)
        scores, matches = self._relevance(weights, cosines, allowed)

        # A word counts in full at its holders, and half as much for each hop. The fewer words, the more this matters.
        nearness = np.zeros(len(allowed), np.float32)
        for weight, hops in zip(weights.values(), by_distance.hops, strict=True):
            nearness += np.ldexp(np.float32(weight / sum(weights.values())), -np.minimum(hops, 30))
            matches |= hops != UNREACHED
        graph_weight = 1 / max(2, len(weights))
        scores = (1 - graph_weight) * scores + graph_weight * nearness

        # BM25 and meaning are blind to a node that has lost its text, so where many have, the robust ranking leads.
        robust_weight = ROBUST_WEIGHT * float(np.interp(self._lost_share(numbers, by_distance), LOST_SHARES, (0, 1)))
        by_stored_facts = scores.copy()
        if robust_weight:
            scores *= 1 - robust_weight
            scores[by_distance.nodes] += robust_weight * (1 + by_distance.scores) / 2
            matches[by_distance.nodes] = True
        nodes = best(scores, allowed & matches, top)
        last_by_stored_facts = by_stored_facts[best(by_stored_facts, allowed & matches, top)].min(initial=np.inf)
        inferred = by_stored_facts[nodes] < last_by_stored_facts
        return replace(by_distance, nodes=nodes, scores=scores[nodes], inferred=inferred)

    def about(
        self,
        query: Query,
        cosines: np.ndarray | None,
        allowed: np.ndarray,
        thresholds: tuple[float, float] = ABOUT_THRESHOLDS,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The nodes whose own text is about the topic, the best first, and their scores."""
        weights = self.weights(query, allowed)
        # A word that is nowhere in the graph weighs as much as the rarest that is, and no node holds it.
        unknown = (len(query.counts) - len(weights)) * max(weights.values(), default=1)
        share = np.zeros(len(allowed))
        for weight, number in zip(weights.values(), self._numbers(list(weights)), strict=True):
            share[self.index.frequencies(number)[0]] += weight / (sum(weights.values()) + unknown)
        matches = np.isclose(share, 1)
        with_text = allowed & (self.index.lengths > 0)
        if cosines is not None and with_text.any():
            # Each text counts once, or the one that most nodes repeat would be the median.
            threshold = np.clip(ABOUT_TIMES_MEDIAN * np.median(np.unique(cosines[with_text])), *thresholds)
            matches |= cosines + ABOUT_WORDS_WEIGHT * share >= threshold
        for phrase in query.phrases:
            matches &= self.index.holding_phrase(phrase)
        scores = self._relevance(weights, cosines, allowed)[0]
        nodes = np.flatnonzero(allowed & matches)
        nodes = nodes[np.argsort(-scores[nodes], kind="stable")]
        return nodes, scores[nodes]

    def _relevance(
        self, weights: dict[str, float], cosines: np.ndarray | None, allowed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Every node's score for its own text, from 0 to 1, and a mask of the nodes that match at all."""
        bm25 = self._bm25(weights)
        scores = _scaled(bm25, 0, allowed)
        if cosines is None:
            return scores, bm25 > 0
        # Any two texts are somewhat alike, so only what exceeds the typical candidate's cosine counts.
        candidates = cosines[allowed & (self.index.lengths > 0)]
        typical = float(np.median(candidates)) if len(candidates) >= FEWEST_FOR_A_MEDIAN else 0
        meaning = _scaled(cosines, typical, allowed)
        return (scores + meaning) / 2, (bm25 > 0) | (cosines >= LEAST_COSINE)

    def _bm25(self, weights: dict[str, float]) -> np.ndarray:
        scores = np.zeros(self.index.links.count, np.float32)
        for weight, number in zip(weights.values(), self._numbers(list(weights)), strict=True):
            nodes, counts = self.index.frequencies(number)
            damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * self.index.relative_lengths[nodes])
            scores[nodes] += weight * counts * (SATURATION + 1) / (counts + damping)
        return scores

    def _lost_share(self, numbers: list[int], ranking: Ranking) -> float:
        if ranking.chances is None:
            return 0
        lost = ranking.chances.sum(axis=1)
        stored = np.array([len(self.index.holders_of(number)) for number in numbers])
        return float(np.mean(lost / (lost + stored)))

    def _numbers(self, known_words: list[str]) -> list[int]:
        return [number for word in known_words if (number := self.index.find(word)) is not None]


def weightiest(weights: dict[str, float]) -> list[str]:
    """The words that a result is explained by, in the query's order."""
    chosen = set(sorted(weights, key=weights.__getitem__, reverse=True)[:MOST_WORDS_FOR_DISTANCE])
    return [word for word in weights if word in chosen]


def _scaled(values: np.ndarray, floor: float, allowed: np.ndarray) -> np.ndarray:
    """With the floor at 0 and the best allowed node at 1."""
    highest = values.max(where=allowed, initial=floor)
    if highest <= floor:
        return np.zeros_like(values)
    return np.clip((values - floor) / (highest - floor), 0, 1)
