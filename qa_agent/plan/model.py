"""The Plan: a plain frozen value that both planners write. docs/plan.md says what it means."""

from dataclasses import dataclass, field
from typing import Any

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


@dataclass(frozen=True)
class Step:
    id: str
    origin: str
    via: str
    max: int = 1
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Stage:
    steps: tuple[Step, ...]
    where: tuple[str, ...] = ()
    show: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    top: int = 0
    per: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, without empty fields."""
        steps = [
            {"id": step.id, "from": step.origin, "via": step.via}
            | ({"max": step.max} if step.max != 1 else {})
            | ({"flags": list(step.flags)} if step.flags else {})
            for step in self.steps
        ]
        rest = {name: getattr(self, name) for name in ("where", "show", "order", "top", "per")}
        return {"steps": steps} | {k: list(v) if isinstance(v, tuple) else v for k, v in rest.items() if v}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Stage":
        steps = tuple(
            Step(step["id"], step.get("from", ""), step["via"], step.get("max", 1), tuple(step.get("flags", ())))
            for step in data.get("steps", ())
        )
        where, show, order, per = (tuple(data.get(name, ())) for name in ("where", "show", "order", "per"))
        return cls(steps, where, show, order, data.get("top", 0), per)


@dataclass(frozen=True)
class Plan:
    stages: tuple[Stage, ...]
    mentions: dict[str, Mention] = field(default_factory=dict, hash=False)

    def to_dict(self) -> dict[str, Any]:
        mentions = {
            name: {"text": one.text, "of": one.owner, "values": {k: list(v) for k, v in one.tests}, "count": one.count}
            for name, one in self.mentions.items()
        }
        return {"stages": [stage.to_dict() for stage in self.stages], "mentions": mentions}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Plan":
        mentions = {
            name: Mention(
                one.get("text", ""),
                one["of"],
                tuple((k, tuple(v)) for k, v in one["values"].items()),
                one.get("count", 1),
            )
            for name, one in data.get("mentions", {}).items()
        }
        return cls(tuple(map(Stage.from_dict, data["stages"])), mentions)
