"""What a rerun can change beyond a kept question's own slots: what a follow-up inherited, and dates in Cypher."""

import re
from datetime import timedelta
from typing import Any

from qa_agent.cypher.text import Token, tokens
from qa_agent.errors import Refused
from qa_agent.linking.quantities import Quantity, QuantityKind, quantities
from qa_agent.linking.tokens import tidy, tokenize
from qa_agent.plan import Plan
from qa_agent.plan.periods import bounds
from qa_agent.planners.saved.slots import Slot, slots

NOT_TYPED = (0, 0)  # the span of a slot that a follow-up took from the questions before it
_QUOTED_PERIOD = re.compile(r"""['"](\d{4}(?:-Q[1-4]|-\d\d|-\d\d-\d\d)?)['"]""")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_DATE_PARTS = ("year", "quarter", "month", "week", "day")


def rerun_slots(entry: dict[str, Any]) -> list[Slot]:
    """Everything that `rerun --set` can change in a kept question."""
    if "plan" not in entry:
        return _typed_periods(entry)
    own = slots(entry)
    return [*own, *_inherited(entry, own)] if entry.get("follow_up") else own


def with_periods_moved(cypher: str, moves: list[tuple[str, str]]) -> str:
    """Kept Cypher, with each old period in it rewritten as the new. Raises Refused unless every date in it follows."""
    texts: dict[str, set[str]] = {}
    parts: dict[tuple[str, str], set[str]] = {}
    for old, new in moves:
        if len(old) != len(new) or ("Q" in old) != ("Q" in new):
            raise Refused("It is kept as Cypher, so a period can be changed only for another of the same length.")
        for before, after in zip(_spellings(old), _spellings(new), strict=True):
            texts.setdefault(before, set()).add(after)
        for name, before in _parts(old).items():
            parts.setdefault((name, before), set()).add(_parts(new)[name])

    pieces, end, found = [], 0, list(tokens(cypher))
    unseen = {name for name, _ in parts}
    for at, token in enumerate(found):
        if token.kind == "string" and _YEAR.match(token.value):
            day = re.split("[T ]", token.value)[0]
            moved = token.text.replace(day, _only(texts.get(day), token), 1)
            unseen.clear()
        elif token.kind == "number" and (part := _part_compared(found, at)):
            moved = _only(parts.get((part, token.text)), token)
            unseen.discard(part)
        elif token.kind == "number" and _YEAR.fullmatch(token.text):
            moved = _only(parts.get(("year", token.text)), token)
            unseen.discard("year")
        elif token.kind != "string" and _YEAR.search(token.text):
            moved = _only(None, token)  # A column called sales_2024 would keep its name.
        else:
            continue
        pieces += [cypher[end : token.start], moved]
        end = token.start + len(token.text)
    if unseen:
        raise Refused("Its Cypher does not spell out that period. Ask it again for the new period, and keep that.")
    return "".join([*pieces, cypher[end:]])


def _typed_periods(entry: dict[str, Any]) -> list[Slot]:
    text = tidy(entry["question"])
    words = tokenize(text)
    return [
        Slot(period.span, text[words[period.span[0]].start : words[period.span[1] - 1].end], quantity=period)
        for period in quantities(text, words)
        if period.kind == QuantityKind.PERIOD and not (period.last or period.doubtful or period.relative)
    ]


def _inherited(entry: dict[str, Any], own: list[Slot]) -> list[Slot]:
    plan = Plan.from_dict(entry["plan"])
    question = entry["question"].casefold()
    names = [
        Slot(NOT_TYPED, mention.text, name)
        for name, mention in plan.mentions.items()
        if mention.text and mention.text.casefold() not in question
    ]
    periods = dict.fromkeys(
        _QUOTED_PERIOD.findall(" ".join(text for stage in plan.stages for text in stage.expressions))
    )
    typed = {slot.quantity.value for slot in own if slot.quantity}
    inherited = [period for period in periods if period not in typed]
    if len(inherited) != 1:
        return names  # Of several, one may have been worked out from another, and would not follow it.
    return [*names, Slot(NOT_TYPED, inherited[0], quantity=Quantity(NOT_TYPED, QuantityKind.PERIOD, inherited[0]))]


def _spellings(period: str) -> list[str]:
    """How Cypher may write it as text: itself, its first day, its last day, and the day after."""
    span = bounds(period)
    assert span is not None
    return [period, str(span[0]), str(span[1] - timedelta(1)), str(span[1])]


def _parts(period: str) -> dict[str, str]:
    """Such as year 2026 and quarter 3."""
    year, *rest = period.split("-")
    if rest and rest[0].startswith("Q"):
        return {"year": year, "quarter": rest[0][1:]}
    return dict(zip(("year", "month", "day"), [year, *(str(int(part)) for part in rest)], strict=False))


def _part_compared(found: list[Token], at: int) -> str | None:
    """The part of a date that a number is for, as in `d.month = 7`, `{month: 7}` and `d.month IN [7, 8]`."""
    for token in reversed(found[:at]):
        if token.kind != "number" and token.text.upper() not in ("=", "<", ">", ":", "[", ",", "IN"):
            return token.text.lower() if token.text.lower() in _DATE_PARTS else None
    return None


def _only(replacements: set[str] | None, token: Token) -> str:
    if not replacements or len(replacements) > 1:
        raise Refused(f"It is not clear how {token.text} in its Cypher should change. Ask it again, and keep that.")
    return next(iter(replacements))
