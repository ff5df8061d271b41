"""Plain-English questions answered from a Neo4j graph."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qa_agent.assistant import Assistant
    from qa_agent.errors import QaError, Refused, UsageError
    from qa_agent.execution import Answer
    from qa_agent.settings import Settings

__all__ = ["Answer", "Assistant", "QaError", "Refused", "Settings", "UsageError"]
_HOMES = {"Answer": "execution", "Assistant": "assistant", "Settings": "settings"}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that a command loads only what it needs."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"qa_agent.{_HOMES.get(name, 'errors')}"), name)
