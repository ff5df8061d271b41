"""Turns a checked Plan into English."""

from qa_agent.verbalize.sentences import verbalize

__all__ = ["verbalize"]
