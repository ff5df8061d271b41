"""Word of slow work. Silent until an interface turns it on, so a program that imports qa_agent hears nothing."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from qa_agent.text import printable

Advance = Callable[[int], None]


class Reporter:
    """Reports on standard error."""

    def tell(self, message: str) -> None:
        print(printable(message), file=sys.stderr, flush=True)

    @contextmanager
    def bar(self, title: str, total: int | None) -> Iterator[Advance]:
        """Off a terminal, the title is printed once."""
        if not sys.stderr.isatty():
            self.tell(f"{title}...")
            yield _ignore
            return
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as progress:
            task = progress.add_task(escape(printable(title)), total=total)
            yield lambda amount: progress.advance(task, amount)


shown = False
_reporter = Reporter()


@contextmanager
def reported_by(reporter: Reporter) -> Iterator[None]:
    """Turn reports on for every thread, and put things back as they were afterwards."""
    global shown, _reporter
    before = shown, _reporter
    shown, _reporter = True, reporter
    try:
        yield
    finally:
        shown, _reporter = before


def tell(message: str) -> None:
    if shown:
        _reporter.tell(message)


def bar(title: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Surrounds a piece of work, and gives the function that advances its bar."""
    return _reporter.bar(title, total) if shown else nullcontext(_ignore)


def _ignore(amount: int) -> None:
    pass
