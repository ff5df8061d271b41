"""The pipeline: link, plan, select, answer. Every interface calls it."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from qa_agent.catalog import Catalog
from qa_agent.errors import Refused, UsageError
from qa_agent.execution import Answer, Status
from qa_agent.execution.building import answer_own_cypher, build_answer
from qa_agent.execution.history import History
from qa_agent.execution.keeping import entry_for
from qa_agent.execution.networks import store_network_values
from qa_agent.execution.runner import Runner, as_plain
from qa_agent.execution.selection import Selection, select
from qa_agent.execution.topics import TopicSearch
from qa_agent.graph import Graph
from qa_agent.index import GraphIndex, Indexed, Indexer
from qa_agent.linking import Linked
from qa_agent.linking.finding import Node, find_node
from qa_agent.loading.samples import open_graph_or_sample
from qa_agent.models import Model, open_model
from qa_agent.overviews import answer_overview
from qa_agent.plan import Plan, check
from qa_agent.planners import Candidate, Past, Planner, Proposal, Source
from qa_agent.planners.changes import refuse_changes
from qa_agent.planners.saved import SavedPlanner
from qa_agent.settings import Settings

if TYPE_CHECKING:
    import neo4j

    from qa_agent.algorithms.writes import Written
    from qa_agent.embed.embedder import Embedder
    from qa_agent.search.searcher import Searcher


class Assistant:
    """Answers questions from one graph. Safe to share between threads.

    Keyword arguments are settings, such as graph="shop" or uri=..., and win over the environment.
    A `driver` of the caller's is used as it is, and never closed. `model` is a name or a Model.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        driver: "neo4j.Driver | None" = None,
        model: Model | str | None = None,
        **overrides: Any,
    ) -> None:
        if isinstance(model, str):
            overrides["model"] = model
        database = overrides.pop("database", None) if driver else None
        self.settings = replace(settings, **overrides) if settings else Settings.load(**overrides)
        self.model = open_model(self.settings) if model is None or isinstance(model, str) else model
        if driver:
            self.graph = Graph(driver, database, timeout=self.settings.timeout)
        else:
            self.graph = open_graph_or_sample(self.settings)
        self.indexer = Indexer(self.graph, self.settings)
        self._topics = TopicSearch(self.graph, self.settings.home)

    def ask(self, question: str, after: Sequence[Answer] = ()) -> Answer:
        """`after` holds the conversation's earlier answers. A decline is an Answer; a failure is a QaError."""
        started = time.perf_counter()
        try:
            runner = self.runner()
            history = History(after, runner)
            if choice := history.choice_in(question):
                return self._finish(self._answer_choice(choice, history), started)

            linked = history.link(question)
            if overview := answer_overview(question, linked, runner):
                return self._finish(overview, started)
            proposal = self._plan(linked, history.past(linked), runner)
            selection = select(replace(proposal, candidates=history.narrow(linked, proposal.candidates)), runner)
            answer = history.record(build_answer(question, proposal, selection, runner, linked), linked)
        except Refused as refusal:
            answer = Answer(question, Status.DECLINED, str(refusal), planner=self.planner.source)
        return self._finish(answer, started)

    async def ask_async(self, question: str, after: Sequence[Answer] = ()) -> Answer:
        """`ask` in a thread. Cancelling the awaiting task stops its query on the server."""
        from qa_agent.graph.threads import in_thread

        return await in_thread(lambda: self.ask(question, after))

    def _plan(self, linked: Linked, past: Past, runner: Runner) -> Proposal:
        """A kept question of the same shape comes before the model or the local parser."""
        kept = SavedPlanner(self.graph).propose(linked, runner.graph_index, past)
        if not kept.is_empty:
            return kept
        refuse_changes(linked, runner.graph_index, past)
        return self.planner.propose(linked, runner.graph_index, past)

    def _answer_choice(self, choice: Candidate, history: History) -> Answer:
        offer = history.answers[-1]
        if offer.turn.offers_profiles:
            from qa_agent.overviews.profile import answer_about_choice

            answer = answer_about_choice(offer.question, choice, history.runner)
        else:
            answer = _answer(offer.question, history.proposal_of(choice), history.runner)
        return history.record_choice(answer, choice)

    def _finish(self, answer: Answer, started: float) -> Answer:
        return replace(answer, graph=self.graph.name, seconds=round(time.perf_counter() - started, 3))

    @property
    def planner(self) -> Planner:
        """The model's planner if there is a model, and else the local one. Only the one in use is imported."""
        if self.model is None:
            from qa_agent.planners.local import LocalPlanner

            return LocalPlanner()
        from qa_agent.planners.model import ModelPlanner

        return ModelPlanner(self.model, self.graph, values=not self.settings.no_values)

    def run(self, question: str, plan: Plan) -> Answer:
        """Answer with a Plan that is already made. Raises PlanError if it does not fit the graph."""
        started = time.perf_counter()
        return self._finish(_answer(question, Proposal(Source.LOCAL, (Candidate(plan),)), self.runner()), started)

    def rerun(self, name: str, values: Mapping[str, str] | None = None) -> Answer:
        """Run a kept question with no planner. `values` maps words of it, such as a date, to those to use instead."""
        started = time.perf_counter()
        try:
            runner = self.runner()
            linked, proposal = SavedPlanner(self.graph).rerun(name, values or {}, runner.graph_index)
            answer = _answer(linked.text, proposal, runner, linked)
            is_follow_up = bool(runner.graph_index.approved[name].get("follow_up"))
            answer = replace(answer, turn=replace(answer.turn, is_follow_up=is_follow_up, kept_as=name))
        except Refused as refusal:
            answer = Answer(name, Status.DECLINED, str(refusal), planner=Source.KEPT)
        return self._finish(answer, started)

    def cypher(self, query: str, parameters: Mapping[str, Any] | None = None, *, foreign: bool = False) -> Answer:
        """Run read-only Cypher through the guard. `foreign` Cypher, a model's say, cannot read hidden properties."""
        from qa_agent.cypher.guard import guarded_read

        started = time.perf_counter()
        parameters = dict(parameters or {})
        source = Source.MODEL_CYPHER if foreign else Source.USER
        try:
            if foreign and query:
                proposal = Proposal(source, cypher=query, parameters=parameters)
                answer = build_answer(query, proposal, Selection(), self.runner())
            else:
                found = guarded_read(self.graph, query, parameters, limit=self.settings.limit)
                answer = answer_own_cypher(query, parameters, as_plain(found, self.indexer.secrecy()))
        except Refused as refusal:
            answer = Answer(query, Status.DECLINED, str(refusal), planner=source)
        return self._finish(answer, started)

    def prompt(self, question: str, after: Sequence[Answer] = ()) -> list[dict[str, str]]:
        """The messages that a model would be sent. Nothing is sent."""
        from qa_agent.planners.model.prompt import request

        runner = self.runner()
        history = History(after, runner)
        linked = history.link(question)
        return request(linked, runner.graph_index, history.past(linked), not self.settings.no_values)[0]

    def index(self, vocabulary: Path | None = None) -> Indexed:
        """Build the catalog, names and bank, with vocabulary from the model and from a file, where there is one."""
        return self.indexer.index(self.model, vocabulary)

    def keep(self, answer: Answer, name: str) -> Path:
        """Keep an answer's question under a name, in the definitions file and the bank. Gives the file."""
        if not answer.answered:
            raise Refused("Only an answered question can be kept.")
        if not name.strip():
            raise UsageError("Give the question a name to be kept under.")
        entry = entry_for(answer)
        path = self.indexer.define("approved", name, entry)
        self.indexer.share({name: entry})
        return path

    def write(self, answer: Answer, confirm: Callable[[Sequence[str], int], None] | None = None) -> list["Written"]:
        """Store an answer's network measures, such as betweenness, as `qa_` properties of the network's nodes."""
        if not answer.plan:
            raise Refused("There is nothing to store, because this answer has no Plan.")
        plan = self._topics.with_matches(check(answer.plan, self.catalog), self.graph_index)
        return store_network_values(plan, self.graph, self.settings.home, f"ask {answer.question}", confirm)

    def find(self, name: str, label: str | None = None) -> Node:
        """The one node with this name. Raises Refused with the choices, or with the nearest names."""
        runner = self.runner()
        return find_node(History((), runner).link(name), runner.graph_index.linker, self.graph, label)

    @property
    def graph_index(self) -> GraphIndex:
        return self.indexer.current()

    @property
    def catalog(self) -> Catalog:
        return self.graph_index.catalog

    @property
    def searcher(self) -> "Searcher":
        searcher = self._topics.searcher
        searcher.secrecy = self.indexer.secrecy(check_names=True)
        return searcher

    @property
    def embedder(self) -> "Embedder":
        from qa_agent.embed.embedder import Embedder

        return Embedder(self.graph, self.settings.home, self.indexer.secrecy(check_names=True))

    def runner(self) -> Runner:
        """The graph with a current index, which is built now if need be."""
        return Runner(self.graph, self.graph_index, self.settings.limit, self._topics)

    def close(self) -> None:
        self.graph.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _answer(question: str, proposal: Proposal, runner: Runner, linked: Linked | None = None) -> Answer:
    return build_answer(question, proposal, select(proposal, runner), runner, linked)
