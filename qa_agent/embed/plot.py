"""ROC curves, as a picture."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from qa_agent.errors import UsageError
from qa_agent.files import write_whole
from qa_agent.text import printable

if TYPE_CHECKING:
    from qa_agent.embed.prediction import Score

FORMATS = (".png", ".svg", ".pdf")
PANELS = ("Against random pairs", "Against degree-matched pairs")


def check(path: Path) -> None:
    if path.suffix.lower() not in FORMATS or path.is_dir():
        raise UsageError(f"Cannot draw to {path}. Name a file that ends in {', '.join(FORMATS)}.")
    if not path.parent.is_dir():
        raise UsageError(f"There is no folder {path.parent}. Create it, or name another file.")


def save_curves(path: Path, title: str, scores: Mapping[str, "Score"]) -> None:
    check(path)
    figure = Figure(figsize=(11, 5.6), layout="constrained")
    figure.suptitle(printable(title), parse_math=False)
    for panel, axes in enumerate(figure.subplots(1, 2)):
        axes.plot([0, 1], [0, 1], color="0.75", linestyle=":", linewidth=1)
        for place, (name, score) in enumerate(scores.items()):
            auc, false_rate, true_rate = score[panel]
            style = {"linewidth": 2.5, "zorder": 3} if place == 0 else {"linewidth": 1.3}
            axes.plot(false_rate, true_rate, "--" if name == "degree" else "-", label=f"{name} ({auc:.3f})", **style)
        axes.set(title=PANELS[panel], xlabel="False positive rate", ylabel="True positive rate")
        axes.set(xlim=(-0.01, 1), ylim=(0, 1.01))
        axes.legend(loc="lower right", title="Method (AUC)")
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=130)
    write_whole(path, picture.getvalue())
