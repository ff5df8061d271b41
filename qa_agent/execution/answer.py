"""What every interface shows."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from qa_agent.cypher.text import inline
from qa_agent.errors import QaError, Refused
from qa_agent.plan import Mention, Plan
from qa_agent.planners import Candidate, Source

if TYPE_CHECKING:
    import pandas


class Status(StrEnum):
    ANSWERED = "answered"
    AMBIGUOUS = "ambiguous"
    DECLINED = "declined"
    ERROR = "error"


@dataclass(frozen=True)
class Turn:
    """What a conversation remembers of an answer, for the next question to lean on and for a report's headings."""

    offers: tuple[Candidate, ...] = ()  # the candidate behind each of the answer's choices
    picked: Candidate | None = None  # the choice that the user made to get this answer
    is_follow_up: bool = False  # whether the question makes sense only after the one before
    fingerprint: str = ""  # the graph's, if it was just as it had been indexed
    things: tuple[Mention | None, ...] = ()  # what each of the first rows names
    basis: Plan | None = None  # what a follow-up builds on, where no Plan gave the answer
    offers_profiles: bool = False  # whether the choices are things to be told about
    kept_as: str = ""  # the name of the kept question that it answers, or that it became
    main_figure: int = -1  # the column to draw, where the summary speaks of another than the rows are ranked by
    is_search: bool = False  # whether those are the results of a keyword search
    lists_matches: bool = False  # whether its rows are texts about a topic, whose scores are not worth a chart
    is_guide: bool = False  # whether it only tells what can be asked, and so is no finding to hand on
    scope: str = ""  # what the rows are limited to, in words, by which a follow-up is headed
    follows: tuple[str, ...] = ()  # of a follow-up, the questions that it goes on from
    subjects: tuple[str, ...] = ()  # the nouns of the labels that the rows come from


@dataclass(frozen=True)
class Answer:
    """`message` says why there is no answer, or else joins the notes. docs/answers.md describes the other fields."""

    question: str
    status: Status
    message: str = ""
    notes: list[str] = field(default_factory=list)
    choices: list[str] = field(default_factory=list)
    reading: str = ""
    definitions: dict[str, str] = field(default_factory=dict)
    columns: list[str] = field(default_factory=list)
    rows: list[list[Any]] = field(default_factory=list)
    truncated: bool = False
    cypher: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    planner: Source | None = None
    model_calls: int = 0
    tokens: int = 0
    seconds: float = 0
    graph: str = ""
    id: Any = None
    summary: str = ""
    assumptions: list[str] = field(default_factory=list)
    confidence: float | None = None  # how likely the local parser holds it to be right
    titles: list[str] = field(default_factory=list)  # what people call the columns, which is their names by default
    cut_note: str = field(default="", repr=False)  # which of the notes says that rows were cut
    kinds: list[str] = field(default_factory=list, repr=False)  # each column's kind, such as date, where it is known
    units: list[str] = field(default_factory=list, repr=False)  # each column's unit, such as £, or nothing
    plan: Plan | None = field(default=None, repr=False)
    turn: Turn = field(default=Turn(), repr=False)

    def __post_init__(self) -> None:
        if len(self.titles) != len(self.columns):
            object.__setattr__(self, "titles", list(self.columns))
        if len(self.units) != len(self.columns):
            object.__setattr__(self, "units", [""] * len(self.columns))

    @property
    def answered(self) -> bool:
        return self.status == Status.ANSWERED

    @property
    def exit_status(self) -> int:
        if self.answered:
            return 0
        return QaError.exit_status if self.status == Status.ERROR else Refused.exit_status

    @property
    def heading(self) -> str:
        """The name under which it is kept, in words, or else the question."""
        name = re.sub("[-_]+", " ", self.turn.kept_as).strip()
        return name[0].upper() + name[1:] if name else self.question

    @property
    def chosen(self) -> str | None:
        """The choice that the user made to get this answer, as it was offered."""
        return (self.turn.picked.name or self.reading) if self.turn.picked else None

    @property
    def remarks(self) -> list[str]:
        """The lines that go with the rows wherever they are shown: notes, assumptions, the reading and definitions."""
        assumed = [f"Assumed: {assumption}" for assumption in self.assumptions]
        defined = [
            f"Definition: {name} = {formula}"
            for name, formula in self.definitions.items()
            if formula not in self.reading
        ]
        return [*self.notes, *assumed, f"Reading: {self.reading}", *defined]

    @property
    def size(self) -> str:
        """How many rows there are, such as "1,200", or "over 1,200" if they were cut."""
        return f"over {len(self.rows):,}" if self.truncated else f"{len(self.rows):,}"

    @property
    def statement(self) -> str:
        """The Cypher with its parameters written out, which runs as it stands."""
        return inline(self.cypher, self.parameters)

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "question": self.question,
            "graph": self.graph,
            "status": str(self.status),
            "summary": self.summary,
            "message": self.message,
            "notes": self.notes,
            "choices": self.choices,
            "reading": self.reading,
            "assumptions": self.assumptions,
            "definitions": self.definitions,
            "columns": self.columns,
            "titles": self.titles,
            "rows": self.rows,
            "truncated": self.truncated,
            "cypher": self.cypher,
            "parameters": self.parameters,
            "planner": str(self.planner or ""),
            "confidence": self.confidence,
            "model_calls": self.model_calls,
            "tokens": self.tokens,
            "seconds": self.seconds,
        }

    def _repr_html_(self) -> str:
        """A notebook shows what this gives: the summary, chart, table and reading."""
        from qa_agent.desk.report import notebook_html

        return notebook_html(self)

    def to_frame(self) -> "pandas.DataFrame":
        """The rows, with real dates. Raises Refused if there is no answer: a decline is never an empty table."""
        import pandas

        if not self.answered:
            raise Refused(self.message)
        frame = pandas.DataFrame(self.rows, columns=self.columns)
        for column, kind in zip(self.columns, self.kinds, strict=False):
            if kind in ("date", "datetime"):
                frame[column] = pandas.to_datetime(frame[column], format="ISO8601", utc=kind == "datetime")
        frame.attrs |= {"reading": self.reading, "notes": self.notes, "truncated": self.truncated}
        return frame
