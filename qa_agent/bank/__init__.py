"""The one-hop pairs, the vocabulary and the approved questions: in the second database, and in its snapshot."""

from qa_agent.bank.keeper import Indexed, Keeper
from qa_agent.bank.knowledge import Knowledge

__all__ = ["Indexed", "Keeper", "Knowledge"]
