"""The parts of an approved question that can change without changing what its Plan means."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import Any, NamedTuple

from qa_agent.linking.quantities import COUNTED_FROM_TODAY, Quantity, quantities
from qa_agent.linking.tokens import Token, tidy, tokenize
from qa_agent.plan import Mention, Plan, PlanError
from qa_agent.plan.check import split_column
from qa_agent.plan.parser import parse
from qa_agent.plan.periods import bounds


class Slot(NamedTuple):
    """A mention by its id, or a value in the Plan."""

    span: tuple[int, int]
    text: str
    mention: str = ""
    quantity: Quantity | None = None


Filled = list[tuple[Slot, Mention | Quantity]]


def slots(entry: dict[str, Any]) -> list[Slot]:
    if "plan" not in entry:
        return []
    plan, text = Plan.from_dict(entry["plan"]), tidy(entry["question"])
    tokens = tokenize(text)
    found = list(_named(plan, tokens))
    for one in _replaceable(plan, quantities(text, tokens, _day_asked(entry)), tokens):
        if not any(slot.span[0] < one.span[1] and one.span[0] < slot.span[1] for slot in found):
            found.append(Slot(one.span, text[tokens[one.span[0]].start : tokens[one.span[1] - 1].end], quantity=one))
    return sorted(found, key=lambda slot: slot.span)


def is_bound_to_its_day(entry: dict[str, Any]) -> bool:
    """Whether words such as "the past 30 days" became fixed dates on an earlier day, and no slot can move them."""
    if _day_asked(entry) == date.today():
        return False
    if "plan" not in entry:
        return bool(re.search(r"\b[12]\d{3}\b", entry["cypher"]))
    moving = {slot.quantity.value for slot in slots(entry) if slot.quantity and COUNTED_FROM_TODAY.search(slot.text)}
    text = tidy(entry["question"])
    written = {one.value for one in quantities(text, tokenize(text)) if str(one.value)[:4] in text}
    fixed = set(_constants(Plan.from_dict(entry["plan"]))) - moving - written
    return any(bounds(str(value)[:10]) for value in fixed)


def refilled(plan: Plan, filled: Filled) -> Plan:
    values = {slot.quantity.value: new.value for slot, new in filled if slot.quantity and isinstance(new, Quantity)}

    def changed(text: str) -> str:
        name, expression = split_column(text)
        tree = parse(expression)
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and not isinstance(node.value, bool):
                node.value = values.get(node.value, node.value)  # type: ignore[arg-type]
        return f"{name} = " * bool(name) + ast.unparse(tree)

    stages = []
    for stage in plan.stages:
        top = values.get(stage.top, stage.top) if stage.top else 0
        if not isinstance(top, int) or (stage.top and top < 1):
            raise PlanError("A top must be a whole number, from 1 up.")
        parts = {name: tuple(map(changed, getattr(stage, name))) for name in ("where", "show")}
        stages.append(replace(stage, where=parts["where"], show=parts["show"], top=top))
    return Plan(tuple(stages), plan.mentions | {slot.mention: new for slot, new in filled if isinstance(new, Mention)})


def _day_asked(entry: dict[str, Any]) -> date:
    return date.fromisoformat(entry["asked"]) if "asked" in entry else date.today()


def _named(plan: Plan, tokens: list[Token]) -> Iterator[Slot]:
    """A name that stands once in the question, and in the Plan only as one mention."""
    typed = [token.typed for token in tokens]
    texts = {value.casefold() for value in _constants(plan) if isinstance(value, str)}
    spans = {}
    for name, mention in plan.mentions.items():
        words = [token.typed for token in tokenize(mention.text)]
        starts = [at for at in range(len(tokens)) if words and typed[at : at + len(words)] == words]
        if len(starts) == 1 and not texts & {mention.text.casefold(), mention.shown.casefold()}:
            spans[name] = starts[0], starts[0] + len(words)
    for name, (start, end) in spans.items():
        if sum(other[0] < end and start < other[1] for other in spans.values()) == 1:
            yield Slot((start, end), plan.mentions[name].text, name)


def _replaceable(plan: Plan, said: list[Quantity], tokens: list[Token]) -> Iterator[Quantity]:
    """Numbers and dates that are compared or ranked by just as they were typed.

    One that the Plan worked out for itself, such as the year before, would not follow a change, and so bars its kind.
    """
    constants, compared = _constants(plan), _compared(plan)
    unsaid = set(constants) - {one.value for one in said}
    barred = {"period"} if any(isinstance(value, str) and bounds(value[:10]) for value in unsaid) else set()
    if any(not isinstance(value, str) and value not in (0, 1) for value in unsaid & set(compared)):
        barred.add("number")
    tops = [stage.top for stage in plan.stages if stage.top]
    for one in said:
        once = sum(other.value == one.value for other in said) == 1 and not one.last
        uses = [*constants, *tops].count(one.value)
        plain = uses == [*compared, *tops].count(one.value) and (uses > 0 if one.kind == "period" else uses == 1)
        # Plans hold a 0 or a 1 for many reasons, and "at least one" is seldom among them.
        idiom = one.value in (0, 1) and not (one.value in compared and tokens[one.span[0]].typed.isdigit())
        if once and plain and not idiom and one.kind not in barred:
            yield one


def _nodes(plan: Plan) -> list[ast.AST]:
    texts = (text for stage in plan.stages for text in (*stage.where, *stage.show, *stage.order, *stage.per))
    return [node for text in texts for node in ast.walk(_tree(text))]


def _tree(text: str) -> ast.AST:
    """An order may be a column's own name, such as `in common`, which is no expression."""
    try:
        return parse(split_column(text)[1])
    except PlanError:
        return ast.Pass()


def _values(nodes: list[Any]) -> list[Any]:
    return [node.value for node in nodes if isinstance(node, ast.Constant) and type(node.value) in (int, float, str)]


def _constants(plan: Plan) -> list[Any]:
    return _values(_nodes(plan))


def _compared(plan: Plan) -> list[Any]:
    """The constants that are one side of a comparison, or in a list that is."""
    sides = [side for node in _nodes(plan) if isinstance(node, ast.Compare) for side in (node.left, *node.comparators)]
    return _values([item for side in sides for item in (side.elts if isinstance(side, ast.List) else [side])])
