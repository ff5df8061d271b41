"""Reads the corpus's one-line notation, which corpus/README.md describes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from qa_agent.plan import Plan, PlanError
from qa_agent.plan.notation import read_stages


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
        except PlanError:
            previous = None
            continue
        yield Example(question.removeprefix("+ ").strip(), plan, previous, is_follow_up)
        previous = plan


def read_plan(notation: str) -> Plan:
    """The Plan for `steps || where || show || order`. Raises PlanError."""
    return Plan(read_stages([notation]))
