"""Runs Plans and Cypher against the graph."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from qa_agent.compiler import Query, compile_plan
from qa_agent.execution.cheapest import with_cheapest_links
from qa_agent.execution.likeness import with_likenesses, with_shown_likenesses
from qa_agent.execution.networks import with_network_values
from qa_agent.execution.topics import TopicSearch
from qa_agent.graph import Graph, Rows
from qa_agent.graph.values import plain
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.linking.live import with_own_edges
from qa_agent.plan import Checked, Plan, check
from qa_agent.planners.checks import vet_foreign_cypher
from qa_agent.secrecy import Secrecy


@dataclass(frozen=True)
class Result:
    plan: Checked
    query: Query
    rows: Rows

    @cached_property
    def empty(self) -> bool:
        """No rows, or only a count of none."""
        only_totals = all(term.aggregates() for term in self.plan.stages[-1].columns.values())
        return not self.rows.rows or (only_totals and not any(self.rows.rows[0]))


@dataclass(frozen=True)
class Runner:
    """The graph and its current index, for one question."""

    graph: Graph
    graph_index: GraphIndex
    limit: int
    topics: TopicSearch

    @property
    def fingerprint(self) -> str:
        return self.graph_index.snapshot.fingerprint

    def link(self, text: str) -> Linked:
        linked = self.graph_index.linker.link(text)
        return with_own_edges(linked, self.graph_index.catalog, self.graph)

    def prepare(self, plan: Plan) -> Checked:
        """The checked Plan with what is worked out before its query runs: topics, likenesses and network measures."""
        checked = self.topics.with_matches(check(plan, self.graph_index.catalog), self.graph_index)
        return with_network_values(with_likenesses(checked, self.topics, self.graph_index), self.graph)

    def run(self, plan: Plan, timeout: float | None = None) -> Result:
        """The result's query is the one to show. `read` compiles the one that runs, which may hold element ids."""
        checked = self.topics.with_passages(self.prepare(plan), self.limit, timeout)
        result = Result(checked, compile_plan(checked), self.read(checked, self.limit, timeout))
        last = checked.stages[-1]
        if _has_look_alike_rows(result):
            # Marked columns may gain a key or a date that tells the rows apart. If any does, run again.
            last.look_alike = [name for name, column in last.columns.items() if column.kind == "node"]
            if (query := compile_plan(checked)).sources != result.query.sources:
                result = Result(checked, query, self.read(checked, self.limit, timeout))
        if checked.likenesses:
            shortened = with_shown_likenesses(checked, result.rows, result.query.sources)
            result = Result(checked, compile_plan(shortened), result.rows)
        return result

    def read(self, plan: Checked, limit: int | None = None, timeout: float | None = None, around: str = "{}") -> Rows:
        """`around` is Cypher that holds the Plan's query in place of its braces."""
        query = compile_plan(with_cheapest_links(plan, self.graph), seek=True)
        found = self.graph.read(around.format(query.cypher), query.parameters, limit=limit, timeout=timeout)
        return as_plain(found, self.graph_index.secrecy)

    def run_foreign(self, cypher: str, parameters: dict[str, Any]) -> Rows:
        """Run Cypher that is not the user's own."""
        vet_foreign_cypher(cypher, parameters, self.graph, self.graph_index)
        return as_plain(self.graph.read(cypher, parameters, limit=self.limit), self.graph_index.secrecy)


def _has_look_alike_rows(result: Result) -> bool:
    """Whether two rows are about different things that nothing but their figures tells apart."""
    stage = result.plan.stages[-1]
    naming = [at for at, (column, _) in enumerate(result.query.sources) if not stage.is_measure(column)]
    return len({repr([row[at] for at in naming]) for row in result.rows.rows}) < len(result.rows.rows)


def as_plain(found: Rows, secrecy: Secrecy) -> Rows:
    return Rows(found.columns, [[plain(cell, secrecy) for cell in row] for row in found.rows], found.truncated)
