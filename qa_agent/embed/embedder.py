"""The way in. Array libraries are imported by the methods that use them, so `similar` starts quickly."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from qa_agent import progress
from qa_agent.algorithms.writes import EMBEDDING, Writer, Written
from qa_agent.cypher import similarity
from qa_agent.cypher.text import quote
from qa_agent.embed import memory
from qa_agent.embed.recipe import COMBINED, PREDICT_RECIPE, PREDICTORS, Recipe
from qa_agent.errors import Refused, UsageError
from qa_agent.graph import Graph
from qa_agent.secrecy import Secrecy

if TYPE_CHECKING:
    from qa_agent.algorithms.arrays import GraphArrays
    from qa_agent.embed.prediction import Prediction

__all__ = ["Alike", "Embedder", "Recipe"]

RANKINGS = ("shared", "vectors")
_NAMED_NODE = "MATCH (a) WHERE elementId(a) = $id"
MOST_RESULTS = 10_000
_PREDICT_TABLES = 12  # two for each of up to five graphs, and two to train in


class Alike(NamedTuple):
    """Nodes are given by element id. `cosine` is None where either node has no vector."""

    node: str
    shared: int
    cosine: float | None
    through: list[str]
    ties_unlisted: bool
    """Whether a node that was cut from the list has the same score."""


class Embedder:
    def __init__(self, graph: Graph, home: Path, secrecy: Secrecy | None = None) -> None:
        self.graph, self._home, self.secrecy = graph, home, secrecy or Secrecy()
        self._writer = Writer(graph, home)

    def embed(
        self, recipe: Recipe | None = None, vector_index: bool = False, confirm: Callable[[int], None] | None = None
    ) -> Written:
        """Replace `qa_embedding`. Before training, `confirm` is told the most nodes to be written, and may raise."""
        from qa_agent.embed import methods

        recipe = recipe or Recipe()
        recipe.check_used_by(recipe.method)
        arrays = self._arrays(recipe, 2)

        def allow(nodes: int) -> None:
            if confirm:
                confirm(nodes)
            self._writer.check(arrays, [EMBEDDING], vector_index)

        if recipe.method == "pte":
            from qa_agent.algorithms.reading import Reader
            from qa_agent.embed import pte

            text = pte.read((node, text) for node, _, text in Reader(self.graph, arrays, self.secrecy).texts())
            allow(len(text.nodes))
            nodes, values = pte.learn(arrays, text, recipe)
        else:
            given, recipe = recipe, methods.complete(arrays, recipe)
            if recipe != given:
                progress.tell(f"Using {recipe.flags()}")
            rule = methods.rule_for(arrays, recipe)
            allow(rule.adjacency.touched)
            nodes, values = methods.learn(arrays, recipe, rule)
        if len(nodes) < arrays.count:
            lack = "have no words" if recipe.method == "pte" else "are on no walk"
            progress.tell(f"{arrays.count - len(nodes):,} of {arrays.count:,} nodes {lack}, and get no vector.")
        origin = f"embed {recipe.flags()}"
        return self._writer.replace(arrays, nodes, {EMBEDDING: values}, origin, asdict(recipe), vector_index)

    def similar(self, element_id: str, label: str, top: int = 10, by: str = RANKINGS[0]) -> list[Alike]:
        """The nodes with the label that are most like the given one. Raises Refused if there is nothing to go by."""
        check_top(top)
        if by not in RANKINGS:
            raise UsageError(f'Cannot rank by "{by}". Choose from: {", ".join(RANKINGS)}.')
        unfinished, use_vectors = self.vectors_are_unfinished(), self._has_vector(element_id)
        whole_label = f"MATCH (b:{quote(label)}) WHERE b <> a"
        two_hops = f"MATCH (a)--(x)--(b:{quote(label)}) WHERE a <> x <> b <> a WITH a, b, count(DISTINCT x) AS n"
        if by == "vectors":
            if not use_vectors:
                cause = "The last write of vectors did not finish" if unfinished else "That node has no stored vector"
                raise Refused(f"{cause}. Run `qa-agent embed`, or leave out --by vectors.")
            found = self._best(element_id, whole_label, similarity.closeness("a", "b"), top, use_vectors)
        else:
            # Any shared neighbour outranks any vector, so the whole label is read only to fill a short list.
            score = similarity.score("a", "b", use_vectors, counted="n")
            found = self._best(element_id, two_hops, score, top, use_vectors)
            if len(found) < top and use_vectors:
                found = self._best(element_id, whole_label, similarity.score("a", "b"), top, use_vectors)
        if not found:
            advice = "" if use_vectors else similarity.NOTHING_SHARED
            raise Refused(f"No other {label} can be compared with it. {advice}")
        return found

    def explain(self, element_id: str, scores: dict[str, float], top: int) -> list[Alike]:
        """The nodes with the best of these scores, which are by element id, each with what it shares with the node."""
        candidates = "MATCH (b) WHERE elementId(b) IN keys($scores)"
        return self._best(element_id, candidates, "$scores[elementId(b)]", top, self._has_vector(element_id), scores)

    def _has_vector(self, element_id: str) -> bool:
        stored = self.graph.read(f"{_NAMED_NODE} RETURN a.{EMBEDDING} IS NOT NULL", {"id": element_id}).rows
        return stored == [[True]] and not self.vectors_are_unfinished()

    def vectors_are_unfinished(self) -> bool:
        return self._writer.is_unfinished(EMBEDDING)

    def _best(
        self,
        element_id: str,
        candidates: str,
        score: str,
        top: int,
        use_vectors: bool,
        scores: dict[str, float] | None = None,
    ) -> list[Alike]:
        """`candidates` is Cypher that binds `b`, and `score` an expression over `a` and `b`."""
        cosine = f"2 * {similarity.closeness('a', 'b')} - 1" if use_vectors else "null"
        cypher = f"""{_NAMED_NODE} {candidates}
            WITH a, b, {score} AS score WHERE score IS NOT NULL
            WITH a, b, score ORDER BY score DESC, elementId(b) LIMIT $top
            RETURN elementId(b), {similarity.shared_count("a", "b")}, {cosine},
                [node IN {similarity.shared("a", "b")} | elementId(node)], score"""
        rows = self.graph.read(cypher, {"id": element_id, "top": top + 1, "scores": scores}).rows
        first_unlisted_score = rows[top][-1] if len(rows) > top else None
        return [Alike._make([*row[:-1], row[-1] == first_unlisted_score]) for row in rows[:top]]

    def predict(
        self,
        type: str,
        top: int = 20,
        method: str = COMBINED,
        compare: Sequence[str] = (),
        element_id: str | None = None,
        recipe: Recipe = PREDICT_RECIPE,
    ) -> "Prediction":
        """Guess missing links of the type, for one node if it is given. Nothing is written to the graph."""
        from qa_agent.embed.prediction import predict

        check_top(top)
        for name in (method, *compare):
            if name not in PREDICTORS:
                raise UsageError(f'There is no predictor "{name}". Choose from: {", ".join(PREDICTORS)}.')
        recipe.check_used_by(method, *compare, Recipe.method)
        arrays = self._arrays(recipe, _PREDICT_TABLES)
        node = None if element_id is None else int(arrays.positions([element_id])[0])
        return predict(arrays, type, recipe, method, compare, top, node)

    def _arrays(self, recipe: Recipe, tables: int) -> "GraphArrays":
        from qa_agent.algorithms.arrays import graph_size, read_arrays

        memory.check(*graph_size(self.graph), recipe, tables)
        return read_arrays(self.graph, self._home)


def check_top(top: int) -> None:
    if not 1 <= top <= MOST_RESULTS:
        raise UsageError(f"--top is {top}. Give a number from 1 to {MOST_RESULTS:,}.")
