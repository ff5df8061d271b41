"""Searches for the topics of a Plan's `about` tests before its query runs, which takes the matches as parameters."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from qa_agent.catalog import Catalog
from qa_agent.catalog.stored import link_pattern, name_of
from qa_agent.compiler import compile_plan
from qa_agent.cypher.text import quote
from qa_agent.graph import Graph
from qa_agent.index import GraphIndex
from qa_agent.plan import Checked
from qa_agent.plan.checked import TopicMatches
from qa_agent.plan.expressions import MatchPart, TextMatch, Topic

if TYPE_CHECKING:
    from qa_agent.search.searcher import Searcher


@dataclass
class TopicSearch:
    """It outlives a question, so that the index of words is read once. A plain question never opens that."""

    graph: Graph
    home: Path

    @cached_property
    def searcher(self) -> "Searcher":
        from qa_agent.search.searcher import Searcher

        return Searcher(self.graph, self.home)

    def searcher_for(self, graph_index: GraphIndex) -> "Searcher":
        self.searcher.secrecy = graph_index.secrecy
        return self.searcher

    def with_matches(self, plan: Checked, graph_index: GraphIndex) -> Checked:
        """Until `with_passages` has run, a match's element id stands in for its passage."""
        matches = {}
        for topic in dict.fromkeys(part.topic for part in plan.expressions() if isinstance(part, TextMatch)):
            relevance, caveat = self.searcher_for(graph_index).about(topic.text, topic.labels)
            matches[topic] = TopicMatches(relevance, {element_id: element_id for element_id in relevance}, {}, caveat)
        return replace(plan, matches=matches)

    def with_passages(self, plan: Checked, limit: int, timeout: float | None) -> Checked:
        """Passages are slow to pick, so the query is run once to learn which matches are shown."""
        for name, column in plan.stages[-1].columns.items():
            for topic in {part.topic for part in column.find(TextMatch) if part.part is MatchPart.PASSAGE}:
                query = compile_plan(plan, seek=True)
                rows = self.graph.read(query.cypher, query.parameters, limit=limit, timeout=timeout).rows
                ids = [row[query.sources.index((name, ""))] for row in rows]
                shown = plan.matches[topic]._replace(
                    passages=self.searcher.passages(topic.text, ids), sources=self._sources(topic, ids, plan.catalog)
                )
                plan = replace(plan, matches={**plan.matches, topic: shown})
        return plan

    def _sources(self, topic: Topic, ids: list[str], catalog: Catalog) -> dict[str, str]:
        hop = catalog.source_of(topic.labels)
        if hop is None:
            return {}
        query = f"""
            MATCH (n){link_pattern(hop, catalog, "r")}(source:{quote(hop.target)}) WHERE elementId(n) IN $ids
            RETURN elementId(n), min(toString({name_of("source", catalog.labels[hop.target])}))"""
        return {row[0]: row[1] for row in self.graph.read(query, {"ids": ids}).rows}
