"""Lays a question's words over a kept question's, to find what fills each slot."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from qa_agent.linking import Linked
from qa_agent.linking.quantities import Quantity
from qa_agent.linking.spelling import PART
from qa_agent.linking.tokens import tidy, tokenize
from qa_agent.plan import Mention, Plan
from qa_agent.planners.alternatives import leaders
from qa_agent.planners.saved.slots import Filled, Slot, slots

IGNORED_WORDS = {"the", "please"}
_SIGNS = re.compile(r"[<>=≤≥≠+#%$€£¥*/]|!(?==)|(?<!\w)[-.](?=\d)|(?<=\d)[-.,:](?=\d)")


def match(entry: dict[str, Any], asked: Linked) -> Filled | None:
    """What fills each slot of the kept question, or None if the question has another shape."""
    text = tidy(entry["question"])
    kept = Linked(text, tokenize(text), [], [])
    plan = Plan.from_dict(entry.get("plan", {"stages": []}))
    for filled in _Alignment(kept, slots(entry), plan, asked).fillings(0, 0):
        # Signs are not words, but `> 5` is not `< 5`, so those outside the slots must agree too.
        kept_signs = _signs_outside(kept, [slot.span for slot, _ in filled])
        if kept_signs == _signs_outside(asked, [filler.span for _, filler in filled]):
            return filled
    return None


def fillers(slot: Slot, plan: Plan, linked: Linked, by_name: bool = False) -> list[Mention | Quantity]:
    """What in the text could fill the slot. `by_name` means that the user has said which slot the words are for."""
    if slot.quantity is not None:
        units = (slot.quantity.unit, "") if by_name else (slot.quantity.unit,)
        return [
            quantity
            for quantity in linked.quantities
            if quantity.kind == slot.quantity.kind and quantity.unit in units
            if not quantity.last and not quantity.doubtful
        ]
    kept = plan.mentions[slot.mention]
    return [
        mention
        for mention in leaders(linked)
        if (mention.owner, mention.properties) == (kept.owner, kept.properties)
        if by_name or _is_meant(mention, linked)
    ]


@dataclass(frozen=True)
class _Alignment:
    kept: Linked
    open_slots: list[Slot]
    plan: Plan
    asked: Linked

    def fillings(self, kept_at: int, asked_at: int) -> Iterator[Filled]:
        """Each way in which the rest of the question matches the rest of the kept one, from these tokens on."""
        kept_word = self.kept.tokens[kept_at].word if kept_at < len(self.kept.tokens) else None
        asked_word = self.asked.tokens[asked_at].word if asked_at < len(self.asked.tokens) else None
        if slot := next((slot for slot in self.open_slots if slot.span[0] == kept_at), None):
            for filler in fillers(slot, self.plan, self.asked):
                if filler.span[0] == asked_at:
                    for rest in self.fillings(slot.span[1], filler.span[1]):
                        yield [(slot, filler), *rest]
        elif kept_word is None and asked_word is None:
            yield []
        elif kept_word == asked_word:
            yield from self.fillings(kept_at + 1, asked_at + 1)
            return
        elif kept_word in IGNORED_WORDS:
            yield from self.fillings(kept_at + 1, asked_at)
            return
        if asked_word in IGNORED_WORDS:
            yield from self.fillings(kept_at, asked_at + 1)


def _signs_outside(question: Linked, spans: list[tuple[int, int]]) -> list[str]:
    inside = [(question.tokens[start].start, question.tokens[end - 1].end) for start, end in spans]
    signs = _SIGNS.finditer(question.text)
    return [sign[0] for sign in signs if not any(start <= sign.start() < end for start, end in inside)]


def _is_meant(mention: Mention, linked: Linked) -> bool:
    """Words that fit something else better, or only brush a name, as "it" and "comedies" do, make another question."""
    tokens = linked.tokens[mention.span[0] : mention.span[1]]
    is_marked = mention.pointed or any(token.capital or token.quoted for token in tokens)
    if not is_marked and (mention.score <= PART or all(token.is_function for token in tokens)):
        return False
    return not any(other.span == mention.span and other.score > mention.score + 0.05 for other in linked.mentions)
