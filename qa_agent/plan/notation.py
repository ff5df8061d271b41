"""The short form of a Plan, in which a model replies: a line for each stage, `steps || where || show || order`."""

import re
from collections.abc import Iterable, Sequence

from qa_agent.catalog.hops import read_path, spell, unspell
from qa_agent.plan.check import split_column
from qa_agent.plan.model import PlanError, Stage, Step
from qa_agent.plan.parser import STRING

LATER = "then"  # opens each stage after the first
_QUOTED_NAME = r"`(?:[^`]|``)*`"
_STEP = re.compile(
    r"(?P<id>\w+):\s*(?:(?P<origin>\w+)(?=[<>~*]))?(?P<via>.+?)"
    r"(?:\*(?P<inclusive>0\.\.)?(?P<max>\d{0,9}))?(?P<optional>\?)?(?P<self>@self)?",
    re.DOTALL,
)
_ORDER = re.compile(r"(?P<keys>.*?)(?:(?:^|\s)top (?P<top>\d{1,12}))?(?:(?:^|\s)per (?P<per>[^'\"]*))?", re.DOTALL)


def read_stages(lines: Iterable[str]) -> tuple[Stage, ...]:
    stages = []
    labels: dict[str, str] = {}  # of each step and node column so far, since an edge does not repeat its start's label
    for line in lines:
        steps_text, _, rest = _cut(line.strip().removeprefix(f"{LATER} "), r"\|\|", _QUOTED_NAME)
        fields = _split(rest, r"\|\|", STRING)
        if len(fields) not in (2, 3):
            raise PlanError(
                "A stage is `steps || where || show || order`, with all four fields even if some are empty."
            )
        steps = tuple(_read_step(text, labels) for text in _split(steps_text, r";|\s(?=\w+:)", _QUOTED_NAME) if text)
        order = _ORDER.fullmatch(fields[2] if len(fields) > 2 else "")
        assert order is not None
        where, show, keys, per = map(_items, (fields[0], fields[1], order["keys"], order["per"] or ""))
        stages.append(Stage(steps, where, show, keys, int(order["top"] or 0), per))
        labels |= {alias: labels[source] for alias, source in map(split_column, show) if alias and source in labels}
    return tuple(stages)


def write_stages(stages: Sequence[Stage]) -> str:
    lines = []
    for stage in stages:
        order = ["; ".join(stage.order)]
        if stage.top:
            order.append(f"top {stage.top}")
        if stage.per:
            order.append(f"per {'; '.join(stage.per)}")
        steps = " ".join(map(_write_step, stage.steps))
        fields = (steps, "; ".join(stage.where), "; ".join(stage.show), " ".join(order).strip())
        lines.append(" || ".join(fields).strip())
    return f"\n{LATER} ".join(lines)


def _read_step(text: str, labels: dict[str, str]) -> Step:
    found = _STEP.fullmatch(text)
    if not found:
        raise PlanError(f"{text!r} is not a step. Write a start as a:Label, and any other as b:a>TYPE>Label.")
    origin, via = found["origin"] or "", found["via"]
    if origin:
        if origin not in labels:
            raise PlanError(f"Step {found['id']} comes from {origin}, which is not the id of an earlier step.")
        via = spell(labels[origin]) + via
    path = read_path(via)
    labels[found["id"]] = path[-1].target if path else unspell(via)
    depth = 1 if found["max"] is None else int(found["max"] or 0)
    flags = tuple(flag for flag in ("optional", "self", "inclusive") if found[flag])
    return Step(found["id"], origin, via, depth, flags)


def _write_step(step: Step) -> str:
    path = read_path(step.via) if step.origin else ()
    text = f"{step.id}:{step.origin}{path[0]._replace(source='') if path else step.via}"
    if step.max != 1:
        text += f"*{'0..' if 'inclusive' in step.flags else ''}{step.max or ''}"
    if "optional" in step.flags:
        text += "?"
    return f"{text}@self" if "self" in step.flags else text


def _items(field: str) -> tuple[str, ...]:
    return tuple(filter(None, _split(field, ";", STRING)))


def _split(text: str, separator: str, quoted: str) -> list[str]:
    parts = []
    while True:
        part, found, text = _cut(text, separator, quoted)
        parts.append(part.strip())
        if not found:
            return parts


def _cut(text: str, separator: str, quoted: str) -> tuple[str, bool, str]:
    """Like `str.partition`, at the first separator that is not between quotes."""
    for found in re.finditer(f"{quoted}|(?P<separator>{separator})", text):
        if found["separator"]:
            return text[: found.start()], True, text[found.end() :]
    return text, False, ""
