"""Are matches right as often as their scores say?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from survidx.results import Reliability, ScoreBin
from survidx.search.ranking import Ranking

BINS = 10


class Judged(NamedTuple):
    """One query's answer against the truth."""

    ranking: Ranking
    is_right: NDArray[np.bool_]  # for each of its matches
    right_count: int  # of the clips that it could have found


def reliability(answers: Sequence[Judged]) -> Reliability:
    """Pool the answers' matches, and sort them into bins by score."""
    scores = np.concatenate([answer.ranking.scores for answer in answers]).astype(np.float64).round(4)  # as shown
    is_likely = np.concatenate([answer.ranking.likely for answer in answers])
    is_right = np.concatenate([answer.is_right for answer in answers])
    right_count = max(sum(answer.right_count for answer in answers), 1)
    bin_of = np.minimum(scores * BINS, BINS - 1).astype(int)
    bins = [
        ScoreBin(
            from_score=number / BINS,
            to_score=(number + 1) / BINS,
            matches=int((bin_of == number).sum()),
            mean_score=round(float(scores[bin_of == number].mean()), 4),
            share_right=round(float(is_right[bin_of == number].mean()), 4),
        )
        for number in np.unique(bin_of).tolist()
    ]
    return Reliability(
        queries=len(answers),
        bins=tuple(bins),
        likely=int(is_likely.sum()),
        likely_precision=round(float(is_right[is_likely].mean()), 4) if is_likely.any() else None,
        likely_recall=round(int(is_right[is_likely].sum()) / right_count, 4),
    )
