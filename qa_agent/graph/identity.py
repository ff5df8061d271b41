"""Telling a node from another that has taken its id: Neo4j hands a deleted node's id out again within seconds."""

from collections.abc import Iterable
from hashlib import blake2b

EMBEDDING = "qa_embedding"
SEARCH_RANK = "qa_search_rank"
SEARCH_SCORE = "qa_search_score"
SEARCH_VECTOR = "qa_search_vector"
NETWORK_MEASURES = ("qa_pagerank", "qa_betweenness", "qa_closeness", "qa_triangles", "qa_community", "qa_component")
# Listed, not matched by prefix: a user's own `qa_status` is not ours to touch.
OURS = (EMBEDDING, SEARCH_RANK, SEARCH_SCORE, SEARCH_VECTOR, *NETWORK_MEASURES)

# Cypher that binds `n` to the node with each of $ids, and `i` to its place there.
EACH = "UNWIND range(0, size($ids) - 1) AS i MATCH (n) WHERE elementId(n) = $ids[i]"
# Cypher for what the node `n` is known by: the start of each of the user's properties or, with none, its neighbours.
TRAITS = f"""CASE WHEN all(key IN keys(n) WHERE key IN {list(OURS)})
THEN [(n)--(other) | elementId(other)]
ELSE [key IN keys(n) WHERE NOT key IN {list(OURS)} | key + '=' + left(coalesce(toStringOrNull(n[key]),
  toStringOrNull(head([] + n[key])), ''), 100)] END"""


def digest(labels: Iterable[str], traits: Iterable[str]) -> int:
    text = "\0".join(sorted(labels) + sorted(traits))
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)
