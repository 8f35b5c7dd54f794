"""Spans of time, as (from, to) in seconds."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from survidx.records import Floats, Ints

# Names tell whole seconds, and when a file was opened rather than filmed, so neighbours can seem apart or overlapping.
BACK_TO_BACK_S = 3.5  # more would pass over real gaps, in which somebody can come and go


def merged(spans: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """Sort the spans, and join those that overlap or are back to back."""
    joined: list[tuple[float, float]] = []
    for from_s, to_s in sorted(spans):
        if joined and from_s - joined[-1][1] <= BACK_TO_BACK_S:
            joined[-1] = joined[-1][0], max(to_s, joined[-1][1])
        else:
            joined.append((from_s, to_s))
    return joined


def covered_s(spans: Sequence[tuple[float, float]], from_s: float, to_s: float) -> float:
    """How much of the time from `from_s` to `to_s` lies within `spans`, which are `merged`."""
    total_s = 0.0
    for number in range(bisect_right(spans, from_s, key=lambda span: span[1]), len(spans)):
        if spans[number][0] >= to_s:
            break
        total_s += min(spans[number][1], to_s) - max(spans[number][0], from_s)
    return total_s


def uncovered(spans: Sequence[tuple[float, float]], from_s: float, to_s: float) -> list[tuple[float, float]]:
    """What `spans`, which are `merged`, leave of the time from `from_s` to `to_s`."""
    edges_s = [from_s, *(edge_s for a, b in spans if a < to_s and from_s < b for edge_s in (a, b)), to_s]
    return [(a, b) for a, b in zip(edges_s[::2], edges_s[1::2], strict=True) if a < b]


def overlapping(from_s: Floats, to_s: Floats, spans: Sequence[tuple[float, float]]) -> Ints:
    """The positions of those times that meet any of the spans."""
    starts_s, ends_s = np.array([*merged(spans), (np.inf, np.inf)]).T
    return np.flatnonzero(starts_s[ends_s[:-1].searchsorted(from_s)] <= to_s)
