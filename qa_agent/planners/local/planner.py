"""Reads a question on this machine: the parser writes a few Plans, and the verifier judges each."""

import hashlib
import math
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from qa_agent import progress
from qa_agent.catalog import Catalog
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.models.pretrained import load_encoder, mapped
from qa_agent.plan import Plan, PlanError, check
from qa_agent.planners import confidence
from qa_agent.planners.alternatives import with_alternatives
from qa_agent.planners.local import declining, remarks, trees, vetoes
from qa_agent.planners.local.basis import Basis, basis_of
from qa_agent.planners.local.coverage import Coverage
from qa_agent.planners.local.derivation import Derivation
from qa_agent.planners.local.features import features
from qa_agent.planners.local.grammar import Grammar
from qa_agent.planners.local.ignoring import without_ignored_words
from qa_agent.planners.local.matching import Matcher
from qa_agent.planners.local.parser import Parse, Phrases, batch_of, search, verify
from qa_agent.planners.local.question import read_question, read_words
from qa_agent.planners.local.schema import schema_items
from qa_agent.planners.local.weights import load_weights
from qa_agent.planners.proposal import Candidate, Evidence, Past, Proposal, Source

MOST_WORDS = 60
MOST_READINGS = 4
LEAST_PROBABILITY = 0.004  # A reading that is less likely is not even offered.
FAR_BEHIND = 0.015  # Nor is one with less than this share of the best one's probability.
_BEYOND_THE_RULES = re.compile(r"\b(percent|share|rank|change|growth|running|versus|overall|chain|hops)\(")
_LOADING = threading.Lock()  # so that questions which come together do not each unpack the weights


def propose(linked: Linked, graph_index: GraphIndex, past: Past) -> Proposal:
    if len(linked.tokens) > MOST_WORDS:
        return Proposal(
            Source.LOCAL, reason=f"Without a model, a question may have {MOST_WORDS} words. Ask it in parts."
        )
    with _LOADING:
        phrases, matcher = _phrases(), _matcher(graph_index)
        parser_weights, verifier_weights = load_weights("parser"), load_weights("verifier")
    if not any(mention.pointed for mention in linked.mentions):  # Linking again would lose the row pointed at.
        linked = without_ignored_words(linked, graph_index)
    basis = basis_of(past.plan, linked, graph_index.catalog)
    words = read_words(linked, phrases.encoder, phrases.embed)
    question = read_question(linked, words, matcher, basis.tree if basis else None, date.today())
    inputs = features(question)
    vectors = phrases.table([text for texts in inputs.phrases for text in texts], matcher)
    parses = search(parser_weights, Grammar(question), batch_of(inputs, vectors))
    decline = sum(math.exp(score) for derivation, score in parses if derivation.tree is None)
    readings = _without_disobedient(_readings(parses, basis, graph_index.catalog))

    candidates: list[Candidate] = []
    for reading in readings[:MOST_READINGS]:
        if reading.probability < max(LEAST_PROBABILITY, FAR_BEHIND * readings[0].probability):
            break
        verifier = math.exp(verify(verifier_weights, reading.coverage.derivation, inputs, vectors))
        candidate = _candidate(reading, _evidence(reading, verifier, decline))
        candidates += with_alternatives(candidate, linked, graph_index.catalog)

    refusal = declining.hidden_property(linked, graph_index) or declining.unknown_name(linked, graph_index)
    if not candidates or (refusal and not any(candidate.sure for candidate in candidates)):
        return Proposal(Source.LOCAL, reason=declining.reason(question, graph_index))
    is_doubtful = decline > 0.5 or confidence.is_doubtful(candidates)
    reason = declining.reason(question, graph_index) if is_doubtful else ""
    proposal = Proposal(Source.LOCAL, tuple(candidates), reason)
    if _BEYOND_THE_RULES.search(str(candidates[0].plan.stages[-1])):
        return proposal
    return replace(proposal, vote=lambda: _vote(linked, graph_index, past))


def _vote(linked: Linked, graph_index: GraphIndex, past: Past) -> tuple[Candidate, ...]:
    from qa_agent.planners.voter import best_plan

    plan = best_plan(linked, graph_index, past)
    return (Candidate(plan, sure=False),) if plan else ()


