"""An evaluation's neighbour-purity curves and reliability as a picture."""

import io
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from survidx.errors import SurvidxError, UsageError
from survidx.records import PathLike
from survidx.render.outputs import writable, write_output
from survidx.render.text import counted
from survidx.results import Evaluation, Reliability
from survidx.trouble import how_to_install

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_path(path: PathLike, truth: PathLike) -> Path:
    """Check the path and that matplotlib is installed, before the evaluation spends its time."""
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UsageError(f"{path}: a plot is a picture; end its name in .png, .svg or .pdf")
    if find_spec("matplotlib") is None:
        raise SurvidxError(f"--plot needs matplotlib; {how_to_install('experiments')}")
    return writable(path, [truth])


def write_plot(path: Path, evaluation: Evaluation) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 8.4), dpi=150, layout="constrained")
    plots = figure.subplot_mosaic("PP;CF")
    _draw_purity(plots["P"], evaluation)
    _draw_reliability(plots["C"], evaluation.reliability, "clip")
    _draw_reliability(plots["F"], evaluation.photo_reliability, "photo")
    content = io.BytesIO()
    figure.savefig(content, format=path.suffix[1:].lower())
    write_output(path, content.getvalue())


def _draw_reliability(plot: "Axes", found: Reliability, asked_by: str) -> None:
    """Each bin's share of right matches against its mean score, with its count. Honest scores lie on the diagonal."""
    points = [(part.mean_score, part.share_right) for part in found.bins]
    plot.plot((0, 1), (0, 1), color="0.82", linewidth=5)
    plot.plot(*zip(*points, strict=True), marker="o", markersize=5, linewidth=1)
    for point, part in zip(points, found.bins, strict=True):
        plot.annotate(f"{part.matches:,}", point, (0, 6), textcoords="offset points", ha="center", fontsize=8)
    likely = f"precision {found.likely_precision:.2f}, recall {found.likely_recall:.2f}" if found.likely else "none"
    title = f"Reliability: {counted(found.queries, 'query', 'queries')} by {asked_by}\nlikely: {likely}"
    plot.set(title=title, xlabel="Score (beside each point, its matches)", ylabel="Share that are right")
    plot.set(xlim=(-0.06, 1.06), ylim=(-0.03, 1.09))
    plot.grid(alpha=0.25)


def _draw_purity(plot: "Axes", evaluation: Evaluation) -> None:
    from matplotlib.ticker import MaxNLocator

    neighbours = range(1, len(evaluation.best_purity) + 1)
    plot.plot(neighbours, evaluation.best_purity, color="0.82", linewidth=5, label="best possible")
    # Methods often tie, so each has a marker that leaves the others visible.
    for scores, marker in zip(evaluation.scores, "os+x", strict=True):
        name = f"{scores.method} (mAP {scores.mean_average_precision:.2f})"
        plot.plot(neighbours, scores.purity, marker=marker, markersize=5, fillstyle="none", linewidth=1, label=name)
    asked = f"{counted(evaluation.queries, 'query', 'queries')}, {counted(evaluation.people, 'person', 'people')}"
    plot.set(title=f"Neighbour purity: {asked}", xlabel="Neighbours", ylabel="Share that show the same person")
    plot.set_ylim(0, 1.03)
    plot.xaxis.set_major_locator(MaxNLocator(integer=True))
    plot.grid(alpha=0.25)
    plot.legend()
