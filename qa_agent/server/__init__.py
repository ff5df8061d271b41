"""The managed Neo4j: fetched once, started on demand, stopped when idle."""

from qa_agent.server.managed import Managed, all_managed
from qa_agent.server.store import Login, Store

__all__ = ["Login", "Managed", "Store", "all_managed"]
