"""One narrow interface to language models. Importing it imports no SDK."""

from qa_agent.models.base import ContextTooSmall, Model, ModelError, Reply
from qa_agent.models.choose import open_model
from qa_agent.models.replies import json_in
from qa_agent.models.scripted import ScriptedModel

__all__ = ["ContextTooSmall", "Model", "ModelError", "Reply", "ScriptedModel", "json_in", "open_model"]
