"""From a model's name to the code that serves it."""

import os
import re

from qa_agent.errors import UsageError
from qa_agent.models.base import Model
from qa_agent.settings import Settings

# Ollama's names hold a colon too (llama3:8b), and asking LangChain for its own list would take two seconds.
_PROVIDERS = re.compile(
    r"anthropic\w*|azure_\w+|baseten|bedrock\w*|cohere|deepseek|fireworks|google_\w+|groq|huggingface|ibm|litellm"
    r"|meta|mistralai|nvidia|ollama|openrouter|perplexity|together|upstage|xai"
)


def open_model(settings: Settings) -> Model | None:
    """None unless a model is named. Nothing is sent, or waited for, until the first request."""
    if not settings.model:
        return None
    prefix, colon, _ = settings.model.partition(":")
    if colon and _PROVIDERS.fullmatch(prefix):
        from qa_agent.models.langchain_chat import LangChainModel

        return LangChainModel(settings.model, settings.model_timeout)
    if colon and prefix not in ("openai", "ft") and not settings.base_url:
        raise UsageError(
            f'"{prefix}" in the model name "{settings.model}" is no known provider. For a local server, '
            "set OPENAI_BASE_URL (Ollama's is http://localhost:11434/v1)."
        )
    from qa_agent.models.openai_chat import ChatCompletionsModel, OpenAIModel, is_openai, parse_base_url

    name = settings.model.removeprefix("openai:")
    names_an_account = os.environ.get("OPENAI_ORG_ID") or os.environ.get("OPENAI_PROJECT_ID")
    if names_an_account and is_openai(parse_base_url(settings.base_url)):
        return OpenAIModel(name, settings)
    return ChatCompletionsModel(name, settings)
