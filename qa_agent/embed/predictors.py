"""Ways to score a pair of nodes. Each sees only the graph that it is given, never the links hidden from it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from qa_agent.embed import paths
from qa_agent.embed.evidence import Evidence
from qa_agent.embed.holdout import Relation
from qa_agent.errors import Refused

Scorer = Callable[[np.ndarray], np.ndarray]
_ITERATIONS = 3000  # Far more than a fit takes, so that scikit-learn has nothing to warn of.
MOST_LINKS = 4000
FEWEST_NEGATIVES = 500
TOO_FEW = "That type has too few linked or unlinked pairs to learn from. Choose another type."


class TrainingSplit(NamedTuple):
    """Links hidden from a graph. A model must learn from such links: vectors and paths give a visible one away."""

    evidence: Evidence
    hidden: np.ndarray
    whole: Relation


def negatives(whole: Relation, links: np.ndarray, matched: bool, random: np.random.Generator) -> np.ndarray:
    count = max(2 * len(links), FEWEST_NEGATIVES)
    return whole.matched_negatives(links, count, random) if matched else whole.random_negatives(count, random)


def by_vectors(vectors: np.ndarray, relation: Relation, matched: bool, random: np.random.Generator) -> Scorer:
    """The dissertation's predictor: logistic regression on the product of the two vectors, element by element."""

    def products(pairs: np.ndarray) -> np.ndarray:
        return vectors[pairs[:, 0]] * vectors[pairs[:, 1]]

    links = random.permutation(relation.links)[: 2 * MOST_LINKS]
    examples = [(products(links), products(negatives(relation, links, matched, random)))]
    model = _fit(LogisticRegression(max_iter=_ITERATIONS), examples)
    return lambda pairs: model.predict_proba(products(pairs))[:, 1]


def by_counts(
    what: str, splits: Sequence[TrainingSplit], evidence: Evidence, matched: bool, random: np.random.Generator
) -> Scorer:
    """Logistic regression on the counts of typed "paths" between the two nodes, or on the "degree" of each."""
    shapes = _shapes(splits)

    def counts(seen: Evidence, pairs: np.ndarray) -> np.ndarray:
        return np.log1p(paths.count_paths(seen.steps, pairs, shapes)[0] if what == "paths" else seen.degrees(pairs))

    examples = []
    for seen, hidden, whole in splits:
        links = hidden[:MOST_LINKS]
        examples.append((counts(seen, links), counts(seen, negatives(whole, links, matched, random))))
    model = _fit(LogisticRegression(max_iter=_ITERATIONS), examples)
    return lambda pairs: model.predict_proba(counts(evidence, pairs))[:, 1]


def by_everything(splits: Sequence[TrainingSplit], evidence: Evidence, random: np.random.Generator) -> Scorer:
    """Vectors, paths, degrees and labels together.

    The score is mostly how well two nodes suit each other, learnt against degree-matched pairs. Among the many that
    suit, a second model favours those likely to lack a link at all, learnt against random and nearby pairs.
    """
    shapes, suiting, lacking = _shapes(splits), [], []
    for seen, hidden, whole in splits:
        links = hidden[:MOST_LINKS]
        matched, anywhere = (negatives(whole, links, kind, random) for kind in (True, False))
        heads, tails = seen.relation.ends
        near = seen.candidates(np.sort(random.permutation(heads)[: len(anywhere) // 3 + 1]), tails, 6)
        near = random.permutation(near[whole.unlinked(near)])[: len(anywhere)]
        linked = seen.features(links, shapes)
        suiting.append((linked, seen.features(matched, shapes)))
        lacking.append((linked, seen.features(np.r_[anywhere, near], shapes)))
    trees = ExtraTreesClassifier(100, min_samples_leaf=3, max_features=0.3, random_state=int(random.integers(2**31)))
    models = _fit(trees, suiting), _fit(_linear(0.03), suiting), _fit(_linear(0.3), lacking)

    def score(pairs: np.ndarray) -> np.ndarray:
        features = evidence.features(pairs, shapes)
        forest, line, lack = (model.predict_proba(features)[:, 1] for model in models)
        return (0.7 * forest + 0.3 * line) * lack**0.1

    return score


def _linear(freedom: float) -> Any:
    return make_pipeline(StandardScaler(), LogisticRegression(C=freedom, max_iter=_ITERATIONS))


def _shapes(splits: Sequence[TrainingSplit]) -> np.ndarray:
    return paths.common_shapes(splits[0].evidence.steps, splits[0].hidden)


def _fit(model: Any, examples: Sequence[tuple[np.ndarray, np.ndarray]]) -> Any:
    linked, unlinked = (np.concatenate(part) for part in zip(*examples, strict=True))
    if not (len(linked) and len(unlinked)):
        raise Refused(TOO_FEW)
    return model.fit(np.r_[linked, unlinked], np.arange(len(linked) + len(unlinked)) < len(linked))
