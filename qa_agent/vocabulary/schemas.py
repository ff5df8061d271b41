"""The shapes of the vocabulary's entries and of qa-agent.yaml. Importing pydantic is slow, so this is read lazily."""

import dataclasses
import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, create_model, model_validator

from qa_agent.plan import model as plan

Text = Annotated[str, Field(max_length=2000)]
Phrases = Annotated[list[Text], BeforeValidator(lambda given: [given] if isinstance(given, str) else given or [])]

# `nouns: client, account` is two words. A Plan's expressions are Phrases, since they hold commas of their own.
Words = Annotated[Phrases, BeforeValidator(lambda given: _split(given) if isinstance(given, str) else given)]


def _split(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, given: Any) -> Any:
        """A field left empty, or null as some models write it, is a field left out."""
        if not isinstance(given, dict):
            return given
        return {str(name).strip().lower(): value for name, value in given.items() if value is not None}


class Label(Entry):
    nouns: Words = []
    show: Words = []
    date: Text = ""
    person: bool | None = None


class Quantity(Entry):
    nouns: Words = []
    verbs: Words = []
    more: Words = []
    less: Words = []
    units: dict[Text, Annotated[float, Field(gt=0, allow_inf_nan=False)]] = {}
    total: Literal["sum", "avg", ""] = ""


class Property(Quantity):
    copies: bool = False
    asks: Text = ""


class Measure(Quantity):
    formula: Text


class Filter(Entry):
    when: Text
    words: Words = []


class Link(Entry):
    verbs: Words = []
    reverse: Words = []
    start: Words = []
    end: Words = []
    nouns: Words = []
    start_rank: Words = []
    end_rank: Words = []
    mutual: bool | None = None
    reads: Text = ""
    asks: Phrases = []


def _entry_like(declaration: Any, types: dict[Any, Any]) -> Any:
    """The entry with a dataclass's fields. `types` gives the stored form of each of their types."""
    declared: dict[str, Any] = {}
    for field in dataclasses.fields(declaration):
        default = plan.stored_default(field)
        default = {dataclasses.MISSING: ..., (): []}.get(default, default)
        declared[field.name] = (types[field.type], Field(default, alias=plan.stored_name(field)))
    return create_model(declaration.__name__, __base__=Entry, **declared)


_STORED_TYPES: dict[Any, Any] = {str: Text, int: int, tuple[str, ...]: Phrases}
Step = _entry_like(plan.Step, _STORED_TYPES)
Stage = _entry_like(plan.Stage, _STORED_TYPES | {tuple[plan.Step, ...]: list[Step]})  # type: ignore[valid-type]


class Mention(Entry):
    text: Text = ""
    of: Text
    values: Annotated[dict[Text, Annotated[list[int | float | str], Field(min_length=1)]], Field(min_length=1)]
    count: int = 1


class Plan(Entry):
    stages: list[Stage]  # type: ignore[valid-type]
    mentions: dict[Text, Mention] = {}
    assumptions: Phrases = []


class Expected(Entry):
    rows: int
    digest: Text = ""


class Approved(Entry):
    question: Text
    plan: Plan | None = None
    cypher: str = ""
    follow_up: bool = False
    asked: datetime.date | None = None
    expect: Expected | None = None


ENTRIES: dict[str, Any] = {
    "labels": Label,
    "properties": Property,
    "links": Link,
    "measures": Measure,
    "filters": Filter,
    "values": dict[Text, Words],
    "approved": Approved,
    "plan": Plan,
    "ignore": Words,
    "hidden": Words,
}
_adapters: dict[str, TypeAdapter[Any]] = {}


def normalize(section: str, given: Any) -> Any:
    """The entry as plain values without its defaults. Raises pydantic's ValidationError."""
    if section not in _adapters:
        _adapters[section] = TypeAdapter(ENTRIES[section])
    adapter = _adapters[section]
    return adapter.dump_python(adapter.validate_python(given), mode="json", exclude_defaults=True, by_alias=True)
