"""The graph of cypher_fixtures/ on a real server, with its catalog."""

from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from qa_agent.catalog import Catalog
from qa_agent.catalog.profile import profile
from qa_agent.catalog.stored import pattern
from qa_agent.graph import Graph
from qa_agent.graph.values import plain
from qa_agent.plan import Mention
from qa_agent.vocabulary.model import applied

FOLDER = Path(__file__).parent.parent / "cypher_fixtures"


@dataclass(repr=False)
class World:
    graph: Graph
    catalog: Catalog

    def mention(self, key, name, value):
        """What the linker would give for a stored value, or for a list of its spellings."""
        owner, values = self.catalog.owners[key], value if isinstance(value, list) else [value]
        query = f"""
            MATCH {pattern(owner.name, owner.is_type)} WHERE any(item IN [] + n[$name] WHERE item IN $values)
            RETURN collect(elementId(n))"""
        ((ids,),) = self.graph.read(query, {"name": name, "values": values}).rows
        return Mention(str(values[0]), key, ((name, tuple(values)),), len(ids), ids=tuple(ids))

    def rows(self, cypher, parameters=None):
        return rounded(plain(self.graph.read(cypher, parameters).rows))


def rounded(rows):
    """Neither the last digits of a float nor the order of a list is promised."""

    def cell(value):
        if isinstance(value, list):
            return sorted(map(cell, value), key=repr)
        if isinstance(value, float):
            return int(round(value, 6)) if round(value, 6).is_integer() else round(value, 6)
        return value

    return [[cell(value) for value in row] for row in rows]


@pytest.fixture(scope="module")
def world(scratch_server):
    scratch_server.write("MATCH (n) DETACH DELETE n")
    scratch_server.write((FOLDER / "graph.cypher").read_text())
    definitions = yaml.safe_load((FOLDER / "definitions.yaml").read_text())
    return World(scratch_server, applied(profile(scratch_server), definitions))
