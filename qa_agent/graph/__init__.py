"""The only code that talks to Neo4j."""

from qa_agent.graph.connect import open_bank, open_graph
from qa_agent.graph.faults import QueryCancelled, QueryError, QueryTimeout
from qa_agent.graph.graph import Graph, Rows, Transaction
from qa_agent.graph.sessions import Cancellation

__all__ = [
    "Cancellation",
    "Graph",
    "QueryCancelled",
    "QueryError",
    "QueryTimeout",
    "Rows",
    "Transaction",
    "open_bank",
    "open_graph",
]
