"""What all real models share: a deadline, retries, and fitting a request to what the provider accepts."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace
from typing import Any, TypeVar

from tenacity import RetryCallState, Retrying, wait_exponential, wait_random

from qa_agent import progress
from qa_agent.errors import QaError
from qa_agent.models.base import MAX_TOKENS, ContextTooSmall, Messages, ModelError, Reply, Schema
from qa_agent.models.failures import Cause, RequestFailure
from qa_agent.models.replies import without_wrapping

T = TypeVar("T")
ATTEMPTS = 4
ROOM_TO_REASON = 12_000
FEWEST_TOKENS = 500  # A lower limit leaves no room for a useful reply.
_BACK_OFF = wait_exponential(0.25) + wait_random(0, 0.25)
_RATE_LIMIT_FACTOR = 8  # A rate limit lasts longer than a server's hiccup.


class HostedModel(ABC):
    """Safe to share between threads. A change to the request is kept for later ones only if it gave a whole reply."""

    key_setting = "the provider's key"
    address_setting = "the provider's address"

    def __init__(self, name: str, seconds: float, title: str, secret: str | None = None) -> None:
        self.name = name
        self._seconds = seconds or None
        self._title = title
        self._secret = secret
        self._refused: frozenset[str] = frozenset()
        self._room_to_reason = 0
        self._ceiling: int | None = None
        # An SDK takes up to a second to import, which can pass while the graph is being read.
        self._client = _in_background(self._connect)

    @abstractmethod
    def _connect(self) -> Any:
        """Import the SDK and make its client. Sends nothing."""

    @abstractmethod
    def _options(self, schema: Schema, max_tokens: int, refused: frozenset[str]) -> dict[str, Any]:
        """The request's parameters, any of which it can do without."""

    @abstractmethod
    def _send(self, client: Any, messages: Messages, options: dict[str, Any]) -> Reply: ...

    def complete(self, messages: Messages, schema: Schema = None, max_tokens: int = MAX_TOKENS) -> Reply:
        limit = max_tokens + self._room_to_reason
        reply, granted = self._request(messages, schema, min(limit, self._ceiling or limit))
        if not reply.cut_off:
            return reply
        self._ceiling = None  # The account may have gained credit since the ceiling was met.
        # A token is about four characters, so a much shorter text means that thinking used up the limit.
        spent_on_thinking = len(reply.text) < granted
        if not spent_on_thinking or self._room_to_reason or granted < limit:
            return reply
        second, _ = self._request(messages, schema, max_tokens + ROOM_TO_REASON)
        if not second.cut_off:
            self._room_to_reason = ROOM_TO_REASON
        return replace(
            second,
            input_tokens=_sum(reply.input_tokens, second.input_tokens),
            output_tokens=_sum(reply.output_tokens, second.output_tokens),
        )

    def _request(self, messages: Messages, schema: Schema, max_tokens: int) -> tuple[Reply, int]:
        """The reply, and the token limit that the provider granted."""
        retrying = Retrying(retry=_is_worth_retrying, wait=_seconds_to_wait, before_sleep=_tell_of_wait)
        try:
            return retrying(self._negotiate, messages, schema, max_tokens)
        except RequestFailure as failure:
            if self._secret and len(self._secret) >= 8:
                failure.message = failure.message.replace(self._secret, "[key]")
            kind = ContextTooSmall if failure.context_is_full else ModelError
            raise kind(failure.explain(self._title, self.key_setting, self.address_setting)) from None

    def _negotiate(self, messages: Messages, schema: Schema, max_tokens: int) -> tuple[Reply, int]:
        """Send the request, halving a token limit that is too high and leaving out a parameter that is refused."""
        refused, met_ceiling = self._refused, False
        while True:
            options = self._options(schema, max_tokens, refused)
            options = {name: value for name, value in options.items() if name not in refused}
            try:
                reply = self._send_within_deadline(messages, options)
                break
            except RequestFailure as failure:
                if (failure.limit_is_too_high or failure.context_is_full) and max_tokens >= 2 * FEWEST_TOKENS:
                    max_tokens //= 2
                    met_ceiling = not failure.context_is_full  # The room left in a context depends on the prompt.
                elif name := next(filter(failure.refuses, options), None):
                    refused |= {name}
                else:
                    raise
        self._refused |= refused
        if met_ceiling:
            self._ceiling = max_tokens
        return replace(reply, text=without_wrapping(reply.text)), max_tokens

    def _send_within_deadline(self, messages: Messages, options: dict[str, Any]) -> Reply:
        """An SDK's own limit is on each read, so a server that drips bytes would never reach it."""
        try:
            client = self._client.result()
            sending = _in_background(lambda: self._send(client, messages, options))
            if not wait([sending], self._seconds).done:
                raise RequestFailure(cause=Cause.TIMED_OUT)
            return sending.result()
        except QaError:
            raise
        except Exception as error:
            raise RequestFailure.from_error(error) from None


def _in_background(work: Callable[[], T]) -> Future[T]:
    """On a daemon thread, because an executor's would hold up the exit after Ctrl-C."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def _failure(state: RetryCallState) -> RequestFailure | None:
    error = state.outcome.exception() if state.outcome else None
    return error if isinstance(error, RequestFailure) else None


def _is_worth_retrying(state: RetryCallState) -> bool:
    failure = _failure(state)
    if failure is None or not failure.is_transient:
        return False
    return state.attempt_number < (2 if failure.cause is Cause.UNREACHABLE else ATTEMPTS)


def _seconds_to_wait(state: RetryCallState) -> float:
    failure = _failure(state)
    if failure and failure.wait is not None:
        return failure.wait
    if failure and failure.status == 429:
        return _RATE_LIMIT_FACTOR * _BACK_OFF(state)
    return _BACK_OFF(state)


def _tell_of_wait(state: RetryCallState) -> None:
    if state.upcoming_sleep > 2:
        progress.tell(f"The model is busy. Trying again in {state.upcoming_sleep:.0f} s...")


def _sum(first: int | None, second: int | None) -> int | None:
    return None if first is None or second is None else first + second
