"""Group clips into individuals."""

import numpy as np
from numpy.typing import NDArray

from survidx import learning
from survidx.errors import SurvidxError
from survidx.learning.arrays import group_sums, renumber
from survidx.learning.constraints import Constraints
from survidx.learning.dendrogram import Dendrogram
from survidx.learning.kernel_kmeans import MAX_PAIRED_CHUNKLETS, kmeans
from survidx.records import Floats, Ints, PeopleMethod

# All but the Typical cut hold matrices of all pairs.
MAX_CLIPS: dict[PeopleMethod, int] = {
    "typical-cut": 30_000,
    "em": 4000,
    "pcp": 3000,
    "mphs": 4000,
    "mphs-gauss": 4000,
    "mphs-pcp": 3000,
}
# A clip's bar is the cosine that it must have with the others in its group; see `_best_cut`.
RIVAL = 4  # the nearest other groups may be more of the same person, so this one stands for a look-alike
BAR_SHARE = 0.45  # of the way from that look-alike to a usual best match: higher splits more often, lower mixes more
MIN_BEST_MATCH = 0.6  # a cosine; where most came only once, the usual best match is a stranger
NO_RIVAL = -0.1  # the cosine of plain strangers, for an index of very few people
MIN_LEAD = 0.1  # of a best match over a look-alike, in cosine
FIRST_BAR_SHARE = 0.5  # of a usual best match; a low start keeps a frequent visitor whole, and not their own rival
ROUNDS = 2
SAMPLED_CLIPS = 1000
JOINED_SHARE = 0.25  # of the merges that lead to a given count, how many are left to k-means
EM_ITERATIONS = 10  # in so many dimensions, labels settle in the first few


def group_people(
    vectors: NDArray[np.float32], constraints: Constraints, method: PeopleMethod, count: int | None
) -> Ints:
    """Number each clip's individual, from 0 in order of first appearance, obeying every constraint.

    `vectors` is (n, d) with unit rows. With no `count`, the Typical cut chooses one. A count above the number of
    chunklets gives one group for each; one too small for the cannot-links is refused.
    """
    if constraints.chunklet_count < 2:
        return constraints.chunklet_of
    if method.startswith("mphs") and not len(constraints.cannot_links):
        raise SurvidxError(
            f"{method} learns from clips known to show different people, and there are none among these; "
            "name two with `survidx teach --group A --group B`, or use --method typical-cut"
        )
    if count is None:
        labels = _best_cut(vectors, learning.TypicalCut().fit(vectors, constraints).dendrogram_)
        if method == "typical-cut":
            return labels
        count = int(labels.max()) + 1
    count = min(count, len(vectors))
    if method == "typical-cut":
        return _cut_to_count(vectors, constraints, count)
    model: learning.ConstrainedEM | learning.PCP | learning.MPHS
    if method == "em":
        # With two clips a person, nothing richer can be estimated.
        model = learning.ConstrainedEM(count, covariance="tied-diagonal", max_iterations=EM_ITERATIONS)
    elif method == "pcp":
        model = learning.PCP(count)
    else:
        model = learning.MPHS(
            count, kernel="linear" if method == "mphs" else "pcp" if method == "mphs-pcp" else "gauss"
        )
    return renumber(model.fit(vectors, constraints).labels_)


def _best_cut(vectors: Floats, tree: Dendrogram) -> Ints:
    """Label the clips by the dendrogram's branches whose pairs exceed their clips' bars by most in total.

    The largest jump in T marks a few big clusters, not individuals. Nor does one cosine serve: one person's clips have
    about 0.3 in an index of twelve people, and look-alikes 0.7 among hundreds. So each clip's bar is set by the groups
    around it, and the groups by the bars, in turns.
    """
    best_match = max(_usual_best_match(vectors), MIN_BEST_MATCH)
    labels = _cut_at_bars(vectors, tree, np.full(len(vectors), FIRST_BAR_SHARE * best_match, np.float32))
    for _ in range(ROUNDS):
        rival = _rival_cosines(vectors, labels)
        labels = _cut_at_bars(vectors, tree, rival + BAR_SHARE * np.maximum(best_match - rival, MIN_LEAD))
    return labels


def _usual_best_match(vectors: Floats) -> float:
    """The median cosine of a clip with its nearest other clip."""
    sample = np.arange(0, len(vectors), -(-len(vectors) // SAMPLED_CLIPS))
    cosines = vectors[sample] @ vectors.T
    cosines[np.arange(len(sample)), sample] = -1
    return float(np.median(cosines.max(axis=1)))


def _rival_cosines(vectors: Floats, labels: Ints) -> Floats:
    """Each clip's mean cosine with the `RIVAL`-th nearest of the other groups, or `NO_RIVAL` if that is higher."""
    sizes = np.bincount(labels)
    if len(sizes) <= RIVAL:
        return np.full(len(vectors), NO_RIVAL, np.float32)
    means = group_sums(vectors, labels, len(sizes))
    means /= sizes[:, None]
    rivals = np.empty(len(vectors), np.float32)
    for rows in np.array_split(np.arange(len(vectors)), -(-len(vectors) // SAMPLED_CLIPS)):
        cosines = vectors[rows] @ means.T
        cosines[np.arange(len(rows)), labels[rows]] = -1
        rivals[rows] = np.partition(cosines, -RIVAL, axis=1)[:, -RIVAL]
    return np.maximum(rivals, NO_RIVAL)


def _cut_at_bars(vectors: Floats, tree: Dendrogram, bars: Floats) -> Ints:
    """The cut with the highest sum, over pairs in one group, of their cosine less the mean of their bars."""
    sums = np.zeros((len(tree) + 1, vectors.shape[1] + 1))
    np.cumsum(np.column_stack([vectors, bars])[tree.order[:]], axis=0, dtype=np.float64, out=sums[1:])

    def merit(start: int, stop: int) -> float:
        total = sums[stop] - sums[start]
        return float(total[:-1] @ total[:-1] - (stop - start) * total[-1])

    return tree.best_cut(merit)


def _cut_to_count(vectors: Floats, constraints: Constraints, count: int) -> Ints:
    """Cut finer than asked, and join the pieces by k-means.

    At the count itself, odd clips would each hold a group while whole people were chained together; and cannot-links
    may leave the dendrogram more roots than that.
    """
    finer = min(count + round(JOINED_SHARE * (constraints.chunklet_count - count)), MAX_PAIRED_CHUNKLETS)
    pieces = learning.TypicalCut(max(finer, count)).fit(vectors, constraints).labels_
    if pieces.max() < count:
        return pieces
    try:
        return renumber(kmeans(vectors, Constraints.from_chunklets(pieces, constraints.cannot_links), count)[pieces])
    except learning.TooFewGroupsError:  # whole pieces may need more groups than their clips do
        return renumber(kmeans(vectors, constraints, count)[constraints.chunklet_of])
