"""An approved question serves every other of the same shape, with other names, dates and numbers."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from qa_agent.errors import Refused, UsageError
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.linking.quantities import COUNTED_FROM_TODAY, Quantity
from qa_agent.linking.spelling import PART
from qa_agent.linking.tokens import tidy, tokenize
from qa_agent.plan import Mention, Plan, PlanError, check
from qa_agent.planners.alternatives import leaders, with_rivals
from qa_agent.planners.proposal import Candidate, Proposal
from qa_agent.planners.saved.slots import Filled, Slot, is_bound_to_its_day, refilled, slots

__all__ = ["Slot", "propose_approved", "rerun", "slots"]

_IDLE = {"the", "please"}
_SIGNS = re.compile(r"[<>=≤≥≠+#%$€£¥*/]|!(?==)|(?<!\w)[-.](?=\d)|(?<=\d)[-.,:](?=\d)")
Refresh = Callable[[Plan], Plan]


def propose_approved(linked: Linked, graph_index: GraphIndex, refresh: Refresh) -> Proposal | None:
    """`refresh` counts a kept Plan's names again, and refuses one that is gone."""
    asked = linked.text.casefold()
    for entry in sorted(graph_index.approved.values(), key=lambda entry: tidy(entry["question"]).casefold() != asked):
        if entry.get("follow_up") or (filled := _Match.of(entry, linked).filling()) is None:
            continue
        if is_bound_to_its_day(entry):
            continue
        if "plan" not in entry:
            return Proposal("approved", cypher=entry["cypher"])
        try:
            return _proposal(entry, filled, [linked], graph_index, refresh)
        except (PlanError, Refused):
            continue
    return None


def rerun(
    name: str, values: Mapping[str, str], graph_index: GraphIndex, link: Callable[[str], Linked], refresh: Refresh
) -> tuple[Linked, Proposal]:
    """A kept question with some of its names, dates or numbers replaced."""
    if name in graph_index.unfit:
        raise UsageError(graph_index.unfit[name])
    if name not in graph_index.approved:
        raise UsageError(f'No question is kept as "{name}". Kept: {", ".join(graph_index.approved) or "none"}.')
    entry = graph_index.approved[name]
    if is_bound_to_its_day(entry):
        raise Refused(f"{name} counts its dates from {entry['asked']}, when it was kept. Ask it again for today.")
    changes = _changes(name, slots(entry), values)
    if "plan" not in entry:
        return link(entry["question"]), Proposal("approved", cypher=entry["cypher"])
    plan, question = Plan.from_dict(entry["plan"]), tidy(entry["question"])
    tokens, texts = tokenize(question), [link(new) for _, new in changes]
    filled = [(slot, _whole(slot, plan, text, graph_index)) for (slot, _), text in zip(changes, texts, strict=True)]
    for slot, new in reversed(changes):
        question = question[: tokens[slot.span[0]].start] + new + question[tokens[slot.span[1] - 1].end :]
    try:
        return link(question), _proposal(entry, filled, texts, graph_index, refresh)
    except PlanError as error:
        raise Refused(f"{name} cannot run with those values. {error}") from None


def _changes(name: str, open_: list[Slot], values: Mapping[str, str]) -> list[tuple[Slot, str]]:
    """In the question's order. "Last year" is read again, since it may mean another year by now."""
    wanted = {old.strip().casefold(): new for old, new in values.items()}
    for old in values:
        if not any(slot.text.casefold() == old.strip().casefold() for slot in open_):
            known = ", ".join(slot.text for slot in open_) or "none"
            raise UsageError(f'"{old}" cannot be changed in {name}. These can: {known}.')
    return [
        (slot, wanted.get(slot.text.casefold(), slot.text))
        for slot in open_
        if slot.text.casefold() in wanted or (slot.quantity and COUNTED_FROM_TODAY.search(slot.text))
    ]


