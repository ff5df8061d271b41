"""One person's questions in order, each of which may lean on those before."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from qa_agent.assistant import Assistant
from qa_agent.catalog.hops import spell
from qa_agent.desk.nodes import mentions_of
from qa_agent.desk.record import record
from qa_agent.desk.saving import format_of, save
from qa_agent.errors import QaError, Refused
from qa_agent.execution import Answer, Status
from qa_agent.execution.answer import Turn
from qa_agent.plan import Plan, Stage, Step
from qa_agent.planners import Source

if TYPE_CHECKING:
    from qa_agent.search.results import Found

SIMILAR = 10
RECORD_VERSION = 1
DROPPED = "Dropped: this answer was left out of later exports and pictures."


class Conversation:
    """`answers` is what a follow-up can lean on. `log` keeps every turn. For one thread at a time."""

    def __init__(self, assistant: Assistant) -> None:
        self.assistant = assistant
        self.answers: list[Answer] = []
        self.log: list[Answer] = []
        self._start = 0
        self._dropped: list[Answer] = []

    def ask(self, question: str) -> Answer:
        """A number picks one of the choices just offered."""
        offered = bool(self.answers and self.answers[-1].turn.offers)
        answer = self._turn(question, lambda: self.assistant.ask(question, self.answers))
        if offered and answer.status == Status.DECLINED and question.strip().isdecimal():
            self.answers.pop()  # A slip of the finger leaves the choices open.
        return answer

    def cypher(self, query: str) -> Answer:
        return self._turn(query, lambda: self.assistant.cypher(query))

    def search(self, words: str, top: int = 10) -> "Found":
        """Keyword search. A follow-up can point at a result: "who investigated the second one?"."""
        found = self.assistant.searcher.search(words, top)
        self._turn(words, lambda: search_answer(self.assistant, found))
        return found

    def similar(self, name: str) -> Answer:
        """The nodes that share the most neighbours with the named one."""
        assistant, question = self.assistant, f"What is most like {name}?"
        node = assistant.find(name)
        [mention] = mentions_of(assistant.graph, assistant.catalog, [node.element_id])
        if mention is None:
            raise Refused(f"No stored value tells {node.name} from its namesakes. Use `qa-agent similar`.")
        steps = (Step("a", "", spell(node.label)), Step("b", "", spell(node.label)))
        stage = Stage(steps, ("a == M1",), ("b", "shared = similar(a, b)"), ("-shared",), SIMILAR)
        return self._turn(question, lambda: assistant.run(question, Plan((stage,), {"M1": mention})))

    def back(self, drop: bool = False) -> None:
        """Return to the last turn that came to something. With `drop`, the answer just left is also disowned."""
        if not self.answers:
            raise Refused("There is nothing to go back from.")
        if drop:
            last = self.answers[-1]
            self._amend(replace(last, notes=[*last.notes, DROPPED]))
            self._dropped.append(self.answers[-1])
        self.answers.pop()
        while self.answers and self.answers[-1].status in (Status.DECLINED, Status.ERROR):
            self.answers.pop()

    def restart(self) -> None:
        """Forget the follow-ups and choices, and leave the answers so far out of `answered`."""
        self.answers, self._start = [], len(self.log)

    def keep(self, name: str) -> Path:
        """Approve the last answer. The name also becomes that of its sheet in a workbook."""
        if not self.last.cypher:
            raise Refused("Search results cannot be kept. /export FILE writes them.")
        path = self.assistant.keep(self.last, name)
        self._amend(replace(self.last, id=name))
        return path

    @property
    def last(self) -> Answer:
        """The answer on screen. An earlier one is never passed off as it."""
        if not self.answers:
            raise Refused("There is no answer yet. Ask a question first.")
        if not self.answers[-1].answered:
            raise Refused("The last question has no answer. /back returns to the one before it.")
        return self.answers[-1]

    @property
    def answered(self) -> list[Answer]:
        """Every answer since the start that was not dropped. A query that was run twice counts once."""
        dropped = set(map(id, self._dropped))
        found = [one for one in self.log[self._start :] if one.answered and id(one) not in dropped]
        latest = {one.statement or one.question: one for one in sorted(found, key=lambda one: bool(one.id))}
        return [one for one in found if one is latest[one.statement or one.question]] or [self.last]

    def save(self, path: Path) -> str:
        """Write everything that was asked, declines included, and give the line to tell."""
        write = format_of(path, {".md": record, ".json": _as_json})
        if not self.log:
            raise Refused("There is nothing to save yet. Ask a question first.")
        save(path, write(self.log))
        return f"Saved {len(self.log)} turn{'s' * (len(self.log) > 1)} in {path}."

    def _amend(self, last: Answer) -> None:
        self.log = [last if one is self.answers[-1] else one for one in self.log]
        self.answers[-1] = last

    def _turn(self, question: str, work: Callable[[], Answer]) -> Answer:
        """A failure is a turn too, or "those" would reach back past it to another list."""
        answer = Answer(question, Status.ERROR, "Stopped before it finished.")
        try:
            answer = work()
        except QaError as error:
            answer = replace(answer, message=str(error))
            raise
        finally:
            answer = replace(answer, graph=self.assistant.graph.name)
            self.answers.append(answer)
            self.log.append(answer)
        return answer


def search_answer(assistant: Assistant, found: "Found") -> Answer:
    """Search results in the form that exports and follow-ups take."""
    question, results = f"Search for {found.query}", found.results
    if not results:
        return Answer(question, Status.DECLINED, found.message, planner=Source.USER, graph=assistant.graph.name)
    notes = [found.message] * bool(found.message)
    notes += ["An inferred result rests on a guess, not on stored facts alone."] * any(one.inferred for one in results)
    return Answer(
        question,
        Status.ANSWERED,
        " ".join(notes),
        notes,
        reading=f'The {len(results)} nodes nearest to all of the words "{found.query}".',
        columns=["name", "labels", "score", "inferred"],
        kinds=["text", "list", "float", "boolean"],
        rows=[[one.name, list(one.labels), one.score, one.inferred] for one in results],
        planner=Source.USER,
        graph=assistant.graph.name,
        turn=Turn(things=tuple(mentions_of(assistant.graph, assistant.catalog, [one.element_id for one in results]))),
    )


def _as_json(answers: list[Answer]) -> str:
    turns = [one.to_dict() | {"chosen": one.turn.picked and (one.turn.picked.name or one.reading)} for one in answers]
    return json.dumps({"version": RECORD_VERSION, "turns": turns}) + "\n"
