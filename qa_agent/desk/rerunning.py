"""Several kept questions run together, with the same changes made in each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from qa_agent import progress
from qa_agent.assistant import Assistant
from qa_agent.errors import UsageError
from qa_agent.execution import Answer, Status
from qa_agent.linking.quantities import quantities
from qa_agent.linking.tokens import tidy, tokenize
from qa_agent.planners import Source
from qa_agent.planners.saved import Slot, slots

UNFIT = "(no longer fits the graph)"


def kept_questions(assistant: Assistant, names: Sequence[str] = ()) -> dict[str, tuple[str, list[Slot]]]:
    """Each name's question, and the parts of it that can change. No names means all."""
    known = assistant.graph_index
    kept = {name: (entry["question"], slots(entry)) for name, entry in known.approved.items()}
    kept |= {name: (UNFIT, []) for name in known.unfit}
    if not kept:
        raise UsageError("No question is kept. In the chat, /keep NAME keeps one; --definitions names another file.")
    spelt = {name.casefold(): name for name in kept}
    chosen = [name if name in kept else spelt.get(name.casefold(), name) for name in names] or list(kept)
    if unknown := [name for name in chosen if name not in kept]:
        raise UsageError(f'No question is kept as "{unknown[0]}". Kept: {", ".join(kept)}.')
    return {name: kept[name] for name in chosen}


def rerun_all(assistant: Assistant, names: Sequence[str], values: Mapping[str, str]) -> Iterator[Answer]:
    """Each answer's `id` is its name. A change that fits nothing is an error: old figures would pass for new."""
    kept, unfit = kept_questions(assistant, names), assistant.graph_index.unfit
    for old in values:
        if kept.keys() - unfit and not any(_is(slot, old) for _, open_ in kept.values() for slot in open_):
            known = ", ".join(dict.fromkeys(f'"{slot.text}"' for _, open_ in kept.values() for slot in open_))
            raise UsageError(f'"{old}" is in none of these questions. What can change: {known or "nothing"}.')
    for name, (question, open_) in kept.items():
        if name in unfit:
            message = f"{name} was not run, as it no longer fits the graph. `qa-agent doctor` names the line to mend."
            yield Answer(question, Status.DECLINED, message, planner=Source.KEPT, graph=assistant.graph.name, id=name)
            continue
        changes = {slot.text: new for old, new in values.items() for slot in open_ if _is(slot, old)}
        if values and not changes:
            progress.tell(f'{name} holds nothing that was set, so it runs as it was kept: "{question}"')
        yield replace(assistant.rerun(name, changes), id=name)


def _is(slot: Slot, typed: str) -> bool:
    """A period is the same however it is written: "Q3 2026" is "the third quarter of 2026"."""
    text = tidy(typed)
    tokens = tokenize(text)
    said = [one for one in quantities(text, tokens) if one.span[1] == len(tokens) and one.kind == "period"]
    whole = [one.value for one in said if all(token.word == "the" for token in tokens[: one.span[0]])]
    return slot.text.casefold() == text.casefold() or bool(slot.quantity and slot.quantity.value in whole)
