"""Turns a checked Plan into Cypher: it is lowered to a tree of operators, which is then printed."""

from dataclasses import dataclass
from typing import Any

from qa_agent.compiler.lowering import lower
from qa_agent.compiler.printer import Printer
from qa_agent.compiler.scope import Scope
from qa_agent.plan import Checked

__all__ = ["Query", "compile_plan"]


@dataclass(frozen=True)
class Query:
    """`sources` gives, for each column of the result, the Plan's column and the property shown, if it is a node's."""

    cypher: str
    parameters: dict[str, Any]
    sources: tuple[tuple[str, str], ...] = ()


def compile_plan(plan: Checked, seek: bool = False, sort: bool = True) -> Query:
    """With `seek`, named nodes are also found by element id, which holds only while the graph is unchanged.

    Without `sort`, rows come in any order unless the Plan gives one, so that an outer limit can stop it early.
    """
    scope = Scope(plan)
    operators, cells = lower(plan, scope, sort)
    printer = Printer(plan.catalog, scope, seek)
    cypher = "\n".join(printer.lines(operators))
    return Query(cypher, scope.parameters, tuple((cell.column, cell.shown) for cell in cells))
