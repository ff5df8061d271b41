"""How a summary speaks of a column, a row and a period, so that any title and any cell make good English."""

import calendar
import re
from typing import Any, NamedTuple

from qa_agent.catalog.schema_words import ends_as
from qa_agent.catalog.schema_words import listed as words_for
from qa_agent.execution.answer import Answer
from qa_agent.execution.shape import Shape, date_part, label_text
from qa_agent.morphology import function_words, is_irregular_form, is_plural
from qa_agent.secrecy import masked
from qa_agent.text import is_currency_sign, listed, name_words

LONGEST_TEXT = 60
NAMES_OF_A_ROW = 2
ITEMS_OF_A_LIST = 3
_OPAQUE = re.compile(r"[0-9a-f-]{24,}", re.IGNORECASE)
# A participle such as "released" or a superlative such as "longest". "Speed" and "interest" are nouns.
_ADJECTIVE = re.compile(
    r"\w{2,}[^e\W]ed|(?:high|low|long|short|larg|small|bigg|lat|earli|old|new|young|fast|slow)e(?:st|r)"
)
_PREPOSITIONS = {"day": "on", "weekday": "on", "hour": "at"}


class Subject(NamedTuple):
    words: str
    is_plural: bool = False

    def with_verb(self, singular: str, plural: str) -> str:
        return f"{self.words} {plural if self.is_plural else singular}"


def subject_of(answer: Answer, column: int) -> Subject:
    """A title that is no noun, such as "per month" or "born", stands in quotes."""
    title = title_of(answer, column)
    words = [word for word in name_words(title.partition(" (")[0]) if len(word) > 1]
    before_preposition = next((words[:at] for at, word in enumerate(words) if word in function_words()), words)
    head = next((word for word in reversed(before_preposition) if not word.isdigit()), "")
    if not head or words[-1] in function_words() - {"all"} or not re.fullmatch(r"[^.()]*( \(.*\))?", title):
        return Subject(f'"{title}"')
    if len(before_preposition) == 1 and not is_plural(head) and (_ADJECTIVE.fullmatch(head) or is_irregular_form(head)):
        return Subject(f'"{title}"')
    return Subject(f"the {title}", is_plural(head))


def title_of(answer: Answer, column: int) -> str:
    """As it stands inside a sentence. An abbreviation keeps its capitals."""
    title, unit = " ".join(answer.titles[column].replace("_", " ").split()), answer.units[column]
    if unit == "%" or is_currency_sign(unit):
        title = title.removesuffix(f" ({unit})")  # The figures have it.
    return title if title[:2].isupper() else title[:1].lower() + title[1:]


def name_of(answer: Answer, shape: Shape, row: list[Any], with_titles: bool = True) -> str:
    """What a row is about: its first names, or else its period. With titles, a bare number says what it is."""
    if not shape.labels:
        return period_of(answer, shape, row)
    present = [at for at in shape.labels if row[at] is not None]
    telling = [at for at in present if not isinstance(row[at], list | dict) and not _OPAQUE.fullmatch(str(row[at]))]
    names: list[str] = []
    for at in telling or present[:1]:
        text = label_text(row[at])
        if isinstance(row[at], list):
            text = listed([label_text(item) for item in row[at][:ITEMS_OF_A_LIST]], len(row[at]))
        elif with_titles and isinstance(row[at], bool):
            text = f"{'' if row[at] else 'not '}{title_of(answer, at)}"
        elif with_titles and text.isdigit():
            text = f"{title_of(answer, at)} {text}"
        if names and at - 1 in telling and _is_a_surname(answer.columns[at]):
            names[-1] += f" {text}"
        else:
            names.append(text)
    return _short(" / ".join(names[:NAMES_OF_A_ROW]) or "(none)")


def period_of(answer: Answer, shape: Shape, row: list[Any]) -> str:
    """Such as "March 2024", "Q2" or "hour 14"."""
    parts = _date_parts(answer, shape, row)
    days = [str(row[at]) for at in shape.periods if isinstance(row[at], str)]
    if days or not parts:
        return _short(" / ".join(days[:NAMES_OF_A_ROW]) or shape.period_of(row))
    said = []
    for part, at in sorted(parts.items(), key=lambda item: item[0] == "year"):
        if part == "year":
            said.append(str(row[at]))
        elif not _is_on_the_calendar(answer.columns[at]):
            said.append(f"{title_of(answer, at)} {row[at]}")
        elif part == "month":
            said.append(calendar.month_name[row[at]])
        else:
            said.append(f"Q{row[at]}" if part == "quarter" else f"{part} {row[at]}")
    return (" " if parts.keys() <= {"year", "quarter", "month"} else ", ").join(said)


def when(answer: Answer, shape: Shape, row: list[Any]) -> str:
    """The row's period after its preposition: "in March 2024", or "on 2024-03-05"."""
    period = period_of(answer, shape, row)
    if moment := re.match(r"\d{4}-\d\d-\d\d(T?)", period):
        return f"{'at' if moment[1] else 'on'} {period}"
    first = next(iter(_date_parts(answer, shape, row)), "")
    return f"{_PREPOSITIONS.get(first, 'in')} {period}"


def _date_parts(answer: Answer, shape: Shape, row: list[Any]) -> dict[str, int]:
    """The place of each part of a date that the row holds as a number. One with no such name is a year."""
    parts = {}
    for at in (at for at in shape.periods if type(row[at]) is int):
        cells = [other[at] for other in answer.rows if other[at] is not None]
        parts[date_part(answer.columns[at], cells) or "year"] = at
    return parts


def _is_on_the_calendar(column: str) -> bool:
    """Whether it is a part of a date, as "order month" is, and not a figure such as "orders this month"."""
    return len(name_words(column)) <= 2


def _is_a_surname(column: str) -> bool:
    return ends_as(column, "last_name") or "".join(name_words(column)[-2:]) in words_for("last_name")


def _short(text: str) -> str:
    text = masked(text)  # Once it is cut, a credential might no longer be known for one.
    return text if len(text) <= LONGEST_TEXT else text[: LONGEST_TEXT - 1] + "…"