def _whole(slot: Slot, plan: Plan, text: Linked, graph_index: GraphIndex) -> Mention | Quantity:
    """What all the words of a new value stand for."""
    for one in _fillers(slot, plan, text, by_name=True):
        if one.span[1] == len(text.tokens) and all(token.word in _IDLE for token in text.tokens[: one.span[0]]):
            return one
    nearest = graph_index.linker.nearest(text.text) if slot.mention else []
    raise Refused(f'"{text.text}" cannot stand for "{slot.text}".' + f" Nearest: {', '.join(nearest)}." * bool(nearest))


def _proposal(
    entry: dict[str, Any], filled: Filled, texts: list[Linked], graph_index: GraphIndex, refresh: Refresh
) -> Proposal:
    plan = Plan.from_dict(entry["plan"])
    replaced = {slot.mention for slot, _ in filled}
    kept = Plan(plan.stages, {name: one for name, one in plan.mentions.items() if name not in replaced})
    candidates = [Candidate(refilled(refresh(kept), filled))]
    check(candidates[0].plan, graph_index.catalog)
    for text in texts:
        candidates = [one for reading in candidates for one in with_rivals(reading, text, graph_index.catalog)]
    return Proposal("approved", tuple(candidates))


@dataclass(frozen=True)
class _Match:
    """Lays a question's words over an approved one's."""

    kept: Linked
    open_: list[Slot]
    plan: Plan
    asked: Linked

    @classmethod
    def of(cls, entry: dict[str, Any], asked: Linked) -> "_Match":
        text, plan = tidy(entry["question"]), Plan.from_dict(entry.get("plan", {"stages": []}))
        return cls(Linked(text, tokenize(text), [], []), slots(entry), plan, asked)

    def filling(self) -> Filled | None:
        """Signs are not words, but `> 5` is not `< 5`, so those outside the slots must agree too."""
        for filled in self._from(0, 0):
            old, new = [slot.span for slot, _ in filled], [one.span for _, one in filled]
            if _signs(self.kept, old) == _signs(self.asked, new):
                return filled
        return None

    def _from(self, at: int, to: int) -> Iterator[Filled]:
        """Each way in which the question's words from `to` match the approved one's from `at`."""
        kept, asked = self.kept.tokens, self.asked.tokens
        if slot := next((slot for slot in self.open_ if slot.span[0] == at), None):
            for filler in _fillers(slot, self.plan, self.asked):
                if filler.span[0] == to:
                    yield from ([(slot, filler), *rest] for rest in self._from(slot.span[1], filler.span[1]))
        elif at == len(kept) and to == len(asked):
            yield []
        elif at < len(kept) and to < len(asked) and kept[at].word == asked[to].word:
            yield from self._from(at + 1, to + 1)
            return
        elif at < len(kept) and kept[at].word in _IDLE:
            yield from self._from(at + 1, to)
            return
        if to < len(asked) and asked[to].word in _IDLE:
            yield from self._from(at, to + 1)


def _signs(question: Linked, spans: list[tuple[int, int]]) -> list[str]:
    inside = [(question.tokens[start].start, question.tokens[end - 1].end) for start, end in spans]
    found = _SIGNS.finditer(question.text)
    return [sign[0] for sign in found if not any(start <= sign.start() < end for start, end in inside)]


def _fillers(slot: Slot, plan: Plan, linked: Linked, by_name: bool = False) -> list[Mention | Quantity]:
    """`by_name` means that the user has said which slot the words are for."""
    if (old := slot.quantity) is not None:
        units = (old.unit, "") if by_name else (old.unit,)
        fits = (one for one in linked.quantities if one.kind == old.kind and one.unit in units)
        return [one for one in fits if not one.last and not one.doubtful]
    kept = plan.mentions[slot.mention]
    alike = [one for one in leaders(linked) if (one.owner, one.properties) == (kept.owner, kept.properties)]
    return [one for one in alike if by_name or _is_meant(one, linked)]


def _is_meant(mention: Mention, linked: Linked) -> bool:
    """Words that fit something else better, or only brush a name, as "it" and "comedies" do, make another question."""
    part = linked.tokens[mention.span[0] : mention.span[1]]
    marked = mention.pointed or any(token.capital or token.quoted for token in part)
    if not marked and (mention.score <= PART or all(token.is_function for token in part)):
        return False
    return not any(one.span == mention.span and one.score > mention.score + 0.05 for one in linked.mentions)
