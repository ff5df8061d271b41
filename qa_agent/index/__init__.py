"""Builds, stores and refreshes what is known of a graph."""

from qa_agent.index.graph_index import GraphIndex
from qa_agent.index.indexer import Indexed, Indexer

__all__ = ["Indexed", "Indexer", "GraphIndex"]
