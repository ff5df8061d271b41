"""Runs Plans and Cypher against the graph."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from qa_agent.compiler import Query, compile_plan
from qa_agent.errors import QaError, Refused
from qa_agent.graph import Rows
from qa_agent.graph.values import plain
from qa_agent.index import Indexer
from qa_agent.index.freshness import still_fits
from qa_agent.linking import Linked
from qa_agent.plan import Checked, Plan, PlanError, check
from qa_agent.planners.checks import vet_foreign_cypher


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


class Runner:
    """The graph and its index, for one question. `changed` says that the graph was written to after it was indexed."""

    def __init__(self, indexer: Indexer, limit: int) -> None:
        self.graph, self.limit = indexer.graph, limit
        self.graph_index, self.changed = indexer.current()
        self._indexer = indexer
        self._verified: set[tuple[str, str]] = set()

    @property
    def fingerprint(self) -> str:
        """The graph's fingerprint, if it is as it was indexed."""
        return "" if self.changed else self.graph_index.snapshot.fingerprint

    def link(self, text: str) -> Linked:
        return self.graph_index.linker.link(text, self.graph if self.changed else None)

    def run(self, plan: Plan, timeout: float | None = None) -> Result:
        checked = check(plan, self.graph_index.catalog)
        if self._outgrown_property(checked):
            checked = self._check_with_new_index(plan)
        return Result(checked, compile_plan(checked), self.read(checked, self.limit, timeout))

    def read(self, plan: Checked, limit: int | None = None, timeout: float | None = None, around: str = "{}") -> Rows:
        """`around` is Cypher that holds the Plan's query in place of its braces."""
        query = compile_plan(plan, seek=not self.changed)
        found = self.graph.read(around.format(query.cypher), query.parameters, limit=limit, timeout=timeout)
        return as_plain(found, self.graph_index.hides)

    def run_foreign(self, cypher: str, parameters: dict[str, Any]) -> Rows:
        """Run Cypher that is not the user's own."""
        vet_foreign_cypher(cypher, parameters, self.graph, self.graph_index)
        return as_plain(self.graph.read(cypher, parameters, limit=self.limit), self.graph_index.hides)

    def _check_with_new_index(self, plan: Plan) -> Checked:
        self.graph_index, self.changed = self._indexer.current(self.graph_index.snapshot)
        self._verified.clear()
        try:
            checked = check(plan, self.graph_index.catalog)
        except PlanError as error:
            raise Refused(f"The graph has just changed. {error} Ask again.") from None
        if name := self._outgrown_property(checked):
            raise QaError(f"{name} is being rewritten. Ask again when that is done.")
        return checked

    def _outgrown_property(self, plan: Checked) -> str | None:
        """The name of a property that the Plan reads, and that is no longer stored as the catalog says."""
        if not self.changed:
            return None
        for term in plan.terms():
            owner = term.args[0].owner if term.op == "property" else None
            if owner and (owner.key, term.about.name) not in self._verified:
                if not still_fits(self.graph, owner, term.about):
                    return f"{owner.name}.{term.about.name}"
                self._verified.add((owner.key, term.about.name))
        return None


def as_plain(found: Rows, hidden: Callable[[str], bool]) -> Rows:
    return Rows(found.columns, [[plain(cell, hidden) for cell in row] for row in found.rows], found.truncated)
