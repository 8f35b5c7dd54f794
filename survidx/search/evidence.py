"""Weigh the evidence that a clip shows the query's person, as log-odds.

A cosine alone says little, since look-alikes are common. More is told by who else is near the two, and by how well the
index's clips pair up at all. `scripts/score_chances.py` fits the weights.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from survidx.model.calibration import Calibration
from survidx.records import Floats

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, dict[str, float]] = json.loads(WEIGHTS_FILE.read_bytes())
NEIGHBOURS = 100  # the query's nearest clips, among which rivals are sought
WEIGHED = 50  # the nearest of those; the others' own neighbours would mostly be missing
CROWD_RANK = 15  # the neighbour that stands for the crowd
RIVAL_MARGIN = 0.15  # a cosine: a clip that is this much farther from one of the two is taken for somebody else
SOFTNESS = 0.2  # the cosine over which a neighbour's weight falls e-fold
MIN_BEST = 0.3  # a cosine: a clip with no better neighbour is mostly its own
FAR_BEHIND = 0.2  # a cosine: a clip that is farther behind the best gains less from the best being good
NEAR_COPY = 0.6  # the whitened cosine that two pictures of different moments seldom pass


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """A query and its nearest clips, nearest first. In the square tables, the query comes before them."""

    final: Floats  # (n + 1, n + 1) cosines in the final metric, less what strangers would get too
    first: Floats  # the same in the metric that has seen no guessed link
    shares_camera: Floats  # (n + 1, n + 1) from 0 to 1
    whitened: Floats  # (n,) cosines to the query
    walked: Floats  # (n,) the mean cosine of all that the dendrogram's walk has met by the time it meets the clip
    is_photo: bool
    is_guessed: bool  # the photo's cut or cast is the best of several tries, which flatters strangers too


def evidence(near: Neighbourhood, index: Calibration) -> dict[str, Floats]:
    """The terms of the log-odds, by name, for each of the first `WEIGHED` clips."""
    count = min(len(near.whitened), WEIGHED)
    own = np.s_[1 : count + 1]
    cosine, same_camera, whitened = near.final[0, own], near.shares_camera[0, own], near.whitened[:count]
    first, (of_query, of_clip) = near.first[0, own], _third_clips(near.first, count)
    shared, size = _shared_neighbours(near.final, count), np.log(max(index.clips, 4) / Calibration.clips)
    # Each side also looks under the other's camera only.
    query_there, clip_there = of_query * near.shares_camera[own], of_clip * (near.shares_camera[0] > 0)
    # The final metric bears out its own guesses, so rivals are sought in the first.
    terms: dict[str, Floats | float] = {
        "constant": 1,
        "index size": size,
        "usual lead": index.lead,  # where everybody has a clear best partner, having one says little
        "usual first lead, by size": index.first_lead * max(size, 0),  # but among many, that is no chance
        "final cosine": cosine,
        "first cosine": first,
        "first cosine, by pairing": first * index.pairing,
        "best first cosine": first.max(),
        "far behind the best": (first.max() - first - FAR_BEHIND).clip(0),
        "whitened cosine": whitened,
        "walk": near.walked[:count],
        "shared neighbours": shared,
        "shared neighbours, by size": shared * size,
        "crowd": (_crowd(of_query) + _crowd(of_clip)) / 2,
        "rivals": (_rival(of_query, of_clip, first) + _rival(of_clip, of_query, first)) / 2,
        "rivals under that camera": (_rival(query_there, of_clip, first) + _rival(clip_there, of_query, first)) / 2,
        "beaten under that camera": (np.maximum(query_there, clip_there).max(axis=1) - first).clip(0),
        "same camera": same_camera,
        "same camera, by size": same_camera * size,
        "photo": near.is_photo,
        "photo, same camera": near.is_photo * same_camera,
        "photo, by size": near.is_photo * size,
        "photo, guessed": near.is_guessed,
        "photo, near copy": near.is_photo * (whitened - NEAR_COPY).clip(0),
    }
    return {name: np.zeros(count, np.float32) + np.float32(term) for name, term in terms.items()}


def log_odds(question: str, terms: dict[str, Floats]) -> Floats:
    """The terms under the weights for a "pair", as `evidence` gives them, or for a regular's "circle" or "member"."""
    return np.asarray(sum(weight * terms[name] for name, weight in WEIGHTS[question].items()), np.float32)


def chances(odds: Floats) -> Floats:
    """Log-odds as chances."""
    return np.asarray(1 / (1 + np.exp(-odds.clip(-80))))


def _third_clips(cosines: Floats, count: int) -> tuple[Floats, Floats]:
    """For each pair of the query and a clip, the cosines of either to all others, (count, n + 1). The pair's are 0."""
    of_query, of_clip = np.tile(cosines[0], (count, 1)), cosines[1 : count + 1].copy()
    for table in of_query, of_clip:
        table[:, 0] = table[np.arange(count), np.arange(count) + 1] = 0
    return of_query, of_clip


def _crowd(cosines: Floats) -> Floats:
    """Each row's cosine at `CROWD_RANK`. Where there are too few clips, it is a typical stranger's, 0."""
    return np.asarray(np.sort(cosines, axis=1)[:, -min(CROWD_RANK, cosines.shape[1])].clip(0))


def _rival(of_one: Floats, of_other: Floats, between: Floats) -> Floats:
    """For each pair, the cosine of one side to the nearest clip that is unlike the other.

    A regular's own clips are near both, so they are no rivals however many there are.
    """
    return np.asarray((of_one * (of_other < between[:, None] - RIVAL_MARGIN)).max(axis=1))


def _shared_neighbours(cosines: Floats, count: int) -> Floats:
    """The overlap, from 0 to 1, of the query's weighted neighbours with each clip's. Each is its own best one."""
    table = cosines[: count + 1].copy()
    np.fill_diagonal(table, MIN_BEST)
    np.fill_diagonal(table, table.max(axis=1))
    weights = np.exp(table / SOFTNESS)
    weights /= weights.sum(axis=1, keepdims=True)
    return np.asarray(np.minimum(weights[0], weights[1:]).sum(axis=1))
