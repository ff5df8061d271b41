"""What a graph really holds, learnt without plugins."""

from qa_agent.catalog.hops import Hop
from qa_agent.catalog.model import NUMBERS, TIMES, Catalog, Edge, ElementType, Property

__all__ = ["NUMBERS", "TIMES", "Catalog", "Edge", "Hop", "ElementType", "Property"]
