"""Fits the confidence, and sets its threshold, from what `score` recorded.

python -m training.calibrate RECORDS...
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from qa_agent.planners.confidence import CALIBRATION

MOST_WRONG = 0.0075  # of all questions, in each mode. The limit is 1%, and new graphs do worse than tuning ones.
# Some gold rows of these sets misread their question, so they help to fit the weights but do not set the threshold.
FAULTY_GOLD = ("spider", "reworded", "dialogues", "zograscope", "metaqa")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("records", type=Path, nargs="+")
    records = [json.loads(line) for path in parser.parse_args().records for line in path.read_text().splitlines()]
    judged = [record for record in records if record.get("first", {}).get("may_answer")]
    names = [name for name in judged[0]["first"]["signals"] if name != "constant"]
    signals = np.array([[record["first"]["signals"][name] for name in names] for record in judged], float)
    right = np.array([record["first"]["is_right"] for record in judged])

    # Each graph's confidences come from weights that were fitted without it.
    model, graphs = LogisticRegression(C=0.5, max_iter=1000), [record["graph"] for record in judged]
    confidences = cross_val_predict(model, signals, right, groups=graphs, cv=GroupKFold(5), method="predict_proba")
    for record, confidence in zip(judged, confidences[:, 1], strict=True):
        record["confidence"] = confidence
    trusted = [record for record in records if record["set"] not in FAULTY_GOLD]
    threshold = next(level / 1000 for level in range(500, 1001, 5) if _worst_mode(trusted, level / 1000) <= MOST_WRONG)

    model.fit(signals, right)
    weights = {"constant": model.intercept_[0], **dict(zip(names, model.coef_[0], strict=True))}
    fitted = {"threshold": threshold, "weights": {name: round(float(weight), 3) for name, weight in weights.items()}}
    CALIBRATION.write_text(json.dumps(fitted, indent=2) + "\n", encoding="utf-8")
    print(json.dumps(fitted))
    for low, high in ((0, 0.3), (0.3, 0.5), (0.5, 0.7), (0.7, 0.8), (0.8, 0.9), (0.9, 0.95), (0.95, 1)):
        band = right[(low < confidences[:, 1]) & (confidences[:, 1] <= high)]
        print(f"confidence {low} to {high}: {band.sum()} of {len(band)} right")


def _worst_mode(records: list[dict[str, Any]], threshold: float) -> float:
    """The share of all questions that would be answered wrongly."""
    shares = []
    for mode in {record["mode"] for record in records}:
        asked = [record for record in records if record["mode"] == mode]
        wrong = [
            record for record in asked if record.get("confidence", 0) >= threshold and not record["first"]["is_right"]
        ]
        shares.append(len(wrong) / len(asked))
    return max(shares)


if __name__ == "__main__":
    main()
