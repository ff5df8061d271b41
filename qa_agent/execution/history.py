"""What a question takes from the answers before it: a choice by its number, or a row by its place."""

import re
from collections.abc import Sequence
from dataclasses import replace

from qa_agent.catalog import Catalog
from qa_agent.errors import Refused
from qa_agent.execution.answer import Answer
from qa_agent.execution.runner import Runner
from qa_agent.graph import Graph
from qa_agent.linking import Linked, live
from qa_agent.plan import Mention
from qa_agent.planners import Candidate, Past
from qa_agent.text import words

_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
_POINTING = re.compile(
    rf"\b(?:the )?(?P<place>{'|'.join(_ORDINALS)}|last|\d{{1,2}}(?:st|nd|rd|th)) (?:one|result|row)\b",
    re.IGNORECASE,
)


def choice_in(text: str, after: Sequence[Answer]) -> Candidate | None:
    """The reading that the text picks from the choices just offered: by number, or by a word of just one name."""
    options = after[-1].options if after else ()
    typed = [word for word in words(text[:200]) if word not in ("the", "one", "number", "option", "please")]
    if not options or not typed:
        return None
    if typed == ["yes"] and len(options) == 1:
        return options[0]
    if len(typed) == 1 and (number := _place(typed[0], len(options))) is not None:
        if not 1 <= number <= len(options):
            raise Refused(f"There is no choice {number}. Give a number from 1 to {len(options)}, or ask again.")
        return options[number - 1]
    named = [one for one in options if one.name and set(typed) <= set(words(one.name))]
    return named[0] if len(named) == 1 else None


def _place(word: str, total: int) -> int | None:
    """The number that 2, 2nd, second or last stands for."""
    if digits := re.fullmatch(r"(\d+)(?:st|nd|rd|th)?", word):
        return int(digits[1])
    return total if word == "last" else _ORDINALS.index(word) + 1 if word in _ORDINALS else None


def brought_up_to_date(after: Sequence[Answer], runner: Runner) -> Sequence[Answer]:
    """The conversation, with the names of its last Plan counted again if the graph has changed since."""
    if not after or not after[-1].plan or (after[-1].state and after[-1].state == runner.state):
        return after
    return [*after[:-1], replace(after[-1], plan=runner.refreshed(after[-1].plan, strict=False))]


def past_of(after: Sequence[Answer]) -> Past:
    """A question that got no answer leaves nothing to follow up: "those" must not reach back past it."""
    if not after:
        return Past()
    last = after[-1]
    asked = tuple(answer.question for answer in after if answer.planner != "user" and not answer.picked)
    return Past(asked, last.plan, last.cypher * (last.answered and last.planner == "model-cypher"), len(last.rows))


def leans_on(answer: Answer, linked: Linked) -> bool:
    """Whether the question refers back, or its Plan names something that the question itself did not."""
    plan = answer.plan or (answer.options[0].plan if answer.options else None)
    if plan is None:
        return linked.refers_back
    return linked.refers_back or any(one.pointed or one not in linked.mentions for one in plan.mentions.values())


def with_pointed(linked: Linked, after: Sequence[Answer], graph: Graph, catalog: Catalog) -> Linked:
    """The question, with "the second one" linked to that row of the last list."""
    found = _POINTING.search(linked.text)
    listed = next((answer for answer in reversed(after) if len(answer.things) > 1), after[-1] if after else None)
    if not found or not listed or not listed.things:
        return linked
    total = len(listed.rows) or len(listed.things)
    number = _place(found["place"].lower(), 0 if listed.truncated else total) or 0
    thing: Mention | None = listed.things[number - 1] if 1 <= number <= len(listed.things) else None
    if thing is None:
        size = f"{'over ' * listed.truncated}{total:,}"
        raise Refused(f'"{found[0]}" is not a row that I can point to in the last list, which has {size}. Name it.')
    inside = [at for at, token in enumerate(linked.tokens) if found.start() <= token.start < found.end()]
    span = inside[0], inside[-1] + 1
    pointed = replace(thing, text=found[0], span=span)
    others = [one for one in linked.mentions if one.span[1] <= span[0] or span[1] <= one.span[0]]
    known = thing.owner in catalog.owners and set(thing.properties) <= catalog.owners[thing.owner].properties.keys()
    counted = [pointed] if pointed.ids else live.recounted(graph, catalog, [pointed] * known)
    if not known or not counted:
        raise Refused(f'"{thing.shown}" is no longer in the graph. Ask for the list again.')
    return replace(
        linked,
        mentions=[*others, *counted],
        quantities=[one for one in linked.quantities if one.span[1] <= span[0] or span[1] <= one.span[0]],
    )
