"""Group clips into individuals."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from survidx import learning
from survidx.errors import SurvidxError
from survidx.learning.arrays import Ints, renumber
from survidx.learning.constraints import Constraints
from survidx.learning.kernel_kmeans import kmeans

PeopleMethod = Literal["typical-cut", "em", "pcp", "mphs", "mphs-gauss", "mphs-pcp"]

# All but the Typical cut hold matrices of all pairs.
MAX_CLIPS: dict[PeopleMethod, int] = {
    "typical-cut": 100_000,
    "em": 4000,
    "pcp": 3000,
    "mphs": 4000,
    "mphs-gauss": 4000,
    "mphs-pcp": 3000,
}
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
    if method == "typical-cut":
        return _typical_cut(vectors, constraints, count)
    count = count or int(_typical_cut(vectors, constraints, None).max()) + 1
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


def _typical_cut(vectors: NDArray[np.float32], constraints: Constraints, count: int | None) -> Ints:
    labels = learning.TypicalCut(count).fit(vectors, constraints).labels_
    if count is None or labels.max() < count:
        return labels
    # The dendrogram has more roots than groups are wanted. Join whole roots, or else take them apart.
    try:
        return renumber(kmeans(vectors, Constraints.from_chunklets(labels, constraints.cannot_links), count)[labels])
    except learning.TooFewGroupsError:
        return renumber(kmeans(vectors, constraints, count)[constraints.chunklet_of])
