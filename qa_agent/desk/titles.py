"""What a report, its sections and a workbook's sheets are called."""

from collections import Counter
from collections.abc import Sequence

from qa_agent.desk.charts import chart_if_possible
from qa_agent.execution import Answer
from qa_agent.execution.shape import ChartKind, chart_request
from qa_agent.morphology import plural
from qa_agent.text import listed, unused

MOST_SUBJECTS = 3
LONGEST_SCOPE = 120  # characters


def report_title(answers: Sequence[Answer]) -> str:
    """A graph's name may be a file's or a server's, so the things that were most asked about are named instead."""
    subjects = Counter(noun for answer in answers for noun in answer.turn.subjects)
    if not subjects:
        return "Report"
    return f"Report on {listed([plural(noun) for noun, _ in subjects.most_common(MOST_SUBJECTS)])}"


def section_titles(answers: Sequence[Answer]) -> list[str]:
    """No two are the same. Those that would be are told apart by their own words, or else by a number."""
    plain = [title_of(answer) for answer in answers]
    titles: list[str] = []
    for answer, title in zip(answers, plain, strict=True):
        if plain.count(title) > 1 and answer.turn.is_follow_up:
            title = f"{title}: {asked(answer)}"
        elif plain.count(title) > 1 and answer.turn.picked and answer.turn.picked.name:
            title = f"{title} ({answer.turn.picked.name})"
        titles.append(unused(title, titles, " "))
    return titles


def title_of(answer: Answer) -> str:
    """Its kept name or its question. A follow-up or a query says little, so what it shows is named instead.

    Where a follow-up's conditions take more than a phrase, the questions that led to it are given.
    """
    if answer.turn.kept_as or not answer.answered:
        return answer.heading
    if not answer.cypher or (not answer.turn.is_follow_up and answer.cypher != asked(answer)):
        return asked(answer)
    if 0 < len(answer.turn.scope) <= LONGEST_SCOPE:
        return f"{what_it_shows(answer)}, {answer.turn.scope}"
    if answer.turn.follows:
        return " › ".join([*answer.turn.follows, asked(answer)])
    return what_it_shows(answer)


def what_it_shows(answer: Answer) -> str:
    """Such as "Total fee by city"."""
    chart = chart_if_possible(answer)
    if chart and chart.kind in (ChartKind.BARS, ChartKind.LINE, ChartKind.SCATTER):
        title = f"{chart.y_title} by {chart.x_title.lower()}"
    elif answer.turn.things[1:] and answer.titles[0].lower() in answer.turn.subjects:
        title = plural(answer.titles[0].lower())
    else:
        title = listed(answer.titles[:3], len(answer.titles))
    return title[:1].upper() + title[1:]


def asked(answer: Answer) -> str:
    """The question, without an ending such as "as a line"."""
    return chart_request(answer.question).question or answer.question
