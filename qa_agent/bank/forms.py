"""The shapes of the vocabulary's entries and of qa-agent.yaml. Importing pydantic is slow, so this is read lazily."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter

Text = Annotated[str, Field(max_length=2000)]
Phrases = Annotated[list[Text], BeforeValidator(lambda given: [given] if isinstance(given, str) else given or [])]


class Form(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class Label(Form):
    nouns: Phrases = []
    show: Phrases = []
    date: Text = ""
    person: bool | None = None


class Quantity(Form):
    nouns: Phrases = []
    verbs: Phrases = []
    more: Phrases = []
    less: Phrases = []
    units: dict[Text, Annotated[float, Field(gt=0, allow_inf_nan=False)]] = {}
    total: Literal["sum", "avg", ""] = ""


class Property(Quantity):
    copies: bool = False
    asks: Text = ""


class Measure(Quantity):
    formula: Text


class Filter(Form):
    when: Text
    words: Phrases = []


class Link(Form):
    verbs: Phrases = []
    reverse: Phrases = []
    start: Phrases = []
    end: Phrases = []
    nouns: Phrases = []
    start_rank: Phrases = []
    end_rank: Phrases = []
    mutual: bool | None = None
    reads: Text = ""
    asks: Phrases = []


class Step(Form):
    id: Text
    origin: Text = Field("", alias="from")
    via: Text
    max: int = 1
    flags: Phrases = []


class Stage(Form):
    steps: list[Step] = []
    where: Phrases = []
    show: Phrases
    order: Phrases = []
    top: int = 0
    per: Phrases = []


class Mention(Form):
    text: Text = ""
    of: Text
    values: Annotated[dict[Text, Annotated[list[int | float | str], Field(min_length=1)]], Field(min_length=1)]
    count: int = 1


class Plan(Form):
    stages: list[Stage]
    mentions: dict[Text, Mention] = {}


class Approved(Form):
    question: Text
    plan: Plan | None = None
    cypher: str = ""
    follow_up: bool = False
    rows: list[list[Any]] | None = None


ENTRIES: dict[str, Any] = {
    "labels": Label,
    "properties": Property,
    "links": Link,
    "measures": Measure,
    "filters": Filter,
    "values": dict[Text, Phrases],
    "approved": Approved,
    "plan": Plan,
    "ignore": Phrases,
    "hidden": Phrases,
}
_adapters: dict[str, TypeAdapter[Any]] = {}


def shaped(section: str, given: Any) -> Any:
    """The entry as plain values without its defaults. Raises pydantic's ValidationError."""
    if section not in _adapters:
        _adapters[section] = TypeAdapter(ENTRIES[section])
    adapter = _adapters[section]
    return adapter.dump_python(adapter.validate_python(given), exclude_defaults=True, by_alias=True)