class Reading(NamedTuple):
    """A Plan, with the probability that the parser gives to all the ways in which it was written."""

    plan: Plan
    coverage: Coverage
    probability: float


def _readings(parses: list[Parse], basis: Basis | None, catalog: Catalog) -> list[Reading]:
    """The different Plans that pass the check, the likeliest first."""
    readings: dict[str, Reading] = {}
    for derivation, score in parses:
        if derivation.tree is None or trees.is_absurd(derivation.tree):
            continue
        signature = trees.signature(derivation.tree, catalog)
        if known := readings.get(signature):
            readings[signature] = known._replace(probability=known.probability + math.exp(score))
            continue
        with suppress(PlanError):
            plan = _plan_of(derivation, basis)
            check(plan, catalog)
            readings[signature] = Reading(plan, Coverage(derivation), math.exp(score))
    return sorted(readings.values(), key=lambda reading: -reading.probability)


def _without_disobedient(readings: list[Reading]) -> list[Reading]:
    """If any reading obeys the definitions and pronouns, the others are ruled out, and it gains their probability."""
    obeying = [reading for reading in readings if not vetoes.disobeyed(reading.coverage)]
    ruled_out = sum(reading.probability for reading in readings) - sum(reading.probability for reading in obeying)
    left = max(1 - ruled_out, confidence.DOUBTFUL)
    return [reading._replace(probability=reading.probability / left) for reading in obeying] or readings


def _plan_of(derivation: Derivation, basis: Basis | None) -> Plan:
    assert derivation.tree is not None
    tree = trees.without_the_named_one(derivation.tree)
    if derivation.keys[0] == "connect":
        return _with_length(trees.to_plan(tree))
    if basis is None or derivation.keys[0] != "edit":
        return trees.to_plan(tree)
    says_each = any(token.word == "each" for token in derivation.grammar.question.linked.tokens)
    return basis.plan_of(basis.with_subject(tree) if says_each else tree)


def _with_length(connection: Plan) -> Plan:
    """A connection always says how many links it has."""
    (stage,) = connection.stages
    chains = [column for column in stage.show if column.startswith("chain(")]
    return replace(connection, stages=(replace(stage, show=(*chains, f"links = hops({stage.steps[-1].id})")),))


def _evidence(reading: Reading, verifier: float, decline: float) -> Evidence:
    coverage = reading.coverage
    chosen = coverage.tree.mentions.values()
    scores = [item.score for item in coverage.items if item.mention in chosen and item.span[1]]
    return Evidence(
        reading.probability,
        verifier,
        decline,
        weakest_link=min(scores, default=1),
        weakest_word=coverage.weakest_word,
        steps=len(coverage.tree.nodes),
        is_follow_up=coverage.is_follow_up,
        is_yes_or_no=coverage.is_yes_or_no,
        is_spelt_out=coverage.is_spelt_out,
    )


def _candidate(reading: Reading, evidence: Evidence) -> Candidate:
    coverage = reading.coverage
    previous = coverage.question.previous
    assumptions = remarks.year_assumed(coverage)
    if previous and coverage.is_follow_up:
        assumptions.insert(0, remarks.changes(previous, coverage.tree))
    return Candidate(
        reading.plan,
        sure=not vetoes.is_vetoed(coverage),
        evidence=evidence,
        assumptions=tuple(assumptions),
        lesson=remarks.lesson(coverage),
    )


@cache
def _phrases() -> Phrases:
    return Phrases(load_encoder())


@lru_cache(maxsize=4)
def _matcher(graph_index: GraphIndex) -> Matcher:
    def embed(texts: Sequence[str]) -> np.ndarray:
        """Encoded once for each state of the schema and the vocabulary."""

        def encoded() -> dict[str, np.ndarray]:
            with progress.bar("Reading the schema's words", len(texts)) as advance:
                return {"vectors": load_encoder().embed(texts, advance)}

        folder = graph_index.snapshot.names.folder.parent
        path = folder / f"phrases-{hashlib.sha256(repr(texts).encode()).hexdigest()[:16]}.npy"
        for outdated in set(folder.glob("phrases-*.npy")) - {path}:
            with suppress(OSError):  # Windows will not remove a file that another command has open.
                outdated.unlink()
        return mapped(path, encoded)["vectors"]

    return Matcher(graph_index.catalog, schema_items(graph_index.catalog, graph_index.vocabulary), embed)
