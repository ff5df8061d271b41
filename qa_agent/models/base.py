"""What a planner needs of a model."""

from dataclasses import dataclass
from typing import Any, Protocol

from qa_agent.errors import QaError

Messages = list[dict[str, str]]
Schema = dict[str, Any] | None
MAX_TOKENS = 2000


class ModelError(QaError):
    """The model gave no reply, after whatever retries could help."""


class ContextTooSmall(ModelError):
    """The prompt does not fit the model, though a shorter one may."""


@dataclass(frozen=True)
class Reply:
    text: str
    input_tokens: int | None = None
    output_tokens: int | None = None
    cut_off: bool = False


class Model(Protocol):
    @property
    def name(self) -> str: ...

    def complete(self, messages: Messages, schema: Schema = None, max_tokens: int = MAX_TOKENS) -> Reply:
        """`schema` is a JSON schema for the reply. Not every provider obeys one, so the reply still needs checking."""
