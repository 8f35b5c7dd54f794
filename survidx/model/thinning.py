"""Leave out clips that only repeat others, so that somebody who passes all day does not become the average person."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from survidx.learning.arrays import squared_distances
from survidx.records import Floats, Ints

# Squared distances, as shares of that between two invented strangers:
REACH = 0.175  # few clips of different people are nearer
WIDE_REACH = 0.325  # few of one person's under one camera are farther
MIN_SURPLUS = 0.12  # of a camera's clips; the dark coats of an ordinary crowd leave less
TWINS_OF_CLIPS, TWINS_OF_LINKS = 0.05, 0.3  # more cannot-links within a look than both shares make it a uniform
SAMPLE = 512  # so many of the clips that were kept, or left out, stand for them all

Mask = NDArray[np.bool_]


class Room(NamedTuple):
    """How many clips may lie within the reach of one: some, and a share of their camera's."""

    clips: float
    share: float


class Thinned(NamedTuple):
    teaches: Mask  # the clips that the metric learns from
    is_varied: Mask  # the fewer that stand for the people who pass
    repeated_count: int  # of those, the ones whose look repeats


TO_TEACH = Room(5, 0.1)  # the clips that find no room are the surplus
OVERFLOW = Room(0.5, 0.005)  # more of the surplus mark a look that repeats
TO_COUNT = Room(1, 0.03)  # for such a look


def thin(points: Floats, camera: Ints, lots: Ints, apart: Ints, strangers: Floats) -> Thinned:
    """Thin each camera's clips.

    `points` are the clips' histograms, `apart` their cannot-links, (m, 2), and `strangers` the histograms of invented
    people. Clips with low `lots` are kept first.
    """
    scale = max(float(np.median(squared_distances(strangers, strangers))), 1e-12)
    teaches, is_varied = np.ones((2, len(camera)), bool)
    repeated_count = 0
    order, ends = np.argsort(lots, kind="stable"), np.vstack([apart, apart[:, ::-1]])
    for number in np.unique(camera):
        own = order[camera[order] == number]
        is_kept = np.isin(own, _kept(points, own, REACH * scale, TO_TEACH))
        kept, surplus = own[is_kept], own[~is_kept]
        links = ends[np.isin(ends[:, 0], surplus)]
        if len(surplus) < MIN_SURPLUS * len(own) or _is_uniform(points, links, len(surplus), WIDE_REACH * scale):
            continue
        near = _nearness(points[surplus[:SAMPLE]], points[kept], WIDE_REACH * scale).mean(axis=0) * len(surplus)
        repeated = kept[near > OVERFLOW.clips + OVERFLOW.share * len(own)]
        teaches[surplus] = is_varied[surplus] = is_varied[repeated] = False
        is_varied[_kept(points, repeated, WIDE_REACH * scale, TO_COUNT)] = True
        repeated_count += int(is_varied[repeated].sum())
    return Thinned(teaches, is_varied, repeated_count)


def _is_uniform(points: Floats, links: Ints, clip_count: int, reach: float) -> bool:
    """Whether a look's clips are often seen beside others of that look. `links` are their cannot-links.

    So are a whole crowd's, under a camera that makes everybody look alike.
    """
    some = links[:: len(links) // SAMPLE + 1]
    twins = _nearness(points[some[:, 0]], points[some[:, 1]], reach).trace() * len(links) / max(len(some), 1)
    return bool(twins > max(TWINS_OF_CLIPS * clip_count, TWINS_OF_LINKS * len(links)))


def _kept(points: Floats, rows: Ints, reach: float, room: Room) -> Ints:
    """Those of `rows`, taken in turn, for which the ones kept before have left room."""
    kept: list[int] = []
    for block in np.split(rows, range(SAMPLE, len(rows), SAMPLE)):
        own = points[block]
        near, within = _nearness(points[kept[:SAMPLE]], own, reach).sum(axis=0), _nearness(own, own, reach)
        for place, row in enumerate(block.tolist()):
            if near[place] < room.clips + room.share * min(len(kept), SAMPLE):
                near += within[place] * (len(kept) < SAMPLE)
                kept.append(row)
    return np.array(kept, np.int64)


def _nearness(some: Floats, others: Floats, reach: float) -> Floats:
    """(some, others): 1 for equal points, and fading to 0 beyond the reach."""
    return np.asarray(np.exp(-((squared_distances(some, others).clip(max=5 * reach) / reach) ** 2)))
