"""Planning by an MCP host's own model. Its reply is read, checked and compiled just as a named model's is."""

import copy
import hashlib
import json
from collections.abc import Sequence

from qa_agent.assistant import Assistant
from qa_agent.execution import Answer
from qa_agent.models import ModelError, Reply
from qa_agent.models.base import MAX_TOKENS, Messages, Schema


def request_id(messages: Messages) -> str:
    return hashlib.sha256(json.dumps(messages).encode()).hexdigest()[:12]


def answer_with_plan(assistant: Assistant, question: str, after: Sequence[Answer], request: str, plan: str) -> Answer:
    """`request` is the id of the planning request that the plan replies to."""
    planned = copy.copy(assistant)  # It shares the graph and its index.
    planned.model = _HostsReply(request, plan)
    return planned.ask(question, after)


class _HostsReply:
    """A model whose one reply is already written. A call for a repair goes back to the host, as an error."""

    name = "The host's model"

    def __init__(self, request: str, plan: str) -> None:
        self._request, self._plan, self._has_replied = request, plan, False

    def complete(self, messages: Messages, schema: Schema = None, max_tokens: int = MAX_TOKENS) -> Reply:
        if self._has_replied:
            raise ModelError(messages[-1]["content"])
        # In another request, M1 could stand for another name.
        if request_id(messages) != self._request:
            raise ModelError("The question, `after` or the graph is not as it was. Call `planning_request` again.")
        self._has_replied = True
        return Reply(self._plan)
