"""Every other provider, through LangChain, named as `provider:model`."""

import os
from typing import Any

from qa_agent.errors import UsageError
from qa_agent.models.base import Messages, Reply, Schema
from qa_agent.models.failures import Cause, RequestFailure
from qa_agent.models.hosted import HostedModel
from qa_agent.models.openai_chat import custom_headers

_STOP_FIELDS = ("finish_reason", "stop_reason", "stopReason", "done_reason")
_CUT_OFF = {"length", "max_tokens"}
_FILTERED = {"content_filter", "content_filtered", "guardrail_intervened", "safety", "prohibited_content", "blocklist"}


class LangChainModel(HostedModel):
    def __init__(self, name: str, seconds: float) -> None:
        super().__init__(name, seconds, f'The model "{name}"')

    def _connect(self) -> Any:
        try:
            from langchain.chat_models import init_chat_model
        except ImportError:
            raise UsageError(f'"{self.name}" needs LangChain. In a clone, run: pip install ".[langchain]"') from None
        return init_chat_model

    def _options(self, schema: Schema, max_tokens: int, refused: frozenset[str]) -> dict[str, Any]:
        # Providers have no common way to take a schema, so the prompt alone describes the reply.
        limit_name = "num_predict" if self.name.startswith("ollama:") else "max_tokens"
        return {"temperature": 0, limit_name: max_tokens}

    def _send(self, client: Any, messages: Messages, options: dict[str, Any]) -> Reply:
        from langsmith import tracing_context

        chat = self._chat_model(client, options)
        with tracing_context(enabled=False):  # Or LANGSMITH_TRACING would post each prompt to a third party.
            message = chat.invoke(messages, **_without_openai_headers(chat))
        stop_reasons = {str(message.response_metadata.get(name)).lower() for name in _STOP_FIELDS}
        if stop_reasons & _FILTERED:
            raise RequestFailure(cause=Cause.FILTERED)
        usage = message.usage_metadata or {}
        cut_off = bool(stop_reasons & _CUT_OFF)
        return Reply(str(message.text), usage.get("input_tokens"), usage.get("output_tokens"), cut_off)

    def _chat_model(self, init_chat_model: Any, options: dict[str, Any]) -> Any:
        try:
            return init_chat_model(self.name, max_retries=0, **options)
        except Exception as error:
            # A validation error goes on to quote its input, which may hold the key.
            cause = " ".join(str(error).partition("[type=")[0].split())[:300].rstrip(".")
            failure = RequestFailure(cause)
            if failure.limit_is_too_high or any(map(failure.refuses, options)):
                raise failure from None
            raise UsageError(f'The model "{self.name}" cannot be set up: {cause}.') from None


def _without_openai_headers(chat: Any) -> dict[str, Any]:
    """Azure, DeepSeek and others are reached through OpenAI's SDK, which adds headers that were meant for OpenAI."""
    if not hasattr(chat, "root_client"):
        return {}
    from openai import omit

    names = ["OpenAI-Organization", "OpenAI-Project", *custom_headers(os.environ.get("OPENAI_CUSTOM_HEADERS"))]
    return {"extra_headers": dict.fromkeys(names, omit)}
