"""The parts of a kept question that can change without changing what its Plan means."""

import ast
import re
from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any, NamedTuple

from qa_agent.linking.quantities import COUNTED_FROM_TODAY, Quantity, QuantityKind, quantities
from qa_agent.linking.tokens import Token, tidy, tokenize
from qa_agent.plan import Mention, Plan, PlanError, Stage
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
    for quantity in _replaceable(plan, quantities(text, tokens, _day_asked(entry)), tokens):
        start, end = quantity.span
        if not any(_overlap(slot.span, quantity.span) for slot in found):
            found.append(Slot(quantity.span, text[tokens[start].start : tokens[end - 1].end], quantity=quantity))
    return sorted(found, key=lambda slot: slot.span)


def is_bound_to_its_day(entry: dict[str, Any]) -> bool:
    """Whether words such as "the past 30 days" became fixed dates on an earlier day, and no slot can move them."""
    if _day_asked(entry) == date.today():
        return False
    if "plan" not in entry:
        return bool(re.search(r"\b[12]\d{3}\b", entry["cypher"]))
    moving = {slot.quantity.value for slot in slots(entry) if slot.quantity and COUNTED_FROM_TODAY.search(slot.text)}
    text = tidy(entry["question"])
    written = {quantity.value for quantity in quantities(text, tokenize(text)) if str(quantity.value)[:4] in text}
    fixed = set(_constants(Plan.from_dict(entry["plan"]))) - moving - written
    return any(bounds(str(value)[:10]) for value in fixed)


def refilled(plan: Plan, filled: Filled) -> Plan:
    """The Plan with new values in its slots. Its assumptions stay only if they do not speak of an old one."""
    values = {slot.quantity.value: new.value for slot, new in filled if slot.quantity and isinstance(new, Quantity)}

    def changed(text: str) -> str:
        tree = _tree(text)
        constants = [node for node in ast.walk(tree) if isinstance(node, ast.Constant) and _values([node])]
        if not any(constant.value in values for constant in constants):
            return text
        for constant in constants:
            constant.value = values.get(constant.value, constant.value)  # type: ignore[arg-type]
        name, _ = split_column(text)
        return f"{name} = {ast.unparse(tree)}" if name else ast.unparse(tree)

    stages = []
    for stage in plan.stages:
        top = values.get(stage.top, stage.top) if stage.top else 0
        if not isinstance(top, int) or (stage.top and top < 1):
            raise PlanError("A top must be a whole number, from 1 up.")
        where, show, order, per = (
            tuple(map(changed, texts)) for texts in (stage.where, stage.show, stage.order, stage.per)
        )
        stages.append(Stage(stage.steps, where, show, order, top, per))
    mentions = plan.mentions | {slot.mention: new for slot, new in filled if isinstance(new, Mention)}
    old = [slot.text.casefold() for slot, _ in filled]
    assumptions = tuple(said for said in plan.assumptions if not any(text in said.casefold() for text in old))
    return Plan(tuple(stages), mentions, assumptions)


def _day_asked(entry: dict[str, Any]) -> date:
    return date.fromisoformat(entry["asked"]) if "asked" in entry else date.today()


def _overlap(first: tuple[int, int], second: tuple[int, int]) -> bool:
    return first[0] < second[1] and second[0] < first[1]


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
    for name, span in spans.items():
        if sum(_overlap(span, other) for other in spans.values()) == 1:
            yield Slot(span, plan.mentions[name].text, name)


def _replaceable(plan: Plan, said: list[Quantity], tokens: list[Token]) -> Iterator[Quantity]:
    """Numbers and dates that are compared or ranked by just as they were typed.

    One that the Plan worked out for itself, such as the year before, would not follow a change, and so bars its kind.
    """
    constants, compared = _constants(plan), _compared(plan)
    unsaid = set(constants) - {quantity.value for quantity in said}
    barred = set()
    if any(isinstance(value, str) and bounds(value[:10]) for value in unsaid):
        barred.add(QuantityKind.PERIOD)
    if any(not isinstance(value, str) and value not in (0, 1) for value in unsaid & set(compared)):
        barred.add(QuantityKind.NUMBER)
    tops = [stage.top for stage in plan.stages if stage.top]
    for quantity in said:
        value = quantity.value
        is_said_once = sum(other.value == value for other in said) == 1 and not quantity.last
        uses = [*constants, *tops].count(value)
        is_only_compared = uses == [*compared, *tops].count(value)
        is_used = uses > 0 if quantity.kind == QuantityKind.PERIOD else uses == 1
        # Plans hold a 0 or a 1 for many reasons, and "at least one" is seldom among them.
        is_idiom = value in (0, 1) and not (value in compared and tokens[quantity.span[0]].typed.isdigit())
        if is_said_once and is_used and is_only_compared and not is_idiom and quantity.kind not in barred:
            yield quantity


def _nodes(plan: Plan) -> list[ast.AST]:
    return [node for stage in plan.stages for text in stage.expressions for node in ast.walk(_tree(text))]


def _tree(text: str) -> ast.AST:
    """An order may be a column's own name, such as `in common`, which is no expression."""
    try:
        return parse(split_column(text)[1])
    except PlanError:
        return ast.Pass()


def _values(nodes: Iterable[ast.AST]) -> list[Any]:
    return [node.value for node in nodes if isinstance(node, ast.Constant) and type(node.value) in (int, float, str)]


def _constants(plan: Plan) -> list[Any]:
    return _values(_nodes(plan))


def _compared(plan: Plan) -> list[Any]:
    """The constants that are one side of a comparison or in a list that is, and the periods of a `versus`."""
    sides: list[ast.expr] = []
    for node in _nodes(plan):
        match node:
            case ast.Compare(left, _, comparators):
                sides += [left, *comparators]
            case ast.Call(ast.Name("versus"), [_, _, *periods]):
                sides += periods
    return _values(item for side in sides for item in (side.elts if isinstance(side, ast.List) else [side]))
