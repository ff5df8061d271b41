"""How the chat shows answers, chains and messages."""

from typing import NamedTuple

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from qa_agent.cli.render import bars_of, numbered, table
from qa_agent.desk.cells import one_line
from qa_agent.desk.commands import COMMANDS, HINT
from qa_agent.desk.why import Exchange
from qa_agent.errors import Refused
from qa_agent.execution import Answer
from qa_agent.text import printable

FEWEST_ROWS = 8
OTHER_LINES = 10  # what a screen needs for the summary, the reading and the prompt


class Page(NamedTuple):
    answer: Answer
    start: int
    heading: str = ""


Shown = Answer | Page | RenderableType | None


class View:
    def __init__(self, out: Console, err: Console) -> None:
        self.out, self.err = out, err
        self._next: Page | None = None

    def show(self, result: Shown) -> None:
        if isinstance(result, Answer):
            self._answer(result)
        elif isinstance(result, Page) and result.heading:
            self.out.print(one_line(result.heading), style="bold")
            self._answer(result.answer)
        elif isinstance(result, Page):
            self._page(result)
        elif isinstance(result, str):
            self.out.print(printable(result), soft_wrap=True)  # Copied Cypher must not gain line breaks.
        elif result is not None:
            self.out.print(result)
        self.out.print()

    def warn(self, message: str) -> None:
        self.err.print(printable(message), style="yellow")
        self.out.print()

    def next_page(self) -> Page:
        if self._next is None:
            raise Refused("There are no more rows to show.")
        return self._next

    def _answer(self, answer: Answer) -> None:
        self._next = None
        if not answer.answered:
            self.err.print(printable(answer.message), style="yellow")
            if answer.choices:
                self.err.print("\n".join(numbered(answer.choices)))
                self.err.print("Type its number (Enter takes the first), or ask again.", style="dim")
            return
        if answer.summary:
            self.out.print(one_line(answer.summary), style="bold")
        self._page(Page(answer, 0))
        for line in answer.remarks:
            self.out.print(printable(line), style="yellow" if line in answer.notes else "dim")
        if lesson := answer.turn.picked and answer.turn.picked.lesson:
            self.out.print(printable(f'/remember keeps "{lesson.word}" as a word for {lesson.key}.'), style="dim")

    def _page(self, page: Page) -> None:
        answer, start, _ = page
        total = len(answer.rows)
        end = start + max(FEWEST_ROWS, self.out.height - OTHER_LINES) if self.out.is_terminal else total
        bars = bars_of(answer)[start:end] if self.out.is_terminal else []
        if total:
            self.out.print(table(answer.titles, answer.rows[start:end], bars, first=start + 1 if total > 1 else 0))
        self._next = Page(answer, end) if end < total else None
        if self._next:
            told = f"Rows {start + 1:,} to {end:,} of {total:,}. /more shows the next; /export FILE writes them all."
            self.out.print(told, style="yellow")


def chain_view(chain: list[Exchange]) -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(style="dim")
    grid.add_column(overflow="fold")
    for number, exchange in enumerate(chain, 1):
        question, via = one_line(exchange.question), one_line(exchange.via)
        grid.add_row(f"Q{number}", Text.assemble((question, "bold"), (f"  {via}", "dim")))
        if exchange.kept:
            grid.add_row("", Text(f"Only where {one_line(exchange.kept)}.", "dim"))
        grid.add_row(f"A{number}", Text(one_line(exchange.answer)))
    return grid


def help_view() -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", max_width=32)
    grid.caption = f"{HINT} Tab completes a name. Ctrl-C stops a query."
    grid.caption_justify = "left"
    for name, (usage, summary, _action) in COMMANDS.items():
        grid.add_row(Text(f"{name} {usage}"), Text(summary))
    return grid
