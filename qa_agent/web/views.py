"""How the page shows answers, and what the chat's commands give. Every piece of text is escaped by Jinja."""

import threading
from typing import Any, NamedTuple

from cachetools import LRUCache, cached
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from qa_agent.desk.cells import overview_sections, table_text
from qa_agent.desk.charts import Chart, choose_chart, follows_links, possible_kinds, suits_a_network
from qa_agent.desk.commands import COMMANDS, HINT, Chain, Control, Examples, Listing, Outcome, WentBack
from qa_agent.desk.conversation import Conversation
from qa_agent.desk.plotting import PIXELS_AN_INCH, draw_chart
from qa_agent.desk.subgraph import Picture
from qa_agent.desk.svg import svg
from qa_agent.errors import Refused
from qa_agent.execution import Answer
from qa_agent.execution.shape import ChartKind, Shape
from qa_agent.search.results import Found
from qa_agent.text import fold, printable

ROWS_A_PAGE = 15
CHART_BYTES_KEPT = 20_000_000
_TERMINAL_ONLY = ("/more", "/quit")


def _shown(value: Any) -> Any:
    """Control characters, such as those that reverse the order of text, are spelt out."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


_templates = Environment(
    loader=PackageLoader("qa_agent.web"),
    autoescape=True,
    finalize=_shown,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


class Table(NamedTuple):
    """One page of an answer's rows. Each keeps its number, since "the second one" goes by the order as answered."""

    titles: list[str]
    figures: list[int]
    rows: list[tuple[int, list[str]]]
    start: int
    total: int
    size: str
    sort: int | None
    descending: bool
    page_size: int = ROWS_A_PAGE


def page(**values: Any) -> str:
    return _templates.get_template("page.html").render(**values)


def part(name: str, /, *values: Any, **named: Any) -> Markup:
    """The HTML that a macro of parts.html gives."""
    return getattr(_templates.get_template("parts.html").module, name)(*values, **named)


def outcome_card(conversation: Conversation, line: str, outcome: Outcome) -> Markup:
    match outcome:
        case Answer():
            return answer_card(conversation, outcome)
        case WentBack(answer):
            return answer_card(conversation, answer, "Back at this answer.")
        case Found():
            return answer_card(conversation, conversation.answers[-1])
        case Chain(exchanges):
            body = part("chain", exchanges)
        case Listing(text):
            body = part("listing", text)
        case Examples(questions):
            body = part("examples", questions)
        case Picture():
            body = network(outcome)
        case Control.HELP:
            commands = {name: command for name, command in COMMANDS.items() if name not in _TERMINAL_ONLY}
            body = part("help", commands, HINT)
        case Control():
            body = part("message", "That is for the terminal. Here, Next shows more rows, and you can close the tab.")
        case _:
            body = part("message", outcome)
    return part("card", line, body)


def failure_card(line: str, message: str) -> Markup:
    return part("card", line, part("problem", message))


def answer_card(conversation: Conversation, answer: Answer, lead: str = "") -> Markup:
    place = conversation.place_of(answer)
    if not answer.answered:
        is_open = bool(conversation.answers) and conversation.answers[-1] is answer
        return part("unanswered", answer, place, is_open)
    chart, chart_problem = None, ""
    try:
        chart = choose_chart(answer)
    except Refused as refusal:
        chart_problem = str(refusal)
    is_a_number = chart is not None and chart.kind == ChartKind.NUMBER
    if not answer.rows or (is_a_number and len(answer.columns) == 1):
        rows = Markup()
    elif sections := overview_sections(answer):
        rows = part("overview", sections)
    else:
        rows = table(answer)
    return part(
        "answer",
        answer,
        place=place,
        lead=lead,
        chart=chart,
        is_a_number=is_a_number,
        chart_problem=chart_problem,
        kinds=possible_kinds(answer) if chart and not is_a_number else [],
        rows=rows,
        has_nodes=follows_links(answer) if is_a_number else bool(answer.cypher or any(answer.turn.things)),
        opens_network=chart is None and suits_a_network(answer),
        can_keep=bool(answer.cypher) and not conversation.read_only,
        is_left_out=conversation.is_left_out(place),
    )


def table(answer: Answer, start: int = 0, sort: int | None = None, descending: bool = False) -> Markup:
    """All the rows are sorted, not only those on screen. Empty cells come last either way."""
    numbered = list(enumerate(answer.rows, 1))
    if sort is not None:
        if not 0 <= sort < len(answer.columns):
            raise Refused("This answer has no such column. Reload the page.")
        filled = [pair for pair in numbered if pair[1][sort] is not None]
        filled.sort(key=lambda pair: _sort_key(pair[1][sort]), reverse=descending)
        numbered = filled + [pair for pair in numbered if pair[1][sort] is None]
    figures = Shape.of(answer).figures
    rows = [
        (number, [table_text(cell, at in figures) for at, cell in enumerate(row)])
        for number, row in numbered[start : start + ROWS_A_PAGE]
    ]
    return part("table", Table(answer.titles, figures, rows, start, len(numbered), answer.size, sort, descending))


@cached(LRUCache(CHART_BYTES_KEPT, len), key=lambda chart, width: (repr(chart), width), lock=threading.Lock())
def chart_image(chart: Chart, width: int) -> bytes:
    """Drawing costs more than most answers do, and a reload asks for every chart again."""
    return draw_chart(chart, "svg", width=width / PIXELS_AN_INCH)


def network(picture: Picture) -> Markup:
    # The drawing escapes its own text.
    return part("network", picture, Markup(svg(picture, captioned=False, clickable=not picture.is_schema)))


def _sort_key(cell: Any) -> tuple[int, float, str]:
    if isinstance(cell, int | float):
        return 0, cell, ""
    return 1, 0, fold(table_text(cell, False))
