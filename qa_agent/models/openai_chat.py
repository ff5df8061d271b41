"""The chat-completions protocol, which OpenAI, Azure, Ollama, vLLM and llama.cpp all speak."""

import json
from typing import Any
from urllib.parse import urlsplit

from qa_agent.errors import UsageError
from qa_agent.models.base import Messages, Reply, Schema
from qa_agent.models.faults import Fault
from qa_agent.models.hosted import HostedModel

OPENAI = "https://api.openai.com/v1"
CONNECT_SECONDS = 5.0


class OpenAIModel(HostedModel):
    key_setting = "OPENAI_API_KEY"
    address_setting = "OPENAI_BASE_URL (which usually ends in /v1)"

    def __init__(self, name: str, key: str | None, base_url: str | None, seconds: float) -> None:
        self._base_url = (base_url or OPENAI).rstrip("/").removesuffix("/chat/completions")
        self._host = _host(self._base_url)
        if key and not (key.isascii() and key.isprintable()):
            raise UsageError("OPENAI_API_KEY holds a character that no key has. Copy it again.")
        super().__init__(name, seconds, f'The model "{name}" at {self._host}', key)

    def _connect(self) -> Any:
        if self._base_url == OPENAI and not self._secret:
            raise UsageError(
                f'The model "{self.name}" needs OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own.'
            )
        import openai

        # Both are always given, or the SDK would take a key from the environment that was meant for another address.
        return openai.OpenAI(
            api_key=self._secret or "none",
            base_url=self._base_url,
            max_retries=0,
            timeout=openai.Timeout(self._seconds, connect=CONNECT_SECONDS),
        )

    def _options(self, schema: Schema, max_tokens: int) -> dict[str, Any]:
        # OpenAI's reasoning models refuse the old name, and Ollama silently ignores the new one.
        new_name = self._host.endswith((".openai.com", ".azure.com")) and "max_completion_tokens" not in self._refused
        limit = "max_completion_tokens" if new_name or "max_tokens" in self._refused else "max_tokens"
        options: dict[str, Any] = {"temperature": 0, limit: max_tokens}
        if schema:
            shape = {"name": "reply", "strict": True, "schema": schema}
            options["response_format"] = {"type": "json_schema", "json_schema": shape}
        return options

    def _send(self, client: Any, messages: Messages, options: dict[str, Any]) -> Reply:
        # `client.chat` would import the SDK's every resource, and build models of a reply that we read four fields of.
        raw = client.post(
            "/chat/completions", body={"model": self.name, "messages": messages, **options}, cast_to=bytes
        )
        try:
            body = json.loads(raw)
            if body.get("error"):  # Gateways report a provider's failure with status 200.
                raise Fault.in_body(body)
            choice, usage = body["choices"][0], body.get("usage") or {}
            text = choice["message"].get("content") or choice["message"].get("refusal") or ""
            if not isinstance(text, str):
                text = "".join(part["text"] for part in text if part["type"] == "text")
            counts = [usage.get(name) for name in ("prompt_tokens", "completion_tokens")]
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Fault("its reply is not a chat completion") from None
        read, written = (count if isinstance(count, int) else None for count in counts)
        return Reply(text, read, written, choice.get("finish_reason") in ("length", "content_filter"))


def _host(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.netloc
    except ValueError:
        pass
    raise UsageError(f'OPENAI_BASE_URL is "{url}". It should look like http://localhost:11434/v1.')
