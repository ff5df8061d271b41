"""Turns a checked Plan into Cypher: it is lowered to a tree of operators, which is then printed."""

from dataclasses import dataclass
from typing import Any

from qa_agent.catalog.stored import link_pattern
from qa_agent.compiler.lowering import lower
from qa_agent.compiler.printer import Printer
from qa_agent.compiler.scope import Scope
from qa_agent.plan import Checked
from qa_agent.plan.cheapest import CheapestSearch
from qa_agent.plan.expressions import Node

__all__ = ["Query", "compile_links", "compile_plan"]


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


def compile_links(plan: Checked, search: CheapestSearch) -> Query:
    """Each link that the search may take: the ids of its ends and its own, its cost, and whether a path may go on."""
    assert search.step.hop is not None
    scope = Scope(plan)
    printer = Printer(plan.catalog, scope, seek=False)
    on_links = [printer.for_element(test) for test in search.along if not isinstance(test.element, Node)]
    on_nodes = [printer.for_element(test) for test in search.along if isinstance(test.element, Node)]
    passable = f"size([item IN [far_] WHERE {_all_of(on_nodes)}]) = 1"
    cypher = (
        f"MATCH (near_){link_pattern(search.step.hop, plan.catalog, 'item')}(far_) WHERE {_all_of(on_links)}\n"
        f"RETURN elementId(near_), elementId(far_), elementId(item), {printer.for_element(search.cost)}, {passable}"
    )
    return Query(cypher, scope.parameters)


def _all_of(tests: list[str]) -> str:
    return " AND ".join(f"({test})" for test in tests) or "true"
