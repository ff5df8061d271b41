"""How alike two nodes are, as Cypher. Questions and the `similar` command both rank by these expressions.

The count of shared neighbours comes first, because it foretells held-out ratings better than vectors do
(docs/embeddings.md). Each function takes the names of two node variables, written as Cypher.
"""

from qa_agent.graph.identity import EMBEDDING

REASONS = 3
NOTHING_SHARED = "Nodes are alike when they share a neighbour. To compare the rest too, run `qa-agent embed`."


def score(a: str, b: str, vectors: bool = True, counted: str = "") -> str:
    """The number of shared neighbours, plus a fraction from stored vectors that orders ties.

    It is null when there is no evidence: no shared neighbour, and no vectors on both nodes. Pass `vectors=False` if
    none are stored, for shorter Cypher with the same values. `counted` is the count, where the caller has it already.
    """
    count = f"nullIf({counted or shared_count(a, b)}, 0)"
    if not vectors:
        return count
    both = f"[{count}, floor({closeness(a, b)} * 9999) / 10000]"
    return f"reduce(sum_ = null, part_ IN {both} | coalesce(sum_ + part_, sum_, part_))"


def shared_count(a: str, b: str) -> str:
    return f"COUNT {{ MATCH ({a})--(via_)--({b}) WHERE via_ <> {a} AND via_ <> {b} RETURN DISTINCT via_ }}"


def closeness(a: str, b: str) -> str:
    """The cosine of the stored vectors, scaled to run from 0 to 1; null if either has none."""
    return f"vector.similarity.cosine({a}.{EMBEDDING}, {b}.{EMBEDDING})"


def shared(a: str, b: str, most: int = REASONS) -> str:
    """A list of the shared neighbours that say most: the least connected, from each relationship type in turn."""
    return (
        f"COLLECT {{ MATCH ({a})-[by_]-(via_)--({b}) WHERE via_ <> {a} AND via_ <> {b} "
        "WITH via_, min(type(by_)) AS type_ WITH via_, type_, COUNT { (via_)--() } AS degree_ "
        "ORDER BY degree_, elementId(via_) WITH type_, collect([via_, degree_]) AS found_ "
        f"UNWIND range(0, {most - 1}) AS turn_ WITH turn_, found_[turn_] AS pair_ WHERE pair_ IS NOT NULL "
        f"ORDER BY turn_, pair_[1], elementId(pair_[0]) LIMIT {most} RETURN pair_[0] }}"
    )
