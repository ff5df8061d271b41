"""Turns a checked Plan into English."""

from qa_agent.verbalize.sentences import StageVerbalizer, scope, verbalize
from qa_agent.verbalize.titles import column_titles, column_units
from qa_agent.verbalize.wording import edge_phrase

__all__ = ["StageVerbalizer", "column_titles", "column_units", "edge_phrase", "scope", "verbalize"]
