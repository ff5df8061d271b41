"""What every interface shows."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from qa_agent.cypher.text import inline
from qa_agent.plan import Mention, Plan
from qa_agent.planners import Candidate

if TYPE_CHECKING:
    import pandas

_PUBLIC = (
    "id question graph status message notes choices reading definitions columns rows truncated "
    "cypher parameters planner model_calls tokens seconds"
)


@dataclass(frozen=True)
class Answer:
    """`status` is answered, ambiguous, declined or error. `message` says why there is no answer, or joins the notes.

    `planner` is local, model, approved, model-cypher (which no compiler rule protects) or user.
    `kinds` gives each column's kind, such as date or float, where a Plan says it.
    """

    question: str
    status: str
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
    planner: str = ""
    model_calls: int = 0
    tokens: int = 0
    seconds: float = 0
    graph: str = ""
    id: Any = None
    kinds: list[str] = field(default_factory=list, repr=False)
    plan: Plan | None = field(default=None, repr=False)
    options: tuple[Candidate, ...] = field(default=(), repr=False)  # one for each choice
    picked: Candidate | None = field(default=None, repr=False)  # the choice that this answers
    follows: bool = field(default=False, repr=False)  # whether the question makes sense only after the one before
    state: str = field(default="", repr=False)  # the graph's fingerprint, if its names were taken from the index
    things: list[Mention | None] = field(default_factory=list, repr=False)  # what the first rows name

    @property
    def answered(self) -> bool:
        return self.status == "answered"

    @property
    def exit_status(self) -> int:
        return {"answered": 0, "error": 1}.get(self.status, 3)

    @property
    def statement(self) -> str:
        """The Cypher with its parameters written out, which runs as it stands."""
        return inline(self.cypher, self.parameters)

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PUBLIC.split()}

    def to_frame(self) -> "pandas.DataFrame":
        """The rows, with real dates. Raises Refused if there is no answer: a decline is never an empty table."""
        import pandas

        from qa_agent.errors import Refused

        if not self.answered:
            raise Refused(self.message)
        frame = pandas.DataFrame(self.rows, columns=self.columns)
        for column, kind in zip(self.columns, self.kinds, strict=False):
            if kind in ("date", "datetime"):
                frame[column] = pandas.to_datetime(frame[column], format="ISO8601", utc=kind == "datetime")
        frame.attrs |= {"reading": self.reading, "notes": self.notes, "truncated": self.truncated}
        return frame
