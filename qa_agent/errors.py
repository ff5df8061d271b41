"""The failures that a user is told about in one line, each with its exit status."""

from collections.abc import Iterator

EXTRAS = {
    "pygraphviz": "charts",
    "networkx": "network",
    "numba": "search",
    "numpy": "search",
    "scipy": "search",
    "sklearn": "embed",
    "matplotlib": "charts",
    "jax": "transformer",
    "optax": "transformer",
    "duckdb": "tables",
    "python_calamine": "tables",
    "mcp": "mcp",
    "fastapi": "web",
    "langchain": "langchain",
}


class QaError(Exception):
    """Something failed. The message gives the cause and the next step."""

    exit_status = 1


class UsageError(QaError):
    """A flag, setting or file of the user's is wrong."""

    exit_status = 2


class Refused(QaError):
    """The request was understood, and will not be carried out."""

    exit_status = 3


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error, and each that led to it."""
    while error is not None:
        yield error
        for member in getattr(error, "exceptions", ()):
            yield from causes(member)
        error = error.__cause__


def explained(error: Exception) -> str:
    """The line to tell for a failure whose cause is the machine, or nothing if it is a fault in qa-agent."""
    if isinstance(error, ModuleNotFoundError) and error.name in EXTRAS:
        return f'This needs {error.name}. In a clone, run: pip install ".[{EXTRAS[error.name]}]"'
    if isinstance(error, MemoryError):
        return "The memory ran out. Close other programs, or ask for less of the graph at once."
    if isinstance(error, OSError):
        where = f" ({error.filename})" if error.filename else ""
        return f"{error.strerror or error}{where}. Check the path, its permissions and the free space."
    return ""


def message_in_chat(error: Exception) -> str:
    """The line to tell for any failure, where the conversation goes on afterwards."""
    if isinstance(error, QaError):
        return str(error)
    if message := explained(error):
        return message
    return f"A fault in qa-agent stopped that ({type(error).__name__}: {error}). Reword it; the chat so far is intact."
