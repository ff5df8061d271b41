"""The Plan: a plain frozen value that every planner writes. docs/plan.md says what it means.

The fields of Step and Stage are the one declaration of their shape. Their stored form derives from them.
"""

from dataclasses import Field, dataclass, field, fields
from typing import Any, TypeVar

from qa_agent.errors import QaError


class PlanError(QaError):
    """A Plan does not fit the catalog or the language. The message is written so that a model can repair it."""


@dataclass(frozen=True)
class Mention:
    """Words of a question, and the stored values that they stand for: one test for each property."""

    text: str
    owner: str
    tests: tuple[tuple[str, tuple[Any, ...]], ...]
    count: int = 1
    score: float = field(default=1.0, compare=False)
    span: tuple[int, int] = field(default=(0, 0), compare=False)
    ids: tuple[str, ...] = field(default=(), compare=False)
    pointed: bool = field(default=False, compare=False)  # taken from an earlier answer's rows, so never sent to a model

    @property
    def shown(self) -> str:
        return " ".join(str(values[0]).strip() for _, values in self.tests)

    @property
    def properties(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.tests)

    def to_dict(self) -> dict[str, Any]:
        values = {name: list(spellings) for name, spellings in self.tests}
        return {"text": self.text, "of": self.owner, "values": values, "count": self.count}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Mention":
        tests = tuple((name, tuple(spellings)) for name, spellings in data["values"].items())
        return cls(data.get("text", ""), data["of"], tests, data.get("count", 1))


@dataclass(frozen=True)
class Step:
    id: str
    origin: str = field(metadata={"stored_as": "from", "if_absent": ""})
    via: str
    max: int = 1
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Stage:
    steps: tuple[Step, ...] = ()
    where: tuple[str, ...] = ()
    show: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    top: int = 0
    per: tuple[str, ...] = ()

    @property
    def expressions(self) -> tuple[str, ...]:
        return (*self.where, *self.show, *self.order, *self.per)

    def to_dict(self) -> dict[str, Any]:
        return _to_dict(self) | {"steps": [_to_dict(step) for step in self.steps]}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Stage":
        return _from_dict(cls, data | {"steps": [_from_dict(Step, step) for step in data.get("steps", ())]})


@dataclass(frozen=True)
class Plan:
    """`assumptions` are sentences that say how the planner took the question, such as "Denver is taken as DEN"."""

    stages: tuple[Stage, ...]
    mentions: dict[str, Mention] = field(default_factory=dict, hash=False)
    assumptions: tuple[str, ...] = field(default=(), compare=False)

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = {
            "stages": [stage.to_dict() for stage in self.stages],
            "mentions": {name: mention.to_dict() for name, mention in self.mentions.items()},
        }
        if self.assumptions:
            data["assumptions"] = list(self.assumptions)
        return data

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Plan":
        mentions = {name: Mention.from_dict(mention) for name, mention in data.get("mentions", {}).items()}
        return cls(tuple(map(Stage.from_dict, data["stages"])), mentions, tuple(data.get("assumptions", ())))


Part = TypeVar("Part", Step, Stage)


def stored_name(declared: Field[Any]) -> str:
    """A field's name in JSON and YAML."""
    return str(declared.metadata.get("stored_as", declared.name))


def stored_default(declared: Field[Any]) -> Any:
    """What a field holds when JSON or YAML leaves it out, or `dataclasses.MISSING` if it must be there."""
    return declared.metadata.get("if_absent", declared.default)


def _to_dict(part: Step | Stage) -> dict[str, Any]:
    values = ((declared, getattr(part, declared.name)) for declared in fields(part))
    return {
        stored_name(declared): list(value) if isinstance(value, tuple) else value
        for declared, value in values
        if value != declared.default
    }


def _from_dict(shape: type[Part], data: dict[str, Any]) -> Part:
    values = (data.get(stored_name(declared), stored_default(declared)) for declared in fields(shape))
    arguments: list[Any] = [tuple(value) if isinstance(value, list) else value for value in values]
    return shape(*arguments)
