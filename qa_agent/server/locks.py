"""Locks between commands. The system releases them when their holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from qa_agent import progress


@contextmanager
def attempt(path: Path, seconds: float = 0) -> Iterator[bool]:
    """Hold the lock if it can be had in time, and yield whether it could."""
    from filelock import FileLock, Timeout

    lock = FileLock(path, mode=0o600)
    with suppress(Timeout):
        lock.acquire(timeout=seconds)
    try:
        yield lock.is_locked
    finally:
        lock.release()


@contextmanager
def held(path: Path, waiting: str) -> Iterator[None]:
    with attempt(path, 1) as got:
        if got:
            yield
            return
    progress.tell(f"{waiting}...")
    with attempt(path, -1):
        yield
