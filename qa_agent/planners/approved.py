"""An approved question serves every other of the same shape, with other names, dates and numbers."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from qa_agent.bank import Knowledge
from qa_agent.errors import Refused, UsageError
from qa_agent.linking import Linked
from qa_agent.linking.quantities import Quantity, quantities
from qa_agent.linking.tokens import Token, tidy, tokenize
from qa_agent.plan import Mention, Plan, PlanError, check
from qa_agent.plan.check import split_column
from qa_agent.plan.periods import bounds
from qa_agent.plan.reader import parse
from qa_agent.planners.proposal import Proposal, Reading
from qa_agent.planners.rivals import leaders, with_rivals

_IDLE = {"the", "please"}


class Slot(NamedTuple):
    """A part of an approved question that may change: a mention by its id, or a value in the Plan."""

    span: tuple[int, int]
    text: str
    mention: str = ""
    quantity: Quantity | None = None


def propose_approved(linked: Linked, knowledge: Knowledge) -> Proposal | None:
    for entry in knowledge.approved.values():
        if entry.get("follow_up"):
            continue
        tokens = tokenize(tidy(entry["question"]))
        plan = Plan.from_dict(entry["plan"]) if "plan" in entry else None
        for filled in _fillings(tokens, slots(entry), plan, linked, 0, 0):
            if plan is None:
                return Proposal("approved", cypher=entry["cypher"])
            try:
                reading = Reading(_refilled(plan, filled))
                check(reading.plan, knowledge.catalog)
            except PlanError:
                break
            return Proposal("approved", tuple(with_rivals(reading, linked, knowledge.catalog)))
    return None


def rerun(
    name: str, values: Mapping[str, str], knowledge: Knowledge, link: Callable[[str], Linked]
) -> tuple[Linked, Proposal]:
    """A kept question with some of its names, dates or numbers replaced."""
    if name not in knowledge.approved:
        raise UsageError(f'No question is kept as "{name}". Kept: {", ".join(knowledge.approved) or "none"}.')
    entry = knowledge.approved[name]
    if "plan" not in entry and not values:
        return link(entry["question"]), Proposal("approved", cypher=entry["cypher"])
    open_, question, filled, rivals = slots(entry), entry["question"], [], []
    for old, new in values.items():
        slot = next((slot for slot in open_ if slot.text.casefold() == old.strip().casefold()), None)
        if slot is None:
            raise UsageError(
                f'"{old}" cannot be changed in {name}. These can: {", ".join(one.text for one in open_) or "none"}.'
            )
        linked, plan = link(new), Plan.from_dict(entry["plan"])
        fits = [one for one in _fillers(slot, plan, linked) if one.span == (0, len(linked.tokens))]
        if not fits:
            nearest = knowledge.linker.nearest(new) if slot.mention else []
            raise Refused(
                f'"{new}" cannot stand for "{slot.text}".' + f" Nearest: {', '.join(nearest)}." * bool(nearest)
            )
        filled.append((slot, fits[0]))
        rivals.append(linked)
        question = re.sub(rf"(?<!\w){re.escape(slot.text)}(?!\w)", new.replace("\\", r"\\"), question)
    readings = [Reading(_refilled(Plan.from_dict(entry["plan"]), filled))]
    for linked in rivals:
        readings = [one for reading in readings for one in with_rivals(reading, linked, knowledge.catalog)]
    return link(question), Proposal("approved", tuple(readings))


def slots(entry: dict[str, Any]) -> list[Slot]:
    if "plan" not in entry:
        return []
    plan, text = Plan.from_dict(entry["plan"]), tidy(entry["question"])
    tokens, found = tokenize(text), []
    typed = [token.typed for token in tokens]
    for name, mention in plan.mentions.items():
        words = [token.typed for token in tokenize(mention.text)]
        starts = [at for at in range(len(tokens)) if words and typed[at : at + len(words)] == words]
        found += [Slot((at, at + len(words)), mention.text, name) for at in starts if len(starts) == 1]
    constants = [node.value for tree in _trees(plan) for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    constants += [stage.top for stage in plan.stages if stage.top]
    said = quantities(text, tokens)
    # A date that the Plan worked out for itself, such as the year before, would not follow a changed one.
    dated = {value for value in constants if isinstance(value, str) and bounds(value)} <= {one.value for one in said}
    for one in said:
        once = sum(other.value == one.value for other in said) == 1 and not one.last
        used = dated and one.value in constants if one.kind == "period" else constants.count(one.value) == 1
        if once and used and not any(slot.span[0] < one.span[1] and one.span[0] < slot.span[1] for slot in found):
            found.append(Slot(one.span, text[tokens[one.span[0]].start : tokens[one.span[1] - 1].end], quantity=one))
    return sorted(found, key=lambda slot: slot.span)


def _trees(plan: Plan) -> list[ast.expr]:
    return [parse(split_column(text)[1]) for stage in plan.stages for text in (*stage.where, *stage.show)]


_Filled = list[tuple[Slot, Mention | Quantity]]


def _fillings(
    tokens: list[Token], open_: list[Slot], plan: Plan | None, linked: Linked, at: int, to: int
) -> Iterator[_Filled]:
    """Each way in which the question's words from `to` match the approved one's from `at`."""
    asked = linked.tokens
    if plan and (slot := next((slot for slot in open_ if slot.span[0] == at), None)):
        for filler in _fillers(slot, plan, linked):
            if filler.span[0] == to:
                yield from (
                    [(slot, filler), *rest]
                    for rest in _fillings(tokens, open_, plan, linked, slot.span[1], filler.span[1])
                )
    elif at == len(tokens) and to == len(asked):
        yield []
    elif at < len(tokens) and to < len(asked) and _same(tokens[at], asked[to]):
        yield from _fillings(tokens, open_, plan, linked, at + 1, to + 1)
        return
    elif at < len(tokens) and tokens[at].word in _IDLE:
        yield from _fillings(tokens, open_, plan, linked, at + 1, to)
    if to < len(asked) and asked[to].word in _IDLE:
        yield from _fillings(tokens, open_, plan, linked, at, to + 1)


def _same(one: Token, other: Token) -> bool:
    signs = [set(token.gap) & set("<>=") for token in (one, other)]
    return one.word == other.word and signs[0] == signs[1]


def _fillers(slot: Slot, plan: Plan, linked: Linked) -> list[Mention | Quantity]:
    if (old := slot.quantity) is not None:
        fits = (one for one in linked.quantities if (one.kind, one.unit) == (old.kind, old.unit))
        return [one for one in fits if not one.last and not one.doubtful]
    mention = plan.mentions[slot.mention]
    return [one for one in leaders(linked) if (one.owner, one.properties) == (mention.owner, mention.properties)]


def _refilled(plan: Plan, filled: _Filled) -> Plan:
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
            raise PlanError("A top must be a whole number.")
        stages.append(
            replace(stage, where=tuple(map(changed, stage.where)), show=tuple(map(changed, stage.show)), top=top)
        )
    return Plan(tuple(stages), plan.mentions | {slot.mention: new for slot, new in filled if isinstance(new, Mention)})
