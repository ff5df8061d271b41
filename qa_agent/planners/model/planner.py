"""The model planner: one call, and one more if the reply needs repair."""

import json
from dataclasses import dataclass, replace

from qa_agent.cypher.text import tokens
from qa_agent.errors import Refused
from qa_agent.graph import Graph, QueryError
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.linking.linker import CROWDED
from qa_agent.models import Model, Reply, json_in
from qa_agent.plan import Mention, Plan, PlanError, check
from qa_agent.planners.alternatives import with_alternatives
from qa_agent.planners.checks import vet_foreign_cypher
from qa_agent.planners.model.prompt import prompt_file, request
from qa_agent.planners.proposal import Candidate, Past, Proposal, Source
from qa_agent.vocabulary.validation import ValidationError, normalize

REPLY_TOKENS = 4000
LONGEST_REASON = 300


@dataclass(frozen=True)
class ModelPlanner:
    """The graph is used only to vet Cypher that the model writes itself, which is not run here."""

    model: Model
    graph: Graph
    values: bool = True
    bank: bool = True
    source = Source.MODEL

    def propose(self, linked: Linked, graph_index: GraphIndex, past: Past) -> Proposal:
        messages, mentions = request(linked, graph_index, past, self.values, self.bank)
        used = 0
        for calls in (1, 2):
            reply = self.model.complete(messages, json.loads(prompt_file("reply.json")), REPLY_TOKENS)
            used += (reply.input_tokens or 0) + (reply.output_tokens or 0)
            try:
                return replace(self._read(reply, mentions, linked, graph_index), calls=calls, tokens=used)
            except Refused as error:
                return Proposal(
                    Source.MODEL, reason=f"The model's Cypher was refused. {error}", calls=calls, tokens=used
                )
            except (PlanError, QueryError) as error:
                fault = str(error)
            repair = prompt_file("repair.md").format(error=fault)
            messages = [
                *messages,
                {"role": "assistant", "content": reply.text[:4000] or "(nothing)"},
                {"role": "user", "content": repair},
            ]
        failure = f"{self.model.name} gave no usable plan in two tries: {fault[:LONGEST_REASON]}"
        return Proposal(Source.MODEL, reason=f"{failure} Reword it, or name a larger model.", calls=2, tokens=used)

    def _read(self, reply: Reply, mentions: dict[str, Mention], linked: Linked, graph_index: GraphIndex) -> Proposal:
        given = json_in(reply.text)
        if given is None:
            raise PlanError("It was cut off. Be brief." if reply.cut_off else "It was not one JSON object.")
        decline, cypher, why = (" ".join(str(given.get(name) or "").split()) for name in ("decline", "cypher", "why"))
        if decline:
            return Proposal(Source.MODEL, reason=decline[:LONGEST_REASON])
        if cypher and not given.get("stages"):
            cypher = str(given["cypher"]).strip()
            names = {token.value for token in tokens(cypher) if token.kind == "parameter"}
            if unknown := sorted(names - mentions.keys()):
                raise PlanError(f"${unknown[0]} is not a mention. Write the value out.")
            parameters = {name: mentions[name].tests[-1][1][0] for name in sorted(names)}
            for name, one in ((name, mentions[name]) for name in sorted(names)):
                if sum(len(values) for _, values in one.tests) > 1 or linked.rivals(one) or one.score == CROWDED:
                    raise PlanError(f"${name} is not one stored value. Use a Plan, or another mention.")
            vet_foreign_cypher(cypher, parameters, self.graph, graph_index)
            return Proposal(Source.MODEL_CYPHER, reason=why[:LONGEST_REASON], cypher=cypher, parameters=parameters)
        try:
            data = normalize("plan", {"stages": [given] if "steps" in given else given.get("stages")})
        except ValidationError as error:
            raise PlanError(f"{'.'.join(map(str, error.problem.at))}: {error.problem.message}.") from None
        checked = check(replace(Plan.from_dict(data), mentions=mentions), graph_index.catalog)
        reading = Candidate(replace(checked.plan, mentions=checked.mentions))
        return Proposal(Source.MODEL, tuple(with_alternatives(reading, linked, graph_index.catalog)))
