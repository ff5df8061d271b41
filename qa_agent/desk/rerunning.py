"""Several kept questions run together, with the same changes made in each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from qa_agent.assistant import Assistant
from qa_agent.errors import UsageError
from qa_agent.execution import Answer, Status
from qa_agent.linking.quantities import QuantityKind, quantities
from qa_agent.linking.tokens import tidy, tokenize
from qa_agent.planners import Source
from qa_agent.planners.saved import Slot, rerun_slots


class KeptQuestion(NamedTuple):
    text: str
    slots: list[Slot]  # the parts that can change
    fits: bool = True


def kept_questions(assistant: Assistant, names: Sequence[str] = ()) -> dict[str, KeptQuestion]:
    """No names means all."""
    graph_index = assistant.graph_index
    kept = {name: KeptQuestion(entry["question"], rerun_slots(entry)) for name, entry in graph_index.approved.items()}
    kept |= {name: KeptQuestion("(no longer fits the graph)", [], fits=False) for name in graph_index.unfit}
    if not kept:
        raise UsageError("No question is kept. In the chat, /keep NAME keeps one; --definitions names another file.")
    by_folded_name = {name.casefold(): name for name in kept}
    chosen = [name if name in kept else by_folded_name.get(name.casefold(), name) for name in names] or list(kept)
    if unknown := [name for name in chosen if name not in kept]:
        raise UsageError(f'No question is kept as "{unknown[0]}". Kept: {", ".join(kept)}.')
    return {name: kept[name] for name in chosen}


def rerun_all(assistant: Assistant, names: Sequence[str], values: Mapping[str, str]) -> Iterator[Answer]:
    """Each answer's `id` is its name. A change that fits nothing is an error: old figures would pass for new."""
    kept = kept_questions(assistant, names)
    every_slot = [slot for question in kept.values() for slot in question.slots]
    for old in values:
        if any(question.fits for question in kept.values()) and not any(_is_typed_as(slot, old) for slot in every_slot):
            known = ", ".join(dict.fromkeys(f'"{slot.text}"' for slot in every_slot))
            raise UsageError(f'"{old}" is in none of these questions. What can change: {known or "nothing"}.')
    for name, question in kept.items():
        if not question.fits:
            message = f"{name} was not run, as it no longer fits the graph. `qa-agent doctor` names the line to mend."
            yield Answer(
                question.text, Status.DECLINED, message, planner=Source.KEPT, graph=assistant.graph.name, id=name
            )
            continue
        changes = {slot.text: new for old, new in values.items() for slot in question.slots if _is_typed_as(slot, old)}
        answer = replace(assistant.rerun(name, changes), id=name)
        if values and not changes and answer.answered:
            notes = [f"{name} holds nothing that was set, so it ran as it was kept.", *answer.notes]
            answer = replace(answer, notes=notes, message=" ".join(notes))
        yield answer


def _is_typed_as(slot: Slot, typed: str) -> bool:
    """A period is the same however it is written: "Q3 2026" is "the third quarter of 2026"."""
    text = tidy(typed)
    if slot.text.casefold() == text.casefold():
        return True
    tokens = tokenize(text)
    return any(
        slot.quantity is not None and slot.quantity.value == period.value
        for period in quantities(text, tokens)
        if period.kind == QuantityKind.PERIOD and period.span[1] == len(tokens) and not period.last
        if all(token.word == "the" for token in tokens[: period.span[0]])
    )
