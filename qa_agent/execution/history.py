"""What a question takes from the answers before it: a choice, a row, or a Plan to build on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from qa_agent.errors import Refused, UsageError
from qa_agent.execution.answer import Answer
from qa_agent.execution.runner import Runner
from qa_agent.execution.search_results import Found, plural_pronoun, results_meant
from qa_agent.execution.shape import chart_request
from qa_agent.linking import Linked
from qa_agent.linking.spelling import WHOLE
from qa_agent.linking.tokens import tidy
from qa_agent.plan import Mention, Plan
from qa_agent.planners import Candidate, Past, Proposal, Source
from qa_agent.planners.checks import recount_names
from qa_agent.text import words

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_POINTING = re.compile(
    rf"\b(?:the )?(?P<place>{'|'.join(_ORDINALS)}|last|\d{{1,2}}(?:st|nd|rd|th)) (?:one|result|row)\b",
    re.IGNORECASE,
)
_AROUND_A_CHOICE = ("the", "one", "number", "option", "please")
_LONGEST_CHOICE = 200


@dataclass(frozen=True)
class History:
    """The earlier answers of a conversation, the latest last."""

    answers: Sequence[Answer]
    runner: Runner

    def link(self, question: str) -> Linked:
        """The question's mentions, with "the second one" linked to that row of the last list."""
        if not any(char.isalnum() for char in question):
            raise UsageError("The question is empty. Type one; `qa-agent bank` lists some that this graph answers.")
        linked = self._without_chart_request(self.runner.link(question))
        phrase = _POINTING.search(linked.text)
        if not phrase or not (listed := self._last_list()):
            return linked
        inside = [at for at, token in enumerate(linked.tokens) if phrase.start() <= token.start < phrase.end()]
        start, end = inside[0], inside[-1] + 1
        row = self._still_there(replace(_row_pointed_at(phrase, listed), text=phrase[0], span=(start, end)))
        mentions = [mention for mention in linked.mentions if mention.span[1] <= start or end <= mention.span[0]]
        quantities = [number for number in linked.quantities if number.span[1] <= start or end <= number.span[0]]
        return replace(linked, mentions=[*mentions, row], quantities=quantities)

    def past(self, linked: Linked) -> Past:
        """What a planner is told. Only the last turn can be built on, so "those" never reaches back past a decline."""
        if not self.answers:
            return Past()
        last = self.answers[-1]
        questions = [
            answer.question for answer in self.answers if answer.planner != Source.USER and not answer.turn.picked
        ]
        if found := self._search_results(linked):
            return Past((*questions, last.question), self._up_to_date(found.plan, strict=False))
        basis = last.plan or last.turn.basis
        plan = self._up_to_date(basis, strict=False) if basis else None
        cypher = last.cypher if last.answered and last.planner == Source.MODEL_CYPHER else ""
        if not plan and not cypher and plural_pronoun(linked) is not None and not last.turn.offers:
            raise Refused("That points at the last answer, which no question can build on. Ask it in full.")
        return Past(tuple(questions), plan, cypher)

    def choice_in(self, text: str) -> Candidate | None:
        """The candidate that the text picks from those just offered: by number, or by a word of just one name."""
        offers = self.answers[-1].turn.offers if self.answers else ()
        typed = [word for word in words(text[:_LONGEST_CHOICE]) if word not in _AROUND_A_CHOICE]
        if not offers or not typed:
            return None
        if typed == ["yes"] and len(offers) == 1:
            return offers[0]
        if len(typed) == 1 and (number := _place(typed[0], len(offers))) is not None:
            if not 1 <= number <= len(offers):
                raise Refused(f"There is no choice {number}. Give a number from 1 to {len(offers)}, or ask again.")
            return offers[number - 1]
        named = [offer for offer in offers if offer.name and set(typed) <= set(words(offer.name))]
        return named[0] if len(named) == 1 else None

    def proposal_of(self, choice: Candidate) -> Proposal:
        """The choice that was just made, as the only candidate."""
        plan = self._up_to_date(choice.plan, strict=True)
        return Proposal(self.answers[-1].planner or Source.LOCAL, (replace(choice, plan=plan).confirmed(),))

    def narrow(self, linked: Linked, candidates: tuple[Candidate, ...]) -> tuple[Candidate, ...]:
        """The candidates that agree with what the user points at, and chose before."""
        if (found := self._search_results(linked)) and plural_pronoun(linked) is not None:
            agreeing = [candidate for candidate in candidates if _names_any(candidate.plan, found.mentions)]
            candidates = tuple(agreeing) or candidates
        for earlier in reversed(self.answers):
            choice = earlier.turn.picked
            if choice is None:
                continue
            same = [candidate for candidate in candidates if candidate.plan == choice.plan]
            if same and tidy(earlier.question) == linked.text:
                return (same[0].confirmed(),)
            meant = [mention for mention in choice.plan.mentions.values() if mention.shown in choice.name]
            agreeing = [candidate for candidate in candidates if candidate.name and _names_any(candidate.plan, meant)]
            candidates = tuple(agreeing) or candidates
        return candidates

    def record(self, answer: Answer, linked: Linked) -> Answer:
        """The answer, marked as a follow-up if it refers back, or if its Plan names what the question did not."""
        if not self.answers:
            return answer
        offers = answer.turn.offers
        plan = answer.plan or (offers[0].plan if offers else None)
        mentions = plan.mentions.values() if plan else ()
        if found := self._search_results(linked):
            answer = _about_results(answer, found, linked)
        borrows = any(mention.pointed or mention not in linked.mentions for mention in mentions)
        if not (linked.refers_back or borrows):
            return answer
        last = self.answers[-1]
        follows = (*last.turn.follows, chart_request(last.question).question)
        return replace(answer, turn=replace(answer.turn, is_follow_up=True, follows=follows))

    def record_choice(self, answer: Answer, choice: Candidate) -> Answer:
        offer = self.answers[-1].turn
        turn = replace(answer.turn, picked=choice, is_follow_up=offer.is_follow_up, follows=offer.follows)
        return replace(answer, turn=turn)

    def _without_chart_request(self, linked: Linked) -> Linked:
        """An ending such as "as a line" is no planner's concern, unless its words are a stored value."""
        request = chart_request(linked.text)
        if not request.ending or not any(char.isalnum() for char in request.question):
            return linked
        for mention in linked.mentions:
            if mention.score >= WHOLE and linked.tokens[mention.span[1] - 1].end > len(request.question) + len(" as a"):
                return linked
        return self.runner.link(request.question)

    def _search_results(self, linked: Linked) -> Found | None:
        if self.answers and self.answers[-1].turn.is_search:
            return results_meant(self.answers[-1], linked, self.runner.graph_index)
        return None

    def _up_to_date(self, plan: Plan, strict: bool) -> Plan:
        """A Plan of the last turn, with its names counted again if the graph has changed since."""
        runner, then = self.runner, self.answers[-1].turn.fingerprint
        if then and then == runner.fingerprint:
            return plan
        return recount_names(plan, runner.graph, runner.graph_index.linker, strict)

    def _last_list(self) -> Answer | None:
        """The latest answer with several rows that name things, or else the last one, if its row names a thing."""
        for answer in reversed(self.answers):
            if len(answer.turn.things) > 1:
                return answer
        return self.answers[-1] if self.answers and self.answers[-1].turn.things else None

    def _still_there(self, thing: Mention) -> Mention:
        owner = self.runner.graph_index.catalog.owners.get(thing.owner)
        if thing.ids and owner and set(thing.properties) <= owner.properties.keys():
            return thing
        if recounted := self.runner.graph_index.linker.recount(thing, self.runner.graph):
            return recounted
        raise Refused(f'"{thing.shown}" is no longer in the graph. Ask for the list again.')


