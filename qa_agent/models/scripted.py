"""A model for tests."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from qa_agent.models.base import MAX_TOKENS, Messages, ModelError, Reply, Schema


class Request(NamedTuple):
    messages: Messages
    schema: Schema
    max_tokens: int


class ScriptedModel:
    """Gives its replies in order, raising those that are exceptions, and keeps each request in `requests`."""

    name = "scripted"

    def __init__(self, replies: Iterable[str | Reply | Exception]) -> None:
        self.replies = deque(replies)
        self.requests: list[Request] = []

    def complete(self, messages: Messages, schema: Schema = None, max_tokens: int = MAX_TOKENS) -> Reply:
        self.requests.append(Request([dict(message) for message in messages], schema, max_tokens))
        try:
            reply = self.replies.popleft()
        except IndexError:
            raise ModelError("The scripted model has no reply left. Give it more.") from None
        if isinstance(reply, Exception):
            raise reply
        return Reply(reply) if isinstance(reply, str) else reply
