"""Word of slow work, on standard error. Silent until an interface turns it on."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from qa_agent.text import printable

shown = False


def tell(message: str) -> None:
    if shown:
        print(printable(message), file=sys.stderr, flush=True)


@contextmanager
def bar(title: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances the bar. Off a terminal, the title is printed once."""
    if not (shown and sys.stderr.isatty()):
        tell(f"{title}...")
        yield lambda _: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(escape(printable(title)), total=total)
        yield lambda amount: progress.advance(task, amount)
