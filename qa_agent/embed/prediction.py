"""Link prediction: test on hidden links how good the guesses are, then guess on the whole graph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score, roc_curve

from qa_agent import progress
from qa_agent.algorithms.arrays import GraphArrays
from qa_agent.embed import methods, names, paths, predictors, rules
from qa_agent.embed.evidence import Evidence
from qa_agent.embed.holdout import Relation, hold_out
from qa_agent.embed.predictors import Scorer, TrainingSplit
from qa_agent.embed.recipe import COMBINED, METHODS, ONLY_FOR, Recipe
from qa_agent.errors import Refused, UsageError

HIDDEN_SHARE = 0.3
TRAINING_SHARE = 0.25
TRAINING_LINKS = 600
MOST_SPLITS = 3
FEWEST_HIDDEN = 10
MOST_TESTED = 10_000
CANDIDATES = 120_000
MOST_HEADS = 30_000


class Curve(NamedTuple):
    auc: float
    false_rate: np.ndarray
    true_rate: np.ndarray


class Score(NamedTuple):
    """How well hidden links are told from unlinked pairs: random ones, and ones as well connected as the links."""

    random: Curve
    matched: Curve


@dataclass(frozen=True)
class Guess:
    start: str
    end: str
    score: float


@dataclass(frozen=True)
class Prediction:
    type: str
    method: str
    guesses: list[Guess]
    scores: dict[str, Score]
    hidden: int
    """How many links were hidden for the test."""
    hits: tuple[int, int]
    """Of the best guesses made while they were hidden: how many were among them, and out of how many."""
    notes: list[str]


def relation_in(graph: GraphArrays, type: str, walked: Sequence[str] = ()) -> Relation:
    number = names.find(type, graph.types, "relationship type")
    return Relation(rules.within(graph, [*walked, graph.types[number]] if walked else ()), number)


class Trial:
    """One hold-out of a relation, on which any number of predictors can be compared."""

    def __init__(self, relation: Relation, recipe: Recipe) -> None:
        self.whole, self.name = relation, relation.graph.types[relation.type]
        self.recipe, self._plain = replace(recipe, types=()), _as_method(recipe, METHODS[0])
        self._ranks, self._vectors = paths.type_ranks(relation), dict[tuple[str, Relation], np.ndarray]()
        self.test = self._split(relation, HIDDEN_SHARE, self._random(0))
        if len(self.test.hidden) < FEWEST_HIDDEN:
            raise Refused(
                f"Only {len(self.test.hidden)} of the {len(relation.links):,} {self.name} links can be hidden without "
                f"cutting a node off, and testing guesses takes {FEWEST_HIDDEN}. Choose a type with more links, "
                "or walk more --types."
            )
        self._links = self.test.hidden[:MOST_TESTED]
        self._negatives = [predictors.negatives(relation, self._links, kind, self._random(1)) for kind in (False, True)]
        if min(map(len, self._negatives)) < FEWEST_HIDDEN:
            raise Refused(predictors.TOO_FEW)

    def score(self, method: str) -> Score:
        curves = []
        for matched, negatives in enumerate(self._negatives):
            scorer = self._combined if method == COMBINED else self._scorer(method, self.test.evidence, bool(matched))
            values = scorer(np.r_[self._links, negatives])
            truth = np.arange(len(values)) < len(self._links)
            curves.append(Curve(float(roc_auc_score(truth, values)), *roc_curve(truth, values)[:2]))
        return Score(*curves)

    def hits(self, method: str, top: int) -> tuple[int, int]:
        scorer = self._combined if method == COMBINED else self._scorer(method, self.test.evidence)
        best = self._best(self.test.evidence, scorer, *self.test.evidence.relation.open_ends(self.whole), top)[0]
        return int((~self.whole.unlinked(best)).sum()), len(best)

    def guesses(self, method: str, top: int, node: int | None = None) -> list[Guess]:
        graph, (heads, tails) = self.whole.graph, self.whole.open_ends(self.whole)
        if node is not None:
            heads, tails = (np.array([node]), tails) if node in heads else (heads, np.array([node]))
        evidence = Evidence(self.whole, self._plain, self._ranks)
        pairs, values = self._best(evidence, self._scorer(method, evidence), heads, tails, top)
        return list(map(Guess, graph.ids_of(pairs[:, 0]), graph.ids_of(pairs[:, 1]), values.tolist()))

    def recipe_for(self, method: str) -> Recipe:
        """With a metapath or pattern built round the predicted type, unless one was given."""
        recipe, graph = _as_method(self.recipe, method), self.test.evidence.graph
        if method.startswith("metapath") and not recipe.metapath:
            return replace(recipe, metapath=rules.usual_metapath(graph, self.whole.type))
        if method == "regpattern2vec" and not recipe.pattern:
            return replace(
                recipe, pattern=rules.usual_pattern(graph, self.whole.type, int(self._ranks.argsort()[:2][-1]))
            )
        return recipe

    def _scorer(self, method: str, evidence: Evidence, matched: bool = False) -> Scorer:
        if method not in METHODS:
            # Once the test is over, its links are the best to train on.
            splits = self._splits if evidence is self.test.evidence else [self.test, *self._splits[:-1]]
            if method == COMBINED:
                return predictors.by_everything(splits, evidence, self._random(3))
            return predictors.by_counts(method, splits, evidence, matched, self._random(3))
        key, graph = (method, evidence.relation), evidence.graph
        if key not in self._vectors:
            recipe = self.recipe_for(method)
            same = recipe == self._plain
            self._vectors = {key: evidence.vectors if same else methods.learn(graph, recipe).table(graph.count)}
        return predictors.by_vectors(self._vectors[key], evidence.relation, matched, self._random(3))

    @cached_property
    def _combined(self) -> Scorer:
        return self._scorer(COMBINED, self.test.evidence)

    @cached_property
    def _splits(self) -> list[TrainingSplit]:
        splits, random = list[TrainingSplit](), self._random(2)
        while len(splits) < MOST_SPLITS and sum(len(split.hidden) for split in splits) < TRAINING_LINKS:
            splits.append(self._split(self.test.evidence.relation, TRAINING_SHARE, random))
        if len(splits[0].hidden) < 2:
            raise Refused(predictors.TOO_FEW)
        return splits

    def _split(self, relation: Relation, share: float, random: np.random.Generator) -> TrainingSplit:
        rest, hidden = hold_out(relation, share, random)
        return TrainingSplit(Evidence(rest, self._plain, self._ranks), hidden, relation)

    def _best(
        self, evidence: Evidence, scorer: Scorer, heads: np.ndarray, tails: np.ndarray, top: int
    ) -> tuple[np.ndarray, np.ndarray]:
        if not (len(heads) and len(tails)):
            return np.empty((0, 2), np.int32), np.empty(0)
        if len(tails) > 1:
            heads = np.sort(self._random(4).permutation(heads)[:MOST_HEADS])
        pairs = evidence.candidates(heads, tails, max(2, CANDIDATES // len(heads)))
        values = np.zeros(len(pairs))
        with progress.bar("Scoring likely pairs", len(pairs)) as advance:
            for at in range(0, len(pairs), MOST_TESTED):
                values[at : at + MOST_TESTED] = scorer(pairs[at : at + MOST_TESTED])
                advance(MOST_TESTED)
        best = self._within_limits(pairs, np.argsort(-values, kind="stable"), top)
        return pairs[best], values[best]

    def _within_limits(self, pairs: np.ndarray, order: np.ndarray, top: int) -> list[int]:
        """The first pairs in the order, with only one for a node that can take only one link."""
        chosen: list[int] = []
        full = np.zeros_like(self.whole.functional)
        for place in order.tolist():
            head, tail = pairs[place]
            if full[0, head] or full[1, tail]:
                continue
            chosen.append(place)
            if len(chosen) == top:
                break
            full[0, head], full[1, tail] = self.whole.functional[0, head], self.whole.functional[1, tail]
            if self.whole.pairs_off:
                full[:, [head, tail]] = True
        return chosen

    def _random(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.recipe.seed, purpose])


def _as_method(recipe: Recipe, method: str) -> Recipe:
    unused: dict[str, Any] = {name: getattr(Recipe, name) for name, users in ONLY_FOR.items() if method not in users}
    return replace(replace(recipe, **unused), method=method, types=())


def _check_room(relation: Relation, node: int | None) -> np.ndarray:
    """The nodes that could start another link. Raises if no link can be missing, in the graph or at the given node."""
    name = relation.graph.types[relation.type]
    if node is not None and not any(node in ends for ends in relation.ends):
        raise UsageError(f"That node has no relationships, or no node with its labels has a {name} link.")
    heads, tails = relation.open_ends(relation)
    if relation.functional.any() and not (len(heads) and len(tails)):
        raise Refused(f"No {name} link is missing: a node takes only one, and all have theirs. Choose another type.")
    if node is not None and node not in heads and node not in tails:
        raise Refused(f"That node has its {name} link, and nodes like it take only one. Leave out --for.")
    return heads


def predict(
    graph: GraphArrays, type: str, recipe: Recipe, method: str, compare: Sequence[str], top: int, node: int | None
) -> Prediction:
    relation = relation_in(graph, type, recipe.types)
    heads = _check_room(relation, node)
    trial = Trial(relation, recipe)
    chosen = list(dict.fromkeys([*compare, "degree", method]))
    for name in set(chosen).intersection(METHODS):
        methods.rule_for(trial.test.evidence.graph, trial.recipe_for(name))
    scores = {name: trial.score(name) for name in chosen}
    notes = []
    if relation.functional.any():
        notes.append(f"Some kinds of node take only one {trial.name} link, so none is guessed a second.")
    if node is None and len(heads) > MOST_HEADS:
        notes.append(f"Guesses were sought for {MOST_HEADS:,} of {len(heads):,} nodes. --for NAME looks at any one.")
    if method != "degree" and scores[method].matched.auc < 0.6:
        notes.append(f"These guesses are weak: beyond who is well connected, the graph says little of {trial.name}.")
    hits, scores = trial.hits(method, top), {method: scores[method]} | scores
    return Prediction(trial.name, method, trial.guesses(method, top, node), scores, len(trial.test.hidden), hits, notes)
