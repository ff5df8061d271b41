"""Locks between commands. The system releases them when their holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from qa_agent import progress


@contextmanager
def try_lock(path: Path, seconds: float = 0) -> Iterator[bool]:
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
def wait_for_lock(path: Path, waiting: str) -> Iterator[None]:
    with try_lock(path, 1) as locked:
        if locked:
            yield
            return
    progress.tell(f"{waiting}...")
    with try_lock(path, -1):
        yield
