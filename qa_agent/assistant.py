"""The pipeline. Every interface calls it."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from qa_agent.catalog import Catalog
from qa_agent.errors import Refused, UsageError
from qa_agent.execution import Answer
from qa_agent.execution.building import answer_from, from_own_cypher
from qa_agent.execution.history import brought_up_to_date, choice_in, leans_on, past_of, with_pointed
from qa_agent.execution.keeping import entry_for
from qa_agent.execution.runner import Outdated, Runner, as_plain
from qa_agent.graph import Graph
from qa_agent.index import GraphIndex, Indexed, Indexer
from qa_agent.index.store import Snapshot
from qa_agent.linking import Linked
from qa_agent.linking.finding import Node, find_node
from qa_agent.loading.samples import open_graph_or_sample
from qa_agent.models import Model, open_model
from qa_agent.plan import PlanError
from qa_agent.planners import Candidate, Past, Proposal
from qa_agent.planners.changes import asks_for_change
from qa_agent.planners.keywords import search_hint
from qa_agent.settings import Settings

if TYPE_CHECKING:
    import neo4j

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
        overrides |= {"model": model} if isinstance(model, str) else {}
        database = overrides.pop("database", None) if driver else None
        self.settings = replace(settings, **overrides) if settings else Settings.load(**overrides)
        self.model = open_model(self.settings) if model is None or isinstance(model, str) else model
        self.graph = (
            Graph(driver, database, timeout=self.settings.timeout) if driver else open_graph_or_sample(self.settings)
        )
        self.indexer = Indexer(self.graph, self.settings)

    def ask(self, question: str, after: Sequence[Answer] = ()) -> Answer:
        """`after` holds the conversation's earlier answers. A decline is an Answer; a failure is a QaError."""

        def work(runner: Runner) -> Answer:
            if choice := choice_in(question, after):
                return self._chosen(choice, after[-1], runner)
            earlier = brought_up_to_date(after, runner)
            linked = self._link(question, earlier, runner)
            proposal = self._propose(linked, past_of(earlier), runner)
            answer = self._run(question, proposal, runner, linked, [one for one in after if one.picked])
            if not answer.answered and (hint := search_hint(linked)):
                answer = replace(answer, message=f"{answer.message} {hint}")
            return replace(answer, follows=bool(after) and leans_on(answer, linked))

        return self._answer(question, work)

    def cypher(self, query: str, parameters: Mapping[str, Any] | None = None, *, foreign: bool = False) -> Answer:
        """Run read-only Cypher through the guard. `foreign` Cypher, a model's say, cannot read hidden properties."""
        from qa_agent.cypher.guard import guarded_read

        given = dict(parameters or {})
        if foreign:
            proposal = Proposal("model-cypher", cypher=query or " ", parameters=given)
            return self._answer(query, lambda runner: answer_from(query, proposal, runner, None), "model-cypher")

        def own() -> Answer:
            found = guarded_read(self.graph, query, given, limit=self.settings.limit)
            return from_own_cypher(query, given, as_plain(found, self.indexer.hiding()))

        return self._timed(query, own, "user")

    def prompt(self, question: str, after: Sequence[Answer] = ()) -> list[dict[str, str]]:
        """The messages that a model would be sent. Nothing is sent."""
        from qa_agent.planners.model.prompt import request

        runner = self.runner()
        return request(
            self._link(question, after, runner), runner.graph_index, past_of(after), not self.settings.no_values
        )[0]

    def index(self, vocabulary: Path | None = None) -> Indexed:
        """Build the catalog, names and bank, with vocabulary from the model and from a file, where there is one."""
        return self.indexer.index(self.model, vocabulary)

    def keep(self, answer: Answer, name: str) -> Path:
        """Approve an answer's question under a name, in the definitions file and the bank. Gives the file."""
        if not answer.answered:
            raise Refused("Only an answered question can be kept.")
        if not name.strip():
            raise UsageError("Give the question a name to be kept under.")
        entry = entry_for(answer)
        path = self.indexer.define("approved", name, entry)
        self.indexer.share({name: entry})
        return path

    def rerun(self, name: str, values: Mapping[str, str] | None = None) -> Answer:
        """Run a kept question with no planner. `values` maps words of it, such as a date, to those to use instead."""
        from qa_agent.planners.saved import rerun

        def work(runner: Runner) -> Answer:
            linked, proposal = rerun(
                name, values or {}, runner.graph_index, lambda text: self._link(text, (), runner), runner.refreshed
            )
            return self._run(linked.text, proposal, runner, linked)

        return self._answer(name, work, "approved")

    def find(self, name: str, label: str | None = None) -> Node:
        """The one node with this name. Raises Refused with the choices, or with the nearest names."""
        runner = self.runner()
        return find_node(self._link(name, (), runner), runner.graph_index.linker, self.graph, label)

    @property
    def graph_index(self) -> GraphIndex:
        return self.indexer.current()[0]

    @property
    def catalog(self) -> Catalog:
        return self.graph_index.catalog

    def hidden(self, label: str, name: str) -> bool:
        return name in self.indexer.hidden_names()

    @cached_property
    def searcher(self) -> "Searcher":
        from qa_agent.search.searcher import Searcher

        return Searcher(self.graph, self.settings.home, self.hidden)

    @cached_property
    def embedder(self) -> "Embedder":
        from qa_agent.embed.embedder import Embedder

        return Embedder(self.graph, self.settings.home, self.hidden)

    def runner(self, unfit: Snapshot | None = None) -> Runner:
        return Runner(self.graph, *self.indexer.current(unfit), self.settings.limit)

    def close(self) -> None:
        self.graph.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _answer(self, question: str, work: Callable[[Runner], Answer], planner: str = "") -> Answer:
        def with_state() -> Answer:
            runner = self.runner()
            return replace(work(runner), state=runner.state)

        return self._timed(question, with_state, planner or ("model" if self.model else "local"))

    def _timed(self, question: str, work: Callable[[], Answer], planner: str) -> Answer:
        started = time.perf_counter()
        try:
            answer = work()
        except Refused as refusal:
            answer = Answer(question, "declined", str(refusal), planner=planner)
        return replace(answer, graph=self.graph.name, seconds=round(time.perf_counter() - started, 3))

    def _run(
        self, question: str, proposal: Proposal, runner: Runner, linked: Linked | None, picked: Sequence[Answer] = ()
    ) -> Answer:
        """If the data has outgrown the catalog, the graph is indexed again and the same Plans are run."""
        try:
            return answer_from(question, proposal, runner, linked, picked)
        except Outdated:
            runner = self.runner(unfit=runner.graph_index.snapshot)
        candidates = tuple(replace(one, plan=runner.refreshed(one.plan)) for one in proposal.candidates)
        try:
            return answer_from(question, replace(proposal, candidates=candidates), runner, linked, picked)
        except PlanError as error:
            raise Refused(f"The graph has just changed. {error} Ask again.") from None

    def _chosen(self, choice: Candidate, offer: Answer, runner: Runner) -> Answer:
        plan = choice.plan if offer.state and offer.state == runner.state else runner.refreshed(choice.plan)
        proposal = Proposal(offer.planner, (replace(choice, plan=plan, cost=0, sure=True),))
        return replace(self._run(offer.question, proposal, runner, None), picked=choice, follows=offer.follows)

    def _link(self, question: str, after: Sequence[Answer], runner: Runner) -> Linked:
        if not re.search(r"[^\W_]", question):
            raise UsageError("The question is empty. Type one; `qa-agent bank` lists some that this graph answers.")
        linked = runner.graph_index.linker.link(question, self.graph if runner.changed else None)
        return with_pointed(linked, after, self.graph, runner.graph_index.catalog)

    def _propose(self, linked: Linked, past: Past, runner: Runner) -> Proposal:
        graph_index = runner.graph_index
        if graph_index.approved:
            from qa_agent.planners.saved import propose_approved

            if approved := propose_approved(linked, graph_index, runner.refreshed):
                return approved
        if asks_for_change(linked, graph_index, past.plan is not None):
            raise Refused("That asks to change data, and qa-agent only reads it.")
        if self.model is None:
            from qa_agent.planners.local import propose

            return propose(linked, graph_index, past)
        from qa_agent.planners.model import ModelPlanner

        planner = ModelPlanner(
            self.model, lambda one: runner.vet(one.cypher, one.parameters), not self.settings.no_values
        )
        return planner.propose(linked, graph_index, past)
