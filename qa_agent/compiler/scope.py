"""The names of one query's variables and parameters, kept clear of each other and of the Plan's."""

from typing import Any

from qa_agent.cypher.text import quote
from qa_agent.plan.checked import Checked, CheckedStage
from qa_agent.plan.expressions import Computed
from qa_agent.text import unused

# The printer, the function registry, catalog/stored.py and cypher/similarity.py bind these. A Plan's are renamed.
RESERVED = {
    *("item", "part", "ms", "i", "sums", "span", "row", "rows", "ranked", "values", "results", "first", "last"),
    *("near_", "far_", "via_", "by_", "type_", "degree_", "found_", "turn_", "pair_", "sum_", "part_"),
}


class Scope:
    def __init__(self, plan: Checked) -> None:
        self.catalog = plan.catalog
        self.parameters: dict[str, Any] = {}
        self.matches, self.likenesses = plan.matches, plan.likenesses
        self._parameter_names: dict[tuple[str, str], str] = {}
        self._planned = {name for stage in plan.stages for name in (*_variables(stage), *stage.columns)}
        self._helpers = set(RESERVED)
        self._in_stage: set[str] = set()
        self._renamed = {name: self.helper(name) for name in sorted(self._planned & RESERVED)}

    def enter(self, stage: CheckedStage) -> None:
        self._in_stage = _variables(stage)

    def variable(self, name: str) -> str:
        """The name as Cypher."""
        return quote(self._renamed.get(name, name))

    def helper(self, wanted: str) -> str:
        """A name that no stage uses."""
        name = unused(wanted, self._planned | self._helpers | self._in_stage)
        self._helpers.add(name)
        return name

    def value(self, wanted: str) -> str:
        """A name for a value worked out in this stage."""
        name = unused(wanted, self._helpers | self._in_stage)
        self._in_stage.add(name)
        return name

    def parameter(self, value: Any, wanted: str = "") -> str:
        """The Cypher for a parameter that holds the value."""
        key = wanted, repr(value)
        if key not in self._parameter_names:
            number = 1 + sum(not name for name, _ in self._parameter_names)
            self._parameter_names[key] = unused(wanted or f"p{number}", self.parameters, "_")
            self.parameters[self._parameter_names[key]] = value
        return f"${quote(self._parameter_names[key])}"


def _variables(stage: CheckedStage) -> set[str]:
    return {*stage.variables(), *(part.name for part in stage.expressions() if isinstance(part, Computed))}
