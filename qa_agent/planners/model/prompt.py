"""Builds the model planner's request. This file alone decides what a model sees of a question."""

import json
import re
from collections import Counter, defaultdict
from datetime import date
from functools import cache

from qa_agent.bank.pairs import edge_pairs
from qa_agent.catalog import Catalog, ElementType
from qa_agent.catalog.describe import describe_owner, describe_property, quoted
from qa_agent.catalog.hops import read_path
from qa_agent.files import shipped
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.linking.linker import CROWDED
from qa_agent.linking.spelling import EXACT, PART
from qa_agent.linking.tokens import tokenize
from qa_agent.plan import Mention, Plan
from qa_agent.planners.alternatives import leaders
from qa_agent.planners.proposal import Past

SCHEMA_CHARACTERS = 5200
MENTIONS = 16
EXAMPLES = 2
_RELATIVE = re.compile(
    r"\b(today|yesterday|now|ago|currently|so far|old|(this|last|past|next) (\w+ )?(year|quarter|month|week|day)s?)\b",
    re.IGNORECASE,
)


@cache
def prompt_file(name: str) -> str:
    return (shipped("prompts") / name).read_text(encoding="utf-8")


def request(
    linked: Linked, graph_index: GraphIndex, past: Past, values: bool = True, bank: bool = True
) -> tuple[list[dict[str, str]], dict[str, Mention]]:
    """The messages, fixed part first, and the mentions that they number. Without `bank`, no pairs or examples go."""
    mentions = _numbered(linked, graph_index, past)
    parts = [_schema(linked, graph_index, past, mentions, values, bank)]
    if bank and (examples := _examples(linked, graph_index, values)):
        parts.append("\n".join(["# Approved on this graph (their mentions are their own)", *examples]))
    if past.questions:
        last = (
            [f"Last Plan: {_compact(past.plan)}"] if past.plan else [f"Last Cypher: {past.cypher}"] * bool(past.cypher)
        )
        parts.append("\n".join(["# Earlier questions", *past.questions[-3:], *last]))
    lines = [_mention(name, one, linked, graph_index, values) for name, one in mentions.items()]
    parts.append("\n".join(["# Mentions", *(lines or ["none"])]))
    today = f" (today is {date.today()})" if _RELATIVE.search(linked.text) else ""
    parts.append(f"# Question{today}\n{linked.text}")
    rules = prompt_file("planner.md") + (f"\n{prompt_file('examples.txt')}" if bank else "")
    return [{"role": "system", "content": rules}, {"role": "user", "content": "\n\n".join(parts)}], mentions


def _numbered(linked: Linked, graph_index: GraphIndex, past: Past) -> dict[str, Mention]:
    def worth(one: Mention) -> float:
        part = linked.tokens[one.span[0] : one.span[1]]
        ordinary = all(token.is_function or graph_index.lexicon.knows(token.root) for token in part)
        return one.score + 0.05 * len(part) + 0.3 * any(token.capital for token in part) - 0.4 * ordinary

    earlier = past.plan.mentions if past.plan else {}
    mentions = {name: one for name, one in earlier.items() if one.owner in graph_index.catalog.owners}
    found = [
        one
        for one in leaders(linked)
        if not all(token.is_function for token in linked.tokens[one.span[0] : one.span[1]])
        or one.score >= EXACT
        or one.pointed
    ]
    seen: Counter[tuple[int, int]] = Counter()
    ranked = []
    for one in sorted(found, key=worth, reverse=True):
        ranked.append((worth(one) - 0.1 * seen[one.span], one))
        seen[one.span] += 1
    best = [one for _, one in sorted(ranked, key=lambda pair: -pair[0])[:MENTIONS]]
    names = (name for number in range(1, 1000) if (name := f"M{number}") not in earlier)
    return mentions | {next(names): one for one in found if any(one is kept for kept in best)}


def _mention(name: str, one: Mention, linked: Linked, graph_index: GraphIndex, values: bool) -> str:
    line = f"{name} {quoted(one.text)}: {one.owner.strip('[]')}.{'+'.join(one.properties)}"
    line += f" = {quoted(one.shown)}" if values and not one.pointed else ""
    rivals = len(linked.rivals(one))
    facts = ["part of it" if one.score <= PART else "spelt otherwise"] * (one.score < 0.95)
    facts += ["many others fit"] if one.score == CROWDED else [f"stands for {rivals} more like it too"] * bool(rivals)
    facts += [f"{one.count:,} have it"] * (one.count > 1)
    facts += [
        f"no {label} is called so: take the {label} linked to it" for label in _miscalled(one, linked, graph_index)
    ]
    return f"{line} ({'; '.join(facts)})" if facts else line


def _miscalled(one: Mention, linked: Linked, graph_index: GraphIndex) -> list[str]:
    """In `supplier "Tea"`, where Tea is only a product, the label that the question wrongly puts before the name."""
    catalog, start = graph_index.catalog, one.span[0]
    if not start or one not in linked.mentions or not linked.tokens[start].quoted or linked.tokens[start - 1].is_plural:
        return []
    owners = [other.owner for other in linked.mentions if other.span == one.span]
    said = [
        sense.label for sense in graph_index.lexicon.senses((linked.tokens[start - 1].root,)) if sense.kind == "label"
    ]
    near = {hop.target for hop in catalog.hops_from(one.owner)}
    fits = any(catalog.overlap(owner, label) for owner in owners for label in said)
    return [] if fits or one.score < EXACT else sorted(near.intersection(said))


