"""The chat-completions protocol, which OpenAI, Azure, Ollama, vLLM and llama.cpp all speak."""

import json
import os
from typing import Any
from urllib.parse import SplitResult, urlsplit

from qa_agent.errors import UsageError
from qa_agent.models.base import Messages, Reply, Schema
from qa_agent.models.failures import Cause, RequestFailure
from qa_agent.models.hosted import HostedModel
from qa_agent.settings import Settings

OPENAI_URL = "https://api.openai.com/v1"
CONNECT_SECONDS = 5.0
_ENDPOINT = "/chat/completions"


class ChatCompletionsModel(HostedModel):
    """A model on any server that speaks the protocol, OpenAI's included.

    OpenAI's SDK is not used here: it adds headers that are meant for OpenAI, and takes as long to import as a
    question takes to answer.
    """

    key_setting = "OPENAI_API_KEY"
    address_setting = "OPENAI_BASE_URL (which usually ends in /v1)"

    def __init__(self, name: str, settings: Settings) -> None:
        url = parse_base_url(settings.base_url)
        self._url = url._replace(path=url.path + _ENDPOINT)
        self._headers = _headers(settings)
        if settings.api_key and "api-version=" in url.query:  # Azure's dated API has a header of its own for the key.
            self._headers["api-key"] = settings.api_key
        super().__init__(name, settings.model_timeout, f'The model "{name}" at {url.netloc}', settings.api_key)

    def _connect(self) -> Any:
        if is_openai(self._url) and not self._secret:
            raise UsageError(
                f'The model "{self.name}" needs OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own.'
            )
        return self._new_client()

    def _new_client(self) -> Any:
        import httpx2

        timeout = httpx2.Timeout(self._seconds, connect=CONNECT_SECONDS)
        return httpx2.Client(headers=self._headers, timeout=timeout)

    def _options(self, schema: Schema, max_tokens: int, refused: frozenset[str]) -> dict[str, Any]:
        # OpenAI's reasoning models refuse the old name, and Ollama silently ignores the new one.
        prefers_new_name = self._url.netloc.endswith((".openai.com", ".azure.com"))
        if "max_tokens" in refused or (prefers_new_name and "max_completion_tokens" not in refused):
            options: dict[str, Any] = {"temperature": 0, "max_completion_tokens": max_tokens}
        else:
            options = {"temperature": 0, "max_tokens": max_tokens}
        if schema:
            json_schema = {"name": "reply", "strict": True, "schema": schema}
            options["response_format"] = {"type": "json_schema", "json_schema": json_schema}
        return options

    def _send(self, client: Any, messages: Messages, options: dict[str, Any]) -> Reply:
        body = self._post(client, {"model": self.name, "messages": messages, **options})
        try:
            return _reply(json.loads(body))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise RequestFailure("its reply is not a chat completion") from None

    def _post(self, client: Any, request: dict[str, Any]) -> bytes:
        response = client.post(self._url.geturl(), json=request)
        if not response.is_success:
            try:
                body = response.json()
            except ValueError:
                body = response.text or response.reason_phrase
            raise RequestFailure.from_response(body, response.status_code, response.headers)
        return bytes(response.content)


class OpenAIModel(ChatCompletionsModel):
    """A model that is billed to a named organisation or project at OpenAI, which its SDK knows how to address."""

    def _new_client(self) -> Any:
        import openai

        # The environment's headers may be meant for a gateway. Those meant for this address come through the settings.
        withheld = dict.fromkeys(custom_headers(os.environ.get("OPENAI_CUSTOM_HEADERS")), openai.omit)
        return openai.OpenAI(
            api_key=self._secret,
            base_url=self._url.geturl().removesuffix(_ENDPOINT),
            default_headers=withheld | self._headers,  # type: ignore[arg-type]
            max_retries=0,
            timeout=openai.Timeout(self._seconds, connect=CONNECT_SECONDS),
        )

    def _post(self, client: Any, request: dict[str, Any]) -> bytes:
        # `client.chat` would import the SDK's every resource, and build models of a reply that we read four fields of.
        return bytes(client.post(_ENDPOINT, body=request, cast_to=bytes))


def is_openai(url: SplitResult) -> bool:
    return f".{url.hostname}".endswith(".api.openai.com")


def parse_base_url(text: str | None) -> SplitResult:
    """The address up to the endpoint's name, which people often paste with it."""
    try:
        url = urlsplit(text or OPENAI_URL)
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return url._replace(path=url.path.rstrip("/").removesuffix(_ENDPOINT), fragment="")
    except ValueError:
        pass
    raise UsageError(f'OPENAI_BASE_URL is "{text}". It should look like http://localhost:11434/v1.')


def custom_headers(text: str | None) -> dict[str, str]:
    """The `Name: value` lines of OPENAI_CUSTOM_HEADERS."""
    pairs = (line.split(":", 1) for line in (text or "").splitlines() if ":" in line)
    return {name.strip(): value.strip() for name, value in pairs}


def _headers(settings: Settings) -> dict[str, str]:
    key = settings.api_key or "none"
    if not (key.isascii() and key.isprintable()):
        raise UsageError("OPENAI_API_KEY holds a character that no key has. Copy it again.")
    headers = custom_headers(settings.model_headers)
    if "authorization" not in map(str.lower, headers):
        headers["Authorization"] = f"Bearer {key}"
    return headers


def _reply(completion: dict[str, Any]) -> Reply:
    # Gateways report a provider's failure with status 200, either for the whole request or for its one choice.
    if completion.get("error"):
        raise RequestFailure.from_response(completion)
    choice = completion["choices"][0]
    finish_reason = str(choice.get("finish_reason"))
    if choice.get("error") or finish_reason == "error":
        raise RequestFailure.from_response(choice.get("error") or "the provider broke off its reply")
    if finish_reason.startswith("content_filter"):
        raise RequestFailure(cause=Cause.FILTERED)
    text = choice["message"].get("content") or choice["message"].get("refusal") or ""
    if not isinstance(text, str):
        text = "".join(part["text"] for part in text if part["type"] == "text")
    usage = {name: count for name, count in (completion.get("usage") or {}).items() if isinstance(count, int)}
    return Reply(text, usage.get("prompt_tokens"), usage.get("completion_tokens"), finish_reason == "length")
