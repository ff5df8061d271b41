"""One person's questions in order, each of which may lean on those before."""

import copy
import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from qa_agent.assistant import Assistant
from qa_agent.catalog.hops import spell
from qa_agent.desk.charts import choose_chart
from qa_agent.desk.record import record
from qa_agent.desk.saving import format_of, save
from qa_agent.errors import QaError, Refused
from qa_agent.execution import Answer, Status
from qa_agent.execution.answer import Turn
from qa_agent.execution.building import answer_own_cypher
from qa_agent.execution.nodes import describe, mentions_of, plan_listing
from qa_agent.execution.shape import chart_request
from qa_agent.graph import Rows
from qa_agent.morphology import counted
from qa_agent.plan import Plan, Stage, Step
from qa_agent.planners import Candidate, Source

if TYPE_CHECKING:
    from qa_agent.search.results import Found

MOST_SIMILAR = 10
RECORD_VERSION = 1
READ_ONLY = "This server is read-only, so nothing can be kept, defined or loaded. Ask its owner."
STOPPED = "Stopped before it finished."


class Conversation:
    """`answers` is what a follow-up can lean on. `log` keeps every turn. For one thread at a time.

    A guest is someone other than the graph's owner, whose Cypher cannot read hidden properties.
    If it is `read_only`, no question can be kept and no word defined.
    """

    def __init__(self, assistant: Assistant, *, is_guest: bool = False, read_only: bool = False) -> None:
        self.assistant, self.is_guest, self.read_only = assistant, is_guest, read_only
        self.answers: list[Answer] = []
        self.log: list[Answer] = []
        self._left_out: set[int] = set()  # the places in the log of answers that were dropped or came before a restart

    def ask(self, question: str, *, alone: bool = False) -> Answer:
        """A number picks one of the choices just offered, and just "as a line" changes the last answer's chart.

        A question that is asked `alone` is never read as a follow-up.
        """
        request = chart_request(question.strip())
        if request.ending and not request.question:
            return self.redraw(self.last, request.ending)
        were_offered = bool(self.answers and self.answers[-1].turn.offers)
        answer = self._take_turn(question, lambda: self.assistant.ask(question, () if alone else self.answers))
        if were_offered and answer.status == Status.DECLINED and question.strip().isdecimal():
            self.answers.pop()  # A slip of the finger leaves the choices open.
        return answer

    def cypher(self, query: str) -> Answer:
        return self._take_turn(query, lambda: self._run_cypher(query))

    def about(self, element_id: str) -> Answer:
        """What "Tell me about X" gives, for a node that is known by its id. A follow-up can then point at it."""
        from qa_agent.overviews.profile import answer_about_choice

        runner = self.assistant.runner()
        [mention] = mentions_of(runner.graph, runner.graph_index.catalog, [element_id])
        if mention is None:
            raise Refused("That node is gone, or no stored value tells it from its namesakes. Ask for it in words.")
        name = describe(runner.graph, runner.graph_index.catalog, [element_id])[element_id].name
        question = f"Tell me about {name}"
        choice = Candidate(plan_listing(mention.owner, [mention]), name=name)
        return self._take_turn(question, lambda: answer_about_choice(question, choice, runner))

    def search(self, words: str, top: int = 10) -> "Found":
        """Keyword search. A follow-up can point at the results: "who investigated those?", or "the second one"."""
        found = self.assistant.searcher.search(words, top)
        self._take_turn(words, lambda: search_answer(self.assistant, found))
        return found

    def similar(self, name: str) -> Answer:
        """The nodes that are most like the named one."""
        assistant, question = self.assistant, f"What is most like {name}?"
        node = assistant.find(name)
        [mention] = mentions_of(assistant.graph, assistant.catalog, [node.element_id])
        if mention is None:
            raise Refused(f"No stored value tells {node.name} from its namesakes. Use `qa-agent similar`.")
        steps = (Step("a", "", spell(node.label)), Step("b", "", spell(node.label)))
        stage = Stage(steps, ("a == M1",), ("b",), ("-likeness(a, b)",), MOST_SIMILAR)
        return self._take_turn(question, lambda: assistant.run(question, Plan((stage,), {"M1": mention})))

    def back(self, drop: bool = False) -> None:
        """Return to the last turn that came to something. With `drop`, the answer just left is also disowned."""
        if not self.answers:
            raise Refused("There is nothing to go back from.")
        if drop:
            self.leave_out(self.answers[-1])
        self.answers.pop()
        while self.answers and self.answers[-1].status in (Status.DECLINED, Status.ERROR):
            self.answers.pop()

    def leave_out(self, answer: Answer) -> None:
        """Disown an answer: it stays in the log, with a note, but is no longer among those `answered`."""
        note = "Dropped: this answer was left out of later exports and pictures."
        self._left_out.add(self._amend(answer, replace(answer, notes=[*answer.notes, note])))

    def is_left_out(self, place: int) -> bool:
        return place in self._left_out

    def restart(self) -> None:
        """Forget the follow-ups and choices, and leave the answers so far out of `answered`."""
        self.answers = []
        self._left_out = set(range(len(self.log)))

    def keep(self, name: str, answer: Answer | None = None) -> Path:
        """Keep an answer's question, by default the last. The name also becomes that of its sheet in a workbook."""
        self.refuse_if_read_only()
        answer = answer or self.last
        path = self.assistant.keep(answer, name)
        self._amend(answer, replace(answer, id=name, turn=replace(answer.turn, kept_as=name)))
        return path

    def redraw(self, answer: Answer, ending: str) -> Answer:
        """Give an answer the chart that an ending such as "as a line" asks for."""
        asked = chart_request(answer.question).question.rstrip("?. ")
        redrawn = replace(answer, question=f"{asked}, {ending[ending.lower().index('as ') :]}")
        choose_chart(redrawn)
        self._amend(answer, redrawn)
        return redrawn

    def refuse_if_read_only(self) -> None:
        if self.read_only:
            raise Refused(READ_ONLY)

    def place_of(self, answer: Answer) -> int:
        """Its place in the log."""
        return next(at for at, logged in enumerate(self.log) if logged is answer)

    def copy(self) -> "Conversation":
        """One that can go on without changing this one."""
        other = copy.copy(self)
        other.answers, other.log, other._left_out = list(self.answers), list(self.log), set(self._left_out)
        return other

    def record_stop(self, question: str) -> None:
        """A question was stopped, so a follow-up must not reach back past it."""
        self._take_turn(question, lambda: Answer(question, Status.ERROR, STOPPED))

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
        """Every answer since the start that was not dropped. A query that was run twice counts once.

        "What can I ask?" is no finding, and is among them only if it is all that there is.
        """
        answers = [answer for at, answer in enumerate(self.log) if answer.answered and at not in self._left_out]
        answers = [answer for answer in answers if not answer.turn.is_guide] or answers
        # Of the runs of one query, a kept one stands for the rest, and else the latest does.
        kept_last = sorted(answers, key=lambda answer: bool(answer.id))
        by_query = {answer.statement or answer.question: answer for answer in kept_last}
        chosen = [answer for answer in answers if answer is by_query[answer.statement or answer.question]]
        return chosen or [self.last]

    def save(self, path: Path) -> str:
        """Write everything that was asked, declines included, and give the line to tell."""
        write = format_of(path, {".md": record, ".json": _as_json})
        if not self.log:
            raise Refused("There is nothing to save yet. Ask a question first.")
        save(path, write(self.log))
        return f"Saved {counted(len(self.log), 'turn')} in {path}."

    def _run_cypher(self, query: str) -> Answer:
        answer = self.assistant.cypher(query, foreign=self.is_guest)
        if not self.is_guest or not answer.answered:
            return replace(answer, planner=Source.USER)
        # It was held to the rules for a model's Cypher, but no model wrote it.
        return answer_own_cypher(query, {}, Rows(answer.columns, answer.rows, answer.truncated))

    def _amend(self, answer: Answer, amended: Answer) -> int:
        """Gives the answer's place in the log."""
        place = self.place_of(answer)
        self.log[place] = amended
        self.answers[:] = [amended if earlier is answer else earlier for earlier in self.answers]
        return place

    def _take_turn(self, question: str, work: Callable[[], Answer]) -> Answer:
        """A failure is a turn too, or "those" would reach back past it to another list."""
        answer = Answer(question, Status.ERROR, STOPPED)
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
    notes = [found.message] if found.message else []
    if any(result.inferred for result in results):
        notes.append("An inferred result rests on a guess, not on stored facts alone.")
    things = mentions_of(assistant.graph, assistant.catalog, [result.element_id for result in results])
    return Answer(
        question,
        Status.ANSWERED,
        " ".join(notes),
        notes,
        summary=f"Of {counted(len(results), 'result')}, the best is {results[0].name}.",
        reading=f'The {len(results)} nodes that best match the words "{found.query}".',
        columns=["name", "labels", "score", "inferred"],
        kinds=["text", "list", "float", "boolean"],
        rows=[[result.name, list(result.labels), result.score, result.inferred] for result in results],
        planner=Source.USER,
        graph=assistant.graph.name,
        turn=Turn(things=tuple(things), is_search=True),
    )


def _as_json(answers: list[Answer]) -> str:
    turns = [answer.to_dict() | {"chosen": answer.chosen} for answer in answers]
    return json.dumps({"version": RECORD_VERSION, "turns": turns}) + "\n"
