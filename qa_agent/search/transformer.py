"""The model of Hamidi Rad et al., "A Robust Neural Approach for Searching over Incomplete Graphs"."""

from dataclasses import dataclass

import numpy as np

from qa_agent.search.encoder import FIRST_WORD, NODE, encode, unit
from qa_agent.search.exact import Ranking, best, stored_hops
from qa_agent.search.index import Index
from qa_agent.search.links import Links


@dataclass(frozen=True, eq=False)
class Transformer:
    index: Index
    learnt: dict[str, np.ndarray]

    @staticmethod
    def learn(index: Index) -> dict[str, np.ndarray]:
        from qa_agent.search.training import train

        return train(index)

    @property
    def vectors(self) -> np.ndarray:
        return self.learnt["vectors"]

    def rank(self, words: list[int], links: Links, allowed: np.ndarray, top: int) -> Ranking:
        """The query is a node that has words and no place in the graph."""
        tokens = np.array([[NODE, *(FIRST_WORD + word for word in words)]])
        query = encode(np, self.learnt, tokens, np.zeros((1, len(self.learnt["views"])), np.float32))[0]
        similarity = self.vectors @ unit(np, np.maximum(query, 0)).astype(np.float32)
        nodes = best(similarity, allowed, top)
        return Ranking(nodes, similarity[nodes], stored_hops(self.index, words, links))
