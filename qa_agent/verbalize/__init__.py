"""Turns a checked Plan into English."""

from qa_agent.verbalize.sentences import StageVerbalizer, column_titles, verbalize
from qa_agent.verbalize.wording import edge_phrase

__all__ = ["StageVerbalizer", "column_titles", "edge_phrase", "verbalize"]
