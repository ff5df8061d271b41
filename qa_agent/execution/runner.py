"""Runs Plans and Cypher against the graph."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from qa_agent.compiler import Query, compile_plan
from qa_agent.errors import QaError, Refused
from qa_agent.graph import Graph, Rows
from qa_agent.graph.values import plain
from qa_agent.index import GraphIndex
from qa_agent.index.freshness import still_fits
from qa_agent.linking import live
from qa_agent.plan import Checked, Plan, check


class Outdated(QaError):
    """A property that the Plan reads is no longer stored as the catalog says."""


@dataclass(frozen=True)
class Result:
    plan: Checked
    query: Query
    rows: Rows

    @cached_property
    def empty(self) -> bool:
        """No rows, or only a count of none."""
        totals = all(term.aggregates() for term in self.plan.stages[-1].columns.values())
        return not self.rows.rows or (totals and not any(self.rows.rows[0]))


@dataclass(frozen=True)
class Runner:
    """Serves one question. `changed` says that the graph has been written to since it was indexed."""

    graph: Graph
    graph_index: GraphIndex
    changed: bool
    limit: int
    _verified: set[tuple[str, str]] = field(default_factory=set)

    @property
    def state(self) -> str:
        """The graph's fingerprint, if it is as it was indexed."""
        return "" if self.changed else self.graph_index.snapshot.fingerprint

    def run(self, plan: Plan, timeout: float | None = None) -> Result:
        checked = check(plan, self.graph_index.catalog)
        if self.changed:
            self._verify(checked)
        return Result(checked, compile_plan(checked), self.read(checked, self.limit, timeout))

    def read(self, plan: Checked, limit: int | None = None, timeout: float | None = None, around: str = "{}") -> Rows:
        query = compile_plan(plan, seek=not self.changed)
        found = self.graph.read(around.format(query.cypher), query.parameters, limit=limit, timeout=timeout)
        return as_plain(found, self.graph_index.hides)

    def refreshed(self, plan: Plan, strict: bool = True) -> Plan:
        """A Plan of an earlier day or turn, with each name counted again. If `strict`, one that is gone is refused."""
        catalog, mentions = self.graph_index.catalog, {}
        for name, one in plan.mentions.items():
            owner = catalog.owners.get(one.owner)
            known = owner and all(part in owner.properties for part in one.properties)
            found = live.recounted(self.graph, catalog, [one]) if known else []
            if strict and not found:
                raise Refused(f'"{one.shown}" is no longer in the graph. Ask again with the name that it has now.')
            mentions[name] = found[0] if found else replace(one, ids=())
        return replace(plan, mentions=mentions)

    def guarded(self, cypher: str, parameters: dict[str, Any]) -> Rows:
        """Run Cypher that is not the user's own, so it must use known names and leave hidden properties alone."""
        self.vet(cypher, parameters)
        return as_plain(self.graph.read(cypher, parameters, limit=self.limit), self.graph_index.hides)

    def vet(self, cypher: str, parameters: dict[str, Any]) -> None:
        """Raise if such Cypher could not run. Nothing is run, so no stored value can reach the message."""
        from qa_agent.cypher.guard import check_text, vet
        from qa_agent.cypher.hiding import refuse_hidden

        check_text(cypher, parameters)
        refuse_hidden(cypher, self.graph_index.hidden_names)
        vet(self.graph, cypher, parameters, strict_names=True)

    def _verify(self, plan: Checked) -> None:
        for term in plan.terms():
            owner = term.args[0].owner if term.op == "property" else None
            if owner and (owner.key, term.about.name) not in self._verified:
                if not still_fits(self.graph, owner, term.about):
                    raise Outdated(f"{owner.name}.{term.about.name} is being rewritten. Ask again when that is done.")
                self._verified.add((owner.key, term.about.name))


def as_plain(found: Rows, hidden: Callable[[str], bool]) -> Rows:
    return Rows(found.columns, [[plain(cell, hidden) for cell in row] for row in found.rows], found.truncated)
