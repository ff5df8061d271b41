"""The names of one query's variables and parameters, kept clear of each other and of the Plan's."""

from typing import Any

from qa_agent.cypher.text import quote
from qa_agent.plan.checked import Checked, CheckedStage
from qa_agent.text import unused

# Bound inside casts, comprehensions and graph/similarity.py, where they would hide a Plan's name.
_INNER = {"item", "part", "ms", "i", "near_", "far_"}
_INNER |= {"via_", "by_", "type_", "degree_", "found_", "turn_", "pair_", "sum_", "part_"}


class Scope:
    def __init__(self, plan: Checked) -> None:
        self.parameters: dict[str, Any] = {}
        self._keys: dict[tuple[str, str], str] = {}
        self._planned = {name for stage in plan.stages for name in (*stage.variables(), *stage.columns)}
        self._helpers, self._staged = set(_INNER), set[str]()
        self._renamed = {name: self.helper(name) for name in sorted(self._planned & _INNER)}

    def enter(self, stage: CheckedStage) -> None:
        self._staged = set(stage.variables())

    def variable(self, name: str) -> str:
        return quote(self._renamed.get(name, name))

    def listed(self, names: list[str]) -> str:
        return ", ".join(map(self.variable, names))

    def helper(self, wanted: str) -> str:
        """A name that no stage uses."""
        name = unused(wanted, self._planned | self._helpers | self._staged)
        self._helpers.add(name)
        return name

    def value(self, wanted: str) -> str:
        """A name for a value worked out in this stage."""
        name = unused(wanted, self._helpers | self._staged)
        self._staged.add(name)
        return name

    def parameter(self, value: Any, wanted: str = "") -> str:
        key = wanted, repr(value)
        if key not in self._keys:
            number = 1 + sum(not name for name, _ in self._keys)
            self._keys[key] = unused(wanted or f"p{number}", self.parameters, "_")
            self.parameters[self._keys[key]] = value
        return f"${quote(self._keys[key])}"
