"""A kept question serves every other of the same shape, with other names, dates and numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from qa_agent.errors import Refused, UsageError
from qa_agent.graph import Graph
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.linking.quantities import COUNTED_FROM_TODAY, Quantity
from qa_agent.linking.tokens import tidy, tokenize
from qa_agent.plan import Mention, Plan, PlanError, check
from qa_agent.planners.alternatives import with_alternatives
from qa_agent.planners.checks import recount_names
from qa_agent.planners.proposal import Candidate, Past, Proposal, Source
from qa_agent.planners.saved.matching import IGNORED_WORDS, fillers, match
from qa_agent.planners.saved.moving import NOT_TYPED, rerun_slots, with_periods_moved
from qa_agent.planners.saved.slots import Filled, Slot, is_bound_to_its_day, refilled

Entry = dict[str, Any]  # a kept question, as the definitions file holds it


@dataclass(frozen=True)
class SavedPlanner:
    graph: Graph
    source = Source.KEPT

    def propose(self, linked: Linked, graph_index: GraphIndex, past: Past) -> Proposal:
        """Empty unless a kept question has the same shape. One with the very same words is tried first."""
        asked = linked.text.casefold()
        entries = sorted(graph_index.approved.values(), key=lambda entry: tidy(entry["question"]).casefold() != asked)
        for entry in entries:
            if entry.get("follow_up"):
                continue
            filled = match(entry, linked)
            if filled is None or is_bound_to_its_day(entry):
                continue
            try:
                return self._proposal(entry, filled, [linked], graph_index)
            except (PlanError, Refused):
                continue
        return Proposal(self.source)

    def rerun(self, name: str, values: Mapping[str, str], graph_index: GraphIndex) -> tuple[Linked, Proposal]:
        """A kept question with some of its names, dates or numbers replaced, and its Plan."""
        entry = _runnable_entry(name, graph_index)
        changes = _changes(name, rerun_slots(entry), values)
        new_values = [graph_index.linker.link(text) for _, text in changes]
        filled = [
            (slot, _filler(slot, Plan.from_dict(entry.get("plan", {"stages": []})), new_value, graph_index))
            for (slot, _), new_value in zip(changes, new_values, strict=True)
        ]
        question = graph_index.linker.link(_reworded(entry["question"], changes))
        try:
            return question, self._proposal(entry, filled, new_values, graph_index)
        except PlanError as error:
            raise Refused(f"{name} cannot run with those values. {error}") from None

    def _proposal(self, entry: Entry, filled: Filled, texts: list[Linked], graph_index: GraphIndex) -> Proposal:
        """`texts` are those in which the new values were linked."""
        if "plan" not in entry:
            moves = [
                (str(slot.quantity.value), str(new.value))
                for slot, new in filled
                if slot.quantity and isinstance(new, Quantity)
            ]
            return Proposal(
                self.source, cypher=with_periods_moved(entry["cypher"], moves) if moves else entry["cypher"]
            )
        catalog = graph_index.catalog
        plan = Plan.from_dict(entry["plan"])
        replaced = {slot.mention for slot, _ in filled}
        unchanged = {name: mention for name, mention in plan.mentions.items() if name not in replaced}
        plan = refilled(recount_names(replace(plan, mentions=unchanged), self.graph, graph_index.linker), filled)
        check(plan, catalog)
        candidates = [Candidate(plan)]
        for text in texts:
            candidates = [option for candidate in candidates for option in with_alternatives(candidate, text, catalog)]
        return Proposal(self.source, tuple(candidates))


def _runnable_entry(name: str, graph_index: GraphIndex) -> Entry:
    if name in graph_index.unfit:
        raise UsageError(graph_index.unfit[name])
    if name not in graph_index.approved:
        raise UsageError(f'No question is kept as "{name}". Kept: {", ".join(graph_index.approved) or "none"}.')
    entry = graph_index.approved[name]
    if is_bound_to_its_day(entry):
        raise Refused(f"{name} counts its dates from {entry['asked']}, when it was kept. Ask it again for today.")
    return entry


def _changes(name: str, open_slots: list[Slot], values: Mapping[str, str]) -> list[tuple[Slot, str]]:
    """Each slot that changes, with its new words, in the question's order."""
    for old, new in values.items():
        if not any(slot.text.casefold() == old.strip().casefold() for slot in open_slots):
            known = ", ".join(slot.text for slot in open_slots) or "none"
            raise UsageError(f'"{old}" cannot be changed in {name}. These can: {known}.')
        if not tokenize(tidy(new)):
            raise UsageError(f'The new value for "{old}" is empty. Give a name, a date or a number.')
    wanted = {old.strip().casefold(): new for old, new in values.items()}
    changes = []
    for slot in open_slots:
        if slot.text.casefold() in wanted:
            changes.append((slot, wanted[slot.text.casefold()]))
        elif slot.quantity and COUNTED_FROM_TODAY.search(slot.text):
            changes.append((slot, slot.text))  # "Last year" is read again, since it may mean another year by now.
    return changes


def _reworded(question: str, changes: list[tuple[Slot, str]]) -> str:
    question = tidy(question)
    tokens = tokenize(question)
    inherited = [new for slot, new in changes if slot.span == NOT_TYPED]
    if inherited:
        question += f" ({', '.join(inherited)})"
    for slot, new in reversed(changes):
        if slot.span == NOT_TYPED:
            continue
        start, end = tokens[slot.span[0]].start, tokens[slot.span[1] - 1].end
        question = question[:start] + new + question[end:]
    return question


def _filler(slot: Slot, plan: Plan, new_value: Linked, graph_index: GraphIndex) -> Mention | Quantity:
    """What all the words of a new value stand for."""
    for filler in fillers(slot, plan, new_value, by_name=True):
        start, end = filler.span
        if end == len(new_value.tokens) and all(token.word in IGNORED_WORDS for token in new_value.tokens[:start]):
            return filler
    message = f'"{new_value.text}" cannot stand for "{slot.text}".'
    if slot.mention and (nearest := graph_index.linker.nearest(new_value.text)):
        message += f" Nearest: {', '.join(nearest)}."
    raise Refused(message)
