"""A file's questions, answered in order."""

from collections.abc import Iterator
from dataclasses import replace

from qa_agent.assistant import Assistant
from qa_agent.errors import QaError
from qa_agent.evaluation.questions import Line
from qa_agent.execution import Answer, Status


def answer_all(lines: list[Line], assistant: Assistant) -> Iterator[Answer]:
    """One answer for each line. A failure is that line's error. A conversation's earlier turns are asked once."""
    assistant.runner()  # A graph that cannot be reached is one failure, not one for each line.
    needed_later = {line.after[:end] for line in lines for end in range(1, len(line.after) + 1)}
    answered: dict[tuple[str, ...], list[Answer]] = {(): []}

    def conversation(questions: tuple[str, ...]) -> list[Answer]:
        if questions in answered:
            return answered[questions]
        before = conversation(questions[:-1])
        answers = [*before, assistant.ask(questions[-1], before)]
        if questions in needed_later:
            answered[questions] = answers
        return answers

    for line in lines:
        try:
            yield replace(conversation((*line.after, line.question))[-1], id=line.id)
        except QaError as error:
            yield Answer(line.question, Status.ERROR, str(error), graph=assistant.graph.name, id=line.id)
