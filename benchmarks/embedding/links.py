"""Link prediction: DeepWalk beside gensim on PPI, and the predictors on NELL and YAGO."""

from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.embedding.common import dataset
from benchmarks.embedding.speed import DEEPWALK, gensim
from qa_agent.embed import methods, predictors
from qa_agent.embed.holdout import hold_out
from qa_agent.embed.prediction import HIDDEN_SHARE, Trial, relation_in
from qa_agent.embed.recipe import PREDICT_RECIPE

# The data set, the predicted type, and the other types walked.
TUNED = [
    ("nell995", "competeswith", "hasofficeincity"),
    ("nell995", "teamplaysagainstteam", "teamplaysinleague", "sportsgameteam"),
    ("yago37k", "isLocatedIn", "isLeaderOf"),
    ("yago37k", "isCitizenOf", "isLocatedIn", "wasBornIn"),
    ("yago37k", "isLeaderOf", "isLocatedIn", "wasBornIn"),
]
UNSEEN = [
    ("nell995", "athleteplaysforteam", "athleteplaysinleague", "teamplaysinleague", "athleteplayssport"),
    ("nell995", "worksfor", "personleadsorganization", "organizationhiredperson", "competeswith"),
    ("yago37k", "graduatedFrom", "isLocatedIn", "wasBornIn"),
]
COMPARED = ("combined", "subgraph2vec", "paths", "metapath2vec", "regpattern2vec", "degree")


def ppi(args):
    whole = relation_in(dataset(args.data, "ppi", False)[0], "LINK")
    rest, hidden = hold_out(whole, HIDDEN_SHARE, np.random.default_rng(0))
    theirs = gensim(args, rest.graph)[0]
    tables = {
        "ours": methods.learn(rest.graph, replace(DEEPWALK, threads=args.threads)).table(rest.graph.count),
        "gensim": theirs["inputs"],
        "gensim, given integers for words": gensim(args, rest.graph, numbered=True)[0]["inputs"],
        "gensim, inputs plus centred outputs": theirs["inputs"] + theirs["outputs"],
    }
    print("AUC against random / degree-matched pairs")
    for name, vectors in tables.items():
        aucs = []
        for matched in (False, True):
            random = np.random.default_rng(1)
            pairs = np.r_[hidden, predictors.negatives(whole, hidden, matched, random)]
            scores = predictors.by_vectors(vectors, rest, matched, random)(pairs)
            aucs.append(roc_auc_score(np.arange(len(pairs)) < len(hidden), scores))
        print(f"{name}: {aucs[0]:.3f} / {aucs[1]:.3f}")


def tuned(args):
    _compare(args, TUNED, COMPARED)


def unseen(args):
    _compare(args, UNSEEN, COMPARED[:3] + COMPARED[-1:])


def _compare(args, relations, compared):
    def show(title, aucs):
        print(f"| {title} | {' | '.join(f'{matched:.3f} / {random:.3f}' for random, matched in aucs)} |")

    print(f"| AUC, degree-matched / random | {' | '.join(compared)} |")
    rows = []
    for name, type, *others in relations:
        relation, splits = relation_in(dataset(args.data, name, True)[0], type, others), []
        for seed in range(args.splits):
            trial = Trial(relation, replace(PREDICT_RECIPE, seed=seed, threads=args.threads))
            splits.append([[curve.auc for curve in trial.score(method)] for method in compared])
        rows.append(np.mean(splits, axis=0))
        show(f"{type} ({len(trial.test.hidden):,} hidden)", rows[-1])
    show("Mean", np.mean(rows, axis=0))
