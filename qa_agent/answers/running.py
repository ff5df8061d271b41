"""Runs Plans and Cypher against the graph."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from qa_agent.bank import Knowledge
from qa_agent.errors import Refused
from qa_agent.graph import Graph, Rows
from qa_agent.graph.values import plain
from qa_agent.plan import Checked, Plan, Query, check, compile_plan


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
    graph: Graph
    knowledge: Knowledge
    changed: bool
    limit: int

    def run(self, plan: Plan) -> Result:
        checked = check(plan, self.knowledge.catalog)
        return Result(checked, compile_plan(checked), self.read(checked, self.limit))

    def read(self, plan: Checked, limit: int | None = None, timeout: float | None = None, around: str = "{}") -> Rows:
        query = compile_plan(plan, seek=not self.changed)
        return self._plain(self.graph.read(around.format(query.cypher), query.parameters, limit=limit, timeout=timeout))

    def guarded(self, cypher: str, parameters: dict[str, Any] | None = None, foreign: bool = False) -> Rows:
        """`foreign` Cypher is not the user's own, so it must use known names and leave hidden properties alone."""
        from qa_agent.graph.guard import guarded_read

        if foreign:
            _refuse_hidden(cypher, self.knowledge)
        return self._plain(guarded_read(self.graph, cypher, parameters, limit=self.limit, strict_names=foreign))

    def vet(self, cypher: str, parameters: dict[str, Any]) -> None:
        """Raise if foreign Cypher could not run. Nothing is run, so no stored value can reach the message."""
        from qa_agent.graph.guard import vet

        _refuse_hidden(cypher, self.knowledge)
        vet(self.graph, cypher, parameters, strict_names=True)

    def _plain(self, found: Rows) -> Rows:
        rows = [[plain(cell, self.knowledge.hides) for cell in row] for row in found.rows]
        return Rows(found.columns, rows, found.truncated)


def _refuse_hidden(cypher: str, knowledge: Knowledge) -> None:
    from qa_agent.graph.cypher import tokens
    from qa_agent.graph.guard import names_in

    if not knowledge.hidden_names:
        return
    if names_in(cypher) & knowledge.hidden_names:
        raise Refused("The query reads a hidden property.")
    parts = list(tokens(cypher))
    for before, token, after, close in zip(parts, parts[1:], parts[2:], parts[3:], strict=False):
        # n[name] can spell a hidden property without naming it.
        subscript = token.text == "[" and (before.kind in ("word", "quoted") or before.text in (")", "]", "}"))
        keyword = before.text.upper() in ("IN", "UNWIND", "RETURN", "WITH", "THEN", "ELSE", "DISTINCT", "WHERE", "BY")
        counted = (
            (after.kind in ("number", "string") and close.text in ("]", "."))
            or after.text in (".", "-")
            and close.kind != "word"
        )
        if subscript and not keyword and not counted:
            raise Refused("The query picks properties by a computed name, and this graph has hidden ones.")
