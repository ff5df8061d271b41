"""Recent conversations for tools, whose callers can hand back only a short id."""

import secrets
import threading
from dataclasses import replace

from qa_agent.errors import UsageError
from qa_agent.execution import Answer

REMEMBERED = 200
LONGEST_CONVERSATION = 20


class Memory:
    """An id cannot be guessed, so callers that share one server cannot reach each other's conversations."""

    def __init__(self) -> None:
        self._conversations: dict[str, tuple[Answer, ...]] = {}
        self._lock = threading.Lock()

    def up_to(self, answer_id: str) -> tuple[Answer, ...]:
        """The conversation that ends with that answer. No id means none."""
        earlier = self._conversations.get(answer_id, ())
        if answer_id and not earlier:
            raise UsageError(f'No recent answer has the id "{answer_id[:40]}". Ask the whole question, without it.')
        return earlier

    def add(self, earlier: tuple[Answer, ...], answer: Answer) -> Answer:
        """Gives the answer with its id."""
        answer = replace(answer, id=secrets.token_hex(8))
        with self._lock:
            self._conversations[answer.id] = (*earlier, answer)[-LONGEST_CONVERSATION:]
            if len(self._conversations) > REMEMBERED:
                del self._conversations[next(iter(self._conversations))]
        return answer
