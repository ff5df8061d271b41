"""Reads the corpus's one-line notation, which corpus/README.md describes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from qa_agent.catalog.hops import spell
from qa_agent.plan import Plan, Stage, Step

_STEP = re.compile(r"(?P<id>\w):(?:(?P<origin>\w)(?P<way>[<>~*])(?P<type>.*)(?P=way))?(?P<label>.+?)(?P<deep>\*)?")
_ORDER = re.compile(r"(?P<key>.+?)(?: top (?P<top>\d+))?(?: per (?P<per>.+))?")


@dataclass(frozen=True)
class Example:
    """`plan` is None for a question to decline. `previous` is the Plan of the line above."""

    question: str
    plan: Plan | None
    previous: Plan | None = None
    is_follow_up: bool = False


def read_examples(lines: Iterable[str]) -> Iterator[Example]:
    """A line that cannot be read is left out, and so are its follow-ups."""
    previous = None
    for line in lines:
        question, _, notation = line.partition("||")
        is_follow_up = question.startswith("+ ")
        if not notation or (is_follow_up and previous is None):
            continue
        try:
            plan = None if notation.strip(" |\n") == "DECLINE" else read_plan(notation)
        except ValueError:
            previous = None
            continue
        yield Example(question.removeprefix("+ ").strip(), plan, previous, is_follow_up)
        previous = plan


def read_plan(notation: str) -> Plan:
    """The Plan for `steps || where || show || order`. Raises ValueError."""
    fields = [field.strip() for field in notation.split("||")]
    steps, where, show, order = [*fields, "", "", ""][:4]
    if not steps or not show:
        raise ValueError(f"No steps or no columns in: {notation}")
    keys: tuple[str, ...] = ()
    top, per = 0, ""
    if ranking := _ORDER.fullmatch(order):
        keys, top, per = (ranking["key"],), int(ranking["top"] or 0), ranking["per"] or ""
    return Plan((Stage(_steps(steps), _expressions(where), _expressions(show), keys, top, _expressions(per)),))


def _expressions(field: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in field.split("; ") if part.strip())


def _steps(field: str) -> tuple[Step, ...]:
    labels: dict[str, str] = {}
    steps = []
    for text in re.split(r"\s+(?=\w:)", field):
        step = _STEP.fullmatch(text)
        if not step or step["id"] in labels or (step["origin"] and step["origin"] not in labels):
            raise ValueError(f"Not a step: {text}")
        via = labels[step["id"]] = spell(step["label"])
        if step["origin"]:
            via = step["way"].join([labels[step["origin"]], step["type"], via])
        steps.append(Step(step["id"], step["origin"] or "", via, max=0 if step["deep"] else 1))
    return tuple(steps)
