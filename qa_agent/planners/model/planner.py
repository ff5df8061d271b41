"""The model planner: one call, and one more if the reply needs repair."""

from dataclasses import dataclass, replace
from typing import Any

from qa_agent.cypher.text import tokens
from qa_agent.errors import Refused
from qa_agent.graph import Graph, QueryError
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.linking.linker import CROWDED
from qa_agent.models import Model, Reply
from qa_agent.plan import Mention, Plan, PlanError, check
from qa_agent.planners.alternatives import with_alternatives
from qa_agent.planners.checks import vet_foreign_cypher
from qa_agent.planners.model.prompt import prompt_file, request
from qa_agent.planners.model.reply import LONGEST_SENTENCE, parse_reply
from qa_agent.planners.proposal import Candidate, Past, Proposal, Source

REPLY_TOKENS = 4000
LONGEST_ECHO = 4000  # characters of a faulty reply that go back to the model
MOST_CALLS = 2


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
        for calls in range(1, MOST_CALLS + 1):
            reply = self.model.complete(messages, None, REPLY_TOKENS)
            used += (reply.input_tokens or 0) + (reply.output_tokens or 0)
            try:
                return replace(self._read(reply, mentions, linked, graph_index), calls=calls, tokens=used)
            except Refused as error:
                reason = f"The model's Cypher was refused. {error}"
                return Proposal(Source.MODEL, reason=reason, calls=calls, tokens=used)
            except (PlanError, QueryError) as error:
                fault = str(error)
            messages = [
                *messages,
                {"role": "assistant", "content": reply.text[:LONGEST_ECHO] or "(nothing)"},
                {"role": "user", "content": prompt_file("repair.md").format(error=fault)},
            ]
        failure = f"{self.model.name} gave no usable plan in two tries: {fault[:LONGEST_SENTENCE]}"
        reason = f"{failure} Reword it, or name a larger model."
        return Proposal(Source.MODEL, reason=reason, calls=MOST_CALLS, tokens=used)

    def _read(self, reply: Reply, mentions: dict[str, Mention], linked: Linked, graph_index: GraphIndex) -> Proposal:
        parsed = parse_reply(reply)
        if parsed.cypher:
            parameters = _parameters(parsed.cypher, mentions, linked)
            vet_foreign_cypher(parsed.cypher, parameters, self.graph, graph_index)
            return Proposal(Source.MODEL_CYPHER, reason=parsed.reason, cypher=parsed.cypher, parameters=parameters)
        if parsed.reason:
            return Proposal(Source.MODEL, reason=parsed.reason)
        checked = check(Plan(parsed.stages, mentions, parsed.assumptions), graph_index.catalog)
        candidate = Candidate(replace(checked.plan, mentions=checked.mentions))
        return Proposal(Source.MODEL, tuple(with_alternatives(candidate, linked, graph_index.catalog)))


def _parameters(cypher: str, mentions: dict[str, Mention], linked: Linked) -> dict[str, Any]:
    """The value of each mention that the Cypher uses. A name in several properties is a map of them."""
    parameters = {}
    words = list(tokens(cypher))
    for at, token in enumerate(words):
        if token.kind != "parameter":
            continue
        name, mention = token.value, mentions.get(token.value)
        if mention is None:
            raise PlanError(f"${name} is not a mention. Write the value out.")
        has_spellings = any(len(values) > 1 for _, values in mention.tests)
        if has_spellings or linked.rivals(mention) or mention.score == CROWDED:
            raise PlanError(f"${name} is not one stored value. Use a Plan, or write the value out.")
        parts = {part: values[0] for part, values in mention.tests}
        following = [word.value for word in words[at + 1 : at + 3]]
        if len(parts) > 1 and following not in ([".", part] for part in parts):
            raise PlanError(f"${name} has parts. Write {' and '.join(f'${name}.{part}' for part in parts)}.")
        parameters[name] = parts if len(parts) > 1 else parts[mention.properties[0]]
    return dict(sorted(parameters.items()))
