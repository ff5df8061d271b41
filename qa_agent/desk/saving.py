"""Files that the user names."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from qa_agent.errors import QaError, UsageError
from qa_agent.files import write_whole

T = TypeVar("T")


def format_of(path: Path, formats: Mapping[str, T]) -> T:
    """Call it before any long work, so that a slip in the name costs nothing."""
    if path.suffix.lower() not in formats:
        raise UsageError(f"The ending of {path} says what to write. Use one of: {', '.join(formats)}.")
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Name a file.")
    if not path.parent.is_dir():
        raise UsageError(f"There is no folder {path.parent}. Create it, or name another.")
    return formats[path.suffix.lower()]


def save(path: Path, data: str | bytes) -> None:
    try:
        write_whole(path.resolve(), data)
    except OSError as error:
        raise QaError(
            f"Cannot write {path}: {error.strerror}. Close it if it is open, and check the folder and the free space."
        ) from None
