"""Ties a question's words to stored values."""

from qa_agent.linking.linker import Linked, Linker
from qa_agent.linking.names import Names, build_names

__all__ = ["Linked", "Linker", "Names", "build_names"]