def _about_results(answer: Answer, found: Found, linked: Linked) -> Answer:
    """Refuses an answer that passed over the pronoun, and says which of the results it took."""
    if answer.plan and _names_any(answer.plan, found.mentions):
        uses_one_row = any(mention.pointed for mention in linked.mentions)
        if found.assumption and not uses_one_row:
            return replace(answer, assumptions=[*answer.assumptions, found.assumption])
    elif answer.answered and plural_pronoun(linked) is not None:
        raise Refused("I could not apply that to the search results. Reword it, or ask about one by its place.")
    return answer


def _row_pointed_at(phrase: re.Match[str], listed: Answer) -> Mention:
    things = listed.turn.things
    # The last row of a list that was cut is not known.
    number = _place(phrase["place"].lower(), 0 if listed.truncated else len(listed.rows))
    if number and number <= len(things) and (thing := things[number - 1]):
        return thing
    raise Refused(f'"{phrase[0]}" is not a row that I can point to in the last list, which has {listed.size}. Name it.')


def _place(word: str, total: int) -> int | None:
    """The number that 2, 2nd, second or last stands for."""
    if digits := re.fullmatch(r"(\d+)(?:st|nd|rd|th)?", word):
        return int(digits[1])
    if word == "last":
        return total
    return _ORDINALS.index(word) + 1 if word in _ORDINALS else None


def _names_any(plan: Plan, mentions: list[Mention]) -> bool:
    named = {(mention.owner, mention.tests) for mention in plan.mentions.values()}
    return any((mention.owner, mention.tests) in named for mention in mentions)
