"""Every other provider, through LangChain, named as `provider:model`."""

from typing import Any

from qa_agent.errors import UsageError
from qa_agent.models.base import Messages, Reply, Schema
from qa_agent.models.hosted import HostedModel

_STOP_FIELDS = ("finish_reason", "stop_reason", "stopReason", "done_reason")


class LangChainModel(HostedModel):
    def __init__(self, name: str, seconds: float) -> None:
        super().__init__(name, seconds, f'The model "{name}"')

    def _connect(self) -> Any:
        try:
            from langchain.chat_models import init_chat_model
        except ImportError:
            raise UsageError(f'"{self.name}" needs LangChain. In a clone, run: pip install ".[langchain]"') from None
        return init_chat_model

    def _options(self, schema: Schema, max_tokens: int) -> dict[str, Any]:
        # Providers have no common way to take a schema, so the prompt alone describes the reply.
        return {"temperature": 0, "max_tokens": max_tokens}

    def _send(self, client: Any, messages: Messages, options: dict[str, Any]) -> Reply:
        try:
            chat = client(self.name, max_retries=0, **options)
        except Exception as error:
            # A validation error goes on to quote its input, which may hold the key.
            cause = " ".join(str(error).partition("[type=")[0].split())[:300].rstrip(".")
            raise UsageError(f'The model "{self.name}" cannot be set up: {cause}.') from None
        message = chat.invoke(messages)
        usage = message.usage_metadata or {}
        stops = {str(message.response_metadata.get(name)).lower() for name in _STOP_FIELDS}
        cut_off = bool(stops & {"length", "max_tokens"})
        return Reply(str(message.text), usage.get("input_tokens"), usage.get("output_tokens"), cut_off)
