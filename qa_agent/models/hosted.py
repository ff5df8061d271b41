"""What all real models share: a deadline, retries, and doing without a parameter that is refused."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace
from typing import Any, TypeVar

from tenacity import RetryCallState, Retrying, wait_exponential, wait_random

from qa_agent import progress
from qa_agent.errors import QaError
from qa_agent.models.base import MAX_TOKENS, Messages, ModelError, Reply, Schema
from qa_agent.models.faults import Fault
from qa_agent.models.replies import without_wrapping

T = TypeVar("T")
ATTEMPTS = 4
ROOM_TO_REASON = 12_000
_BACK_OFF = wait_exponential(0.25) + wait_random(0, 0.25)


class HostedModel(ABC):
    """Safe to share between threads. What it learns of the provider, it remembers for later requests."""

    key_setting = "the provider's key"
    address_setting = "the provider's address"

    def __init__(self, name: str, seconds: float, title: str, secret: str | None = None) -> None:
        self.name = name
        self._seconds, self._title, self._secret = seconds or None, title, secret
        self._refused: set[str] = set()
        self._room_to_reason = 0
        # An SDK takes a second or more to import, which can pass while the graph is being read.
        self._client = _in_background(self._connect)

    @abstractmethod
    def _connect(self) -> Any:
        """Import the SDK and make its client. Sends nothing."""

    @abstractmethod
    def _options(self, schema: Schema, max_tokens: int) -> dict[str, Any]:
        """The request's parameters, any of which it can do without."""

    @abstractmethod
    def _send(self, client: Any, messages: Messages, options: dict[str, Any]) -> Reply: ...

    def complete(self, messages: Messages, schema: Schema = None, max_tokens: int = MAX_TOKENS) -> Reply:
        retrying = Retrying(retry=_worth_another, wait=_pause, before_sleep=_tell_of_wait)
        room = self._room_to_reason
        try:
            reply: Reply = retrying(self._attempt, messages, schema, max_tokens + room)
            if reply.cut_off and not reply.text and not room:
                # A reasoning model spends the same allowance on thinking, and has not begun to answer.
                self._room_to_reason = ROOM_TO_REASON
                again = retrying(self._attempt, messages, schema, max_tokens + ROOM_TO_REASON)
                return replace(
                    again,
                    input_tokens=_sum(reply.input_tokens, again.input_tokens),
                    output_tokens=_sum(reply.output_tokens, again.output_tokens),
                )
        except Fault as fault:
            if self._secret and len(self._secret) >= 8:
                fault.said = fault.said.replace(self._secret, "[key]")
            raise ModelError(fault.explain(self._title, self.key_setting, self.address_setting)) from None
        return reply

    def _attempt(self, messages: Messages, schema: Schema, max_tokens: int) -> Reply:
        while True:
            options = {
                key: value for key, value in self._options(schema, max_tokens).items() if key not in self._refused
            }
            try:
                reply = self._within_deadline(messages, options)
            except QaError:
                raise
            except Exception as error:
                fault = Fault.of(error)
                refused = next((key for key in options if fault.refuses(key)), None)
                if refused is None:
                    raise fault from None
                self._refused.add(refused)
            else:
                return replace(reply, text=without_wrapping(reply.text))

    def _within_deadline(self, messages: Messages, options: dict[str, Any]) -> Reply:
        """An SDK's own limit is on each read, so a server that drips bytes would never reach it."""
        client = self._client.result()
        sending = _in_background(lambda: self._send(client, messages, options))
        if not wait([sending], self._seconds).done:
            raise Fault("", timed_out=True)
        return sending.result()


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


def _fault(state: RetryCallState) -> Fault | None:
    error = state.outcome.exception() if state.outcome else None
    return error if isinstance(error, Fault) else None


def _worth_another(state: RetryCallState) -> bool:
    fault = _fault(state)
    return fault is not None and fault.may_pass and state.attempt_number < (2 if fault.unreachable else ATTEMPTS)


def _pause(state: RetryCallState) -> float:
    fault = _fault(state)
    return fault.wait if fault and fault.wait is not None else _BACK_OFF(state)


def _tell_of_wait(state: RetryCallState) -> None:
    if state.upcoming_sleep > 2:
        progress.tell(f"The model is busy. Trying again in {state.upcoming_sleep:.0f} s...")


def _sum(first: int | None, second: int | None) -> int | None:
    return None if first is None or second is None else first + second