def _compact(plan: Plan) -> str:
    return json.dumps({"stages": [stage.to_dict() for stage in plan.stages]}, separators=(",", ":"), ensure_ascii=False)


def _examples(linked: Linked, graph_index: GraphIndex, values: bool) -> list[str]:
    """The approved questions that share the most words with this one."""
    asked = {token.root for token in linked.tokens if not token.is_function}
    usable = [entry for entry in graph_index.approved.values() if "plan" in entry and values]
    shared = [(len(asked & {token.root for token in tokenize(entry["question"])}), entry) for entry in usable]
    lines = []
    for count, entry in sorted(shared, key=lambda pair: -pair[0])[:EXAMPLES]:
        plan, question = Plan.from_dict(entry["plan"]), entry["question"]
        for name, one in plan.mentions.items():
            question = question.replace(one.text or "\0", f"{name} ({one.owner})")
        if count and not any(map(graph_index.secrecy.hides, re.findall(r"\w+", _compact(plan)))):
            lines.append(f"{question}\n{_compact(plan)}")
    return lines


def _schema(
    linked: Linked, graph_index: GraphIndex, past: Past, mentions: dict[str, Mention], values: bool, bank: bool
) -> str:
    """As much of the schema as fits, nearest to the question first."""
    catalog = graph_index.catalog
    senses = sorted(graph_index.lexicon.touched([token.root for token in linked.tokens]), key=lambda sense: sense.cost)
    votes: dict[str, float] = defaultdict(float)
    alike = Counter((sense.kind, sense.name, sense.cost) for sense in senses)
    for sense in senses:
        for name in sense.labels:
            votes[name] += (2 - min(sense.cost, 1.5)) / alike[sense.kind, sense.name, sense.cost]
    for one in mentions.values():
        votes[one.owner] += one.score
    for step in (step for stage in (past.plan.stages if past.plan else ()) for step in stage.steps):
        votes[next((hop.target for hop in read_path(step.via)), step.via)] += 2
    wanted = {sense.name: sense.cost for sense in senses[::-1]} | {
        name: 0 for one in mentions.values() for name in one.properties
    }
    pairs = edge_pairs(catalog, graph_index.vocabulary)
    chosen: dict[ElementType, list[str]] = {}
    edges: dict[str, None] = {}
    room = SCHEMA_CHARACTERS

    def lines_of(owner: ElementType, most: int) -> list[str]:
        own = [
            one for one in owner.properties.values() if one.kind != "vector" and not catalog.inherits(owner, one.name)
        ]
        first = sorted(own, key=lambda one: (one.name not in (*owner.show, owner.date), wanted.get(one.name, 9)))[:most]
        lines = [describe_property(owner, one, values, 25 if one.name in wanted else 12) for one in own if one in first]
        return lines + [f"and {len(own) - most} more"] * (len(own) > most)

    for label in _nearest_first(catalog, votes):
        joined = [edge for edge in catalog.edges if label.name in (edge.start, edge.end)]
        joined = [
            edge
            for edge in joined
            if all(end == label.name or catalog.labels[end] in chosen for end in (edge.start, edge.end))
        ]
        added = {
            owner: lines_of(owner, 30)
            for owner in (label, *(catalog.types[edge.type] for edge in joined))
            if owner not in chosen
        }
        asks = {
            edge: [pairs[hop].question for hop in dict.fromkeys([edge.hop, edge.hop.back()])] for edge in joined[:40]
        }
        lines = [" ".join([str(edge.hop), *asked * bank]) for edge, asked in asks.items()]
        size = (
            sum(len(line) + 2 for line in (*lines, label.name, *(line for more in added.values() for line in more)))
            + 12
        )
        if size <= room or not chosen:
            room -= size
            chosen |= added
            edges |= dict.fromkeys(lines)
    blocks = {
        owner: f"{describe_owner(owner)} {'; '.join(chosen[owner])}".strip()
        for owner in catalog.owners.values()
        if owner in chosen
    }
    left = len(catalog.labels) - sum(not owner.is_type for owner in chosen)
    parts = [
        "# Labels",
        *(text for owner, text in blocks.items() if not owner.is_type),
        *[f"and {left} more, far from this question"] * bool(left),
    ]
    if typed := [text for owner, text in blocks.items() if owner.is_type and chosen[owner]]:
        parts += ["", "# Properties of relationships", *typed]
    return "\n".join([*parts, "", "# Edges" + ", each with its one-hop pairs" * bank, *sorted(edges)])


def _nearest_first(catalog: Catalog, votes: dict[str, float]) -> list[ElementType]:
    """The labels that the question points at, then those that lie between and around them."""
    score: Counter[str] = Counter()
    for key, weight in sorted(votes.items(), key=lambda vote: -vote[1])[:12]:
        near = (
            {key}
            if key in catalog.labels
            else {end for e in catalog.edges if f"[{e.type}]" == key for end in (e.start, e.end)}
        )
        seen: set[str] = set()
        for share in (1, 0.3, 0.1, 0.03):
            near |= {other for label in near for other in catalog.labels[label].overlaps[:6]}
            score.update(dict.fromkeys(near - seen, weight * share))
            seen |= near
            near = {hop.target for label in near for hop in catalog.hops_from(label)} - seen
    return sorted(catalog.labels.values(), key=lambda label: (-round(score[label.name], 6), -label.count, label.name))[
        :60
    ]
