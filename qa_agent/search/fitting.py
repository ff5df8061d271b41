"""Learning a field's `Gap` from the nodes that still have the field: each is predicted from the others."""

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from qa_agent.search import kernels
from qa_agent.search.gaps import Gap, lost_edge_share
from qa_agent.search.index import Index
from qa_agent.search.links import HUB, Links

SAMPLE = 2_000
CHUNK = 20_000
ROUNDS = 100


def fit_gap(index: Index, field: int, visible: np.ndarray, bare: np.ndarray) -> Gap:
    links, inside = index.links, index.fields == field
    nodes, words = index.holders[inside], index.word_of_each[inside]
    node_words = sparse.csr_array(
        (np.ones(len(nodes), np.float32), (nodes, words)), shape=(links.count, len(index.stems))
    )
    holders = np.bincount(words, minlength=len(index.stems))
    # Rare words count for more: they are the ones that people search for.
    rarity = np.maximum(holders, 1) ** -0.5
    wordiness = node_words @ rarity
    usual = wordiness[visible].mean()
    band = np.log2(links.degrees + 1).astype(int)
    by_degree = ((np.bincount(band, wordiness) + 5 * usual) / (np.bincount(band, visible) + 5))[band]

    evidence = _Evidence(links, visible)
    mix, scatter = _mix(evidence, node_words, holders, rarity, wordiness)
    members, scale = np.flatnonzero(visible | bare), np.zeros(links.count)
    parts = []
    for start in range(0, len(members), CHUNK):
        chunk = members[start : start + CHUNK]
        place, witness, signs = evidence.about(chunk)
        tie = signs @ mix.astype(np.float32)
        trust, heard, relative = (
            np.bincount(place, tie * amount, len(chunk))
            for amount in (1, wordiness[witness], wordiness[witness] / by_degree[witness])
        )
        # How much text the node had, over how much its witnesses and the background offer.
        scale[chunk] = by_degree[chunk] * (relative + 0.2) / (trust + 0.2) / (heard + usual)
        parts.append(((tie * scale[chunk][place]).astype(np.float32), witness, chunk[place].astype(np.int32)))
    lent, lenders, borrowers = map(np.concatenate, zip(*parts, strict=True))
    table = sparse.csr_array((lent, (lenders, borrowers)), shape=(links.count, links.count))
    background = (scale / visible.sum()).astype(np.float32)
    text_lost = bare.sum() / len(members)
    return Gap(
        np.flatnonzero(bare),
        table.indptr,
        table.indices,
        table.data,
        background,
        unseen=_unseen(holders[holders > 0], 1 - text_lost),
        scatter=np.array(scatter),
        text_lost=np.array(text_lost),
        edges_lost=np.array(lost_edge_share(links.degrees[members])),
    )


class _Evidence:
    """The signs that two nodes hold the same words."""

    def __init__(self, links: Links, visible: np.ndarray) -> None:
        self.links, self.visible, self.degrees = links, visible, links.degrees
        shares = np.where(self.degrees <= HUB, 1 / np.maximum(self.degrees, 1), 0)[links.ends]
        self.lengths = np.sqrt(np.bincount(np.repeat(np.arange(links.count), self.degrees), shares, links.count)) + 1e-9

    def about(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A row for each node and witness: the node's place in `nodes`, the witness, and the signs."""
        room = self.degrees[nodes].sum() + len(nodes) * (kernels.BY_TWO_HOPS + kernels.BY_THREE_HOPS)
        pairs, ties = np.empty((room, 2), np.int32), np.empty((room, 3), np.float32)
        rows = kernels.witnesses(self.links.starts, self.links.ends, nodes, self.visible, self.lengths, pairs, ties)
        (place, witness), (adjacent, two, three) = pairs[:rows].T, ties[:rows].T
        degree = self.degrees[witness].astype(np.float32)
        cosine = (two / self.lengths[witness] / self.lengths[nodes][place]).astype(np.float32)
        cubed = cosine * cosine * cosine
        twins = cubed * cubed * cubed
        shared = np.minimum(self.degrees[nodes][place].astype(np.float32), degree)
        signs = [adjacent, adjacent / degree, adjacent * two, two, two / np.sqrt(degree), three]
        signs += [cosine, twins, cubed * np.sqrt(shared), twins * shared]
        return place, witness.copy(), np.stack(signs).T


def _mix(
    evidence: _Evidence, node_words: sparse.csr_array, holders: np.ndarray, rarity: np.ndarray, wordiness: np.ndarray
) -> tuple[np.ndarray, float]:
    """The weight of each sign under which a sample's own words are likeliest, and the background's share of them."""
    visible = np.flatnonzero(evidence.visible)
    sample = np.random.default_rng(0).permutation(visible)[:SAMPLE]
    place, witness, signs = evidence.about(sample)
    rows, words = node_words[sample].tocoo().coords
    # A word that only this node holds could not be searched for once it was lost.
    chosen = np.flatnonzero(holders[words] > 1)[: 40 * SAMPLE]
    rows, words = rows[chosen], words[chosen]
    if not len(rows):
        return np.zeros(signs.shape[1]), 1.0
    ties = [sparse.csr_array((sign, (place, witness)), shape=(len(sample), node_words.shape[0])) for sign in signs.T]
    support = np.stack([sparse.csc_array(tie @ node_words)[rows, words] for tie in ties], axis=1).astype(float)
    offered = np.stack([tie @ wordiness for tie in ties], axis=1)
    background, usual = (holders[words] - 1) / len(visible), wordiness[visible].mean()
    weight = rarity[words]
    node_weight = np.bincount(rows, weight, len(sample))
    mix = np.full(signs.shape[1], 0.1)
    for _ in range(ROUNDS):
        gained = np.einsum("i,ij->j", weight / (np.einsum("ij,j->i", support, mix) + background), support)
        mix *= (gained + 1e-3) / ((node_weight / (offered @ mix + usual)) @ offered + 1e-2)
    return mix, float(np.average(background / (support @ mix + background), weights=weight))


def _unseen(counts: np.ndarray, share: float) -> np.ndarray:
    """A word's visible holders are a binomial sample of its true ones, whose spread over words is fitted by EM."""
    expected = np.arange(counts.max() + 1) * (1 - share) / share
    # Above this the visible count speaks for itself.
    seen, words = np.unique(np.minimum(counts, 100), return_counts=True)
    true = np.unique(np.geomspace(1, 1.5 * seen[-1] / share + 5, 80).round())
    lost = np.maximum(true - seen[:, None], 0)
    ways = gammaln(true + 1) - gammaln(seen + 1)[:, None] - gammaln(lost + 1)
    likelihood = np.exp(ways + seen[:, None] * np.log(share) + lost * np.log1p(-share)) * (true >= seen[:, None])
    likelihood /= 1 - (1 - share) ** true
    prior = np.ones(len(true))
    for _ in range(ROUNDS):
        posterior = likelihood * prior + 1e-300
        posterior /= posterior.sum(axis=1, keepdims=True)
        prior = words @ posterior
    few = seen <= 50
    expected[seen[few]] = (posterior * lost).sum(axis=1)[few]
    return expected
