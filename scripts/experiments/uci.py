"""MPHS against kernel k-means and PCP, on the UCI sets that scikit-learn bundles."""

import numpy as np
from common import pair_f, panels, parser_for, print_table, save, tell
from sklearn import datasets
from sklearn.preprocessing import scale

from survidx.learning import MPHS, PCP, KernelKMeans
from survidx.learning.mphs import gaussian_kernel

SETS = {
    "Iris": datasets.load_iris,
    "Wine": datasets.load_wine,
    "Breast cancer": datasets.load_breast_cancer,
    "Digits": datasets.load_digits,
}
MAX_POINTS = 400
PAIRS = (20, 50, 100, 200)
METHODS = {
    "Kernel k-means, no links": lambda points, count, _: KernelKMeans(count).fit(gaussian_kernel(points)),
    "Kernel k-means": lambda points, count, links: KernelKMeans(count).fit(gaussian_kernel(points), links),
    "PCP, as published": lambda points, count, links: PCP(count, spread=0).fit(points, links),
    "PCP": lambda points, count, links: PCP(count).fit(points, links),
    "MPHS, the paper's rule": lambda points, count, links: MPHS(count, rule="paper").fit(points, links),
    "MPHS": lambda points, count, links: MPHS(count).fit(points, links),
    "MPHS-Gauss": lambda points, count, links: MPHS(count, kernel="gauss").fit(points, links),
    "MPHS-PCP": lambda points, count, links: MPHS(count, kernel="pcp").fit(points, links),
}


def trial(points, truth, pair_count, random):
    """Each method's pairwise F, given the truth about some random pairs."""
    chosen = random.permutation(len(truth))[:MAX_POINTS]
    points, truth = points[chosen], truth[chosen]
    links = tell(truth, np.array([random.choice(len(truth), 2, replace=False) for _ in range(pair_count)]))
    return [pair_f(truth, fit(points, truth.max() + 1, links).labels_) for fit in METHODS.values()]


def main():
    parser = parser_for(__doc__, "uci.png")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    random, means = np.random.default_rng(0), []
    figure, plots = panels(2, 2, size=(4, 2.9))
    for plot, (name, load) in zip(plots.flat, SETS.items(), strict=True):
        points, truth = load(return_X_y=True)
        points = scale(points) if name in ("Wine", "Breast cancer") else points  # whose columns differ in unit
        scores = np.mean([[trial(points, truth, n, random) for n in PAIRS] for _ in range(arguments.repeats)], axis=0)
        lines = plot.plot(PAIRS, scores, marker=".")
        plot.set(title=name, xlabel="Random pairs told", ylabel="Pairwise F")
        means.append(scores.mean(axis=0))
    figure.legend(lines, METHODS, loc="outside lower center", ncols=4, fontsize="small")
    save(figure, arguments.out)
    print_table(["Mean pairwise F", *SETS], list(zip(METHODS, *means, strict=True)))


if __name__ == "__main__":
    main()
