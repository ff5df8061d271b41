"""Turns a checked Plan into English."""

from qa_agent.verbalize.sentences import StageVerbalizer, column_titles, column_units, scope, verbalize
from qa_agent.verbalize.wording import edge_phrase

__all__ = ["StageVerbalizer", "column_titles", "column_units", "edge_phrase", "scope", "verbalize"]
