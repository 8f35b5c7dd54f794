"""Where each clip's feet went, and how long they were within an area."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from survidx.learning.arrays import ranges
from survidx.records import Floats, Ints, Shares
from survidx.store.index import FOOTPRINT, FOOTPRINT_UNITS, LABELS, Index
from survidx.store.segments import Segment

# Feet are a rectangle on the box's lower edge: this share of its width, and this of its height.
FEET = (0.5, 0.1)
GROUP_FEET = (1.0, 0.3)  # its people stand side by side, and some further back
CUT_OFF = 0.01  # a box that ends within this share of the frame's lower edge hides its feet ...
CUT_OFF_BAND = 0.1  # ... which then count as anywhere under the box in this lowest share of the frame
TOLERANCE = 4  # in `FOOTPRINT_UNITS`: how far the stored path strays. Less is more exact, and keeps more points
SAME_MOMENT_S = 0.01
PIECES_AT_ONCE = 1000  # enough to keep NumPy busy, however few each segment holds
_SIGNS = np.array([1, 1, -1, -1], np.float32)  # so that each side of the feet must be at most some limit

Columns = NDArray[np.void] | Mapping[str, NDArray[Any]]  # those of `CLIP`


def trace(
    rows: Ints, clips: Columns, pieces: NDArray[np.void], frames_px: Ints, open_segment: Callable[[int], Segment]
) -> NDArray[np.void]:
    """The footprints of the clips in `rows`, by row and then time. Ready-made crops have no frame, and leave none.

    `frames_px`, (n, 2), is each recording's width and height.
    """
    rows = rows[np.isfinite(clips["start_utc_s"][rows])]
    counts = clips["piece_count"][rows]
    row_of = np.repeat(rows, counts)
    place = ranges(np.zeros_like(counts), counts)  # among its clip's pieces
    numbers = clips["first_piece"][row_of] + place
    own, from_s = pieces[numbers], np.full(len(numbers), -SAME_MOMENT_S)
    for later in np.flatnonzero(place).tolist():  # its lead-in repeats the end of the piece before
        segment, track, shift_s = pieces[numbers[later] - 1].tolist()
        from_s[later] = open_segment(segment).boxes(track)[-1, 0] + shift_s + SAME_MOMENT_S

    found = [np.zeros(0, FOOTPRINT)]
    order = np.argsort(own["segment"], kind="stable")
    tracks_in = lru_cache(maxsize=1)(lambda segment: open_segment(segment).all_boxes())
    for first in range(0, len(order), PIECES_AT_ONCE):
        together = order[first : first + PIECES_AT_ONCE]
        tracks = [tracks_in(segment)[track] for segment, track, _ in own[together].tolist()]
        piece, boxes = np.repeat(together, [len(track) for track in tracks]), np.concatenate(tracks)
        time_s = boxes[:, 0] + own["shift_s"][piece]
        is_own = (time_s > from_s[piece]) & (time_s < clips["duration_s"][row_of[piece]] + SAME_MOMENT_S)
        piece, boxes, time_s = piece[is_own], boxes[is_own, 1:], time_s[is_own]
        row = row_of[piece]
        shares = boxes / np.tile(frames_px[clips["recording"][row]], 2)
        found.append(simplified(row, time_s, feet_of(shares, clips["label"][row] == LABELS.index("group")), piece))
    points = np.concatenate(found)
    return points[np.lexsort((points["time_s"], points["row"]))]


def feet_of(boxes: Floats, is_group: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """(n, 4): left, top, right and bottom in `FOOTPRINT_UNITS`, rounded outwards. `boxes` are in shares."""
    x, y, width, height = boxes.T
    across, up = np.where(is_group[:, None], GROUP_FEET, FEET).T
    middle, bottom = x + width / 2, y + height
    is_cut = bottom >= 1 - CUT_OFF
    half = np.where(is_cut, 1, across) * width / 2
    top = np.minimum(bottom - up * height, np.where(is_cut, 1 - CUT_OFF_BAND, 1))
    near, far = np.column_stack([middle - half, top]), np.column_stack([middle + half, np.where(is_cut, 1, bottom)])
    sides = np.hstack([np.floor(near * FOOTPRINT_UNITS), np.ceil(far * FOOTPRINT_UNITS)])
    return np.asarray(sides.clip(0, FOOTPRINT_UNITS), np.uint8)


def simplified(rows: Ints, time_s: Floats, feet: NDArray[np.uint8], path: Ints) -> NDArray[np.void]:
    """The points between which the feet move evenly, give or take `TOLERANCE`. Each run of `path` is taken apart.

    This is Douglas and Peucker's splitting, on all paths at once and with the error taken at equal times.
    """
    is_kept = (np.diff(path, prepend=-1) != 0) | (np.diff(path, append=-1) != 0)
    # Rows of time and the four sides, for the steps that are still in doubt, with their ends.
    doubtful, values = np.arange(len(path)), np.vstack([time_s, feet.T], dtype=np.float32)
    while len(doubtful):
        ends = np.flatnonzero(is_kept[doubtful])
        lengths = np.diff(ends, append=len(doubtful))
        starts = values[:, ends]
        change = np.diff(starts, append=starts[:, -1:])
        moved = values - starts.repeat(lengths, axis=1)
        error = abs((change[1:] / change[0].clip(1e-6)).repeat(lengths, axis=1) * moved[0] - moved[1:]).max(axis=0)
        worst = np.maximum.reduceat(error, ends).repeat(lengths)
        is_open = worst > TOLERANCE
        is_kept[doubtful[is_open & (error == worst)]] = True
        stays = np.flatnonzero(is_open | np.roll(is_open, 1))
        doubtful, values = doubtful[stays], values.take(stays, axis=1)
    points = np.zeros(is_kept.sum(), FOOTPRINT)
    points["row"], points["time_s"], points["feet"] = rows[is_kept], time_s[is_kept], feet[is_kept]
    return points


def trace_all(
    clips: NDArray[np.void], pieces: NDArray[np.void], frames_px: Ints, open_segment: Callable[[int], Segment]
) -> dict[int, NDArray[np.void]]:
    """The footprints of a whole table of clips, for each camera that has clips."""
    return {
        camera: trace(np.flatnonzero(clips["camera"] == camera), clips, pieces, frames_px, open_segment)
        for camera in np.unique(clips["camera"]).tolist()
    }


def footprints(index: Index, camera: int) -> NDArray[np.void]:
    """One camera's footprints. An index that was published without them has them traced from its segments."""
    if f"footprints/{camera}" in index.arrays:
        return np.asarray(index.arrays[f"footprints/{camera}"][:])
    if camera not in index.traced:
        clips = {name: column[:] for name, column in index.clips.items()}
        clips.setdefault("label", clips["is_person"])
        frames_px = np.array([(file.probe.width, file.probe.height) for file in index.recordings()]).reshape(-1, 2)
        rows = np.flatnonzero(clips["camera"] == camera)
        index.traced[camera] = trace(rows, clips, index.arrays["pieces"][:], frames_px, index.segment)
    return index.traced[camera]


def stays_in(points: NDArray[np.void], area: Shares) -> tuple[Ints, Floats]:
    """The rows whose feet touched the area, and for how many seconds in all. Feet move evenly between points."""
    x, y, width, height = (share * FOOTPRINT_UNITS for share in area)
    limits = np.array([x + width, y + height, -x, -y], np.float32) + TOLERANCE
    # One bit for each side of the area beyond which a point lies. A step whose ends share one cannot touch it.
    beyond, feet = np.zeros(len(points), np.uint8), np.ascontiguousarray(points["feet"].T)
    for bit, (side, limit) in enumerate(zip(feet, np.floor(limits).astype(int).tolist(), strict=True)):
        beyond += (side > limit if _SIGNS[bit] > 0 else side < -limit) * np.uint8(1 << bit)
    rows, time_s = np.ascontiguousarray(points["row"]), points["time_s"]
    goes_on = np.append(rows[1:] == rows[:-1], False)[: len(rows)]
    first = np.flatnonzero(beyond & (np.roll(beyond, -1) | ~goes_on * np.uint8(255)) == 0)
    last = first + goes_on[first]

    inside = np.ones(len(first), np.float32)
    crosses = np.flatnonzero((beyond[first] | beyond[last]) > 0)
    ends = (_SIGNS[:, None] * feet.take(end[crosses], axis=1) - limits[:, None] for end in (first, last))
    inside[crosses] = _share_inside(*ends)
    first, last, inside = first[inside >= 0], last[inside >= 0], inside[inside >= 0]
    starts = np.flatnonzero(np.diff(rows[first], prepend=-1))
    return rows[first[starts]], np.add.reduceat(inside * (time_s[last] - time_s[first]), starts)


def _share_inside(before: Floats, after: Floats) -> Floats:
    """How much of each step is inside, by Liang and Barsky's clipping; negative if it passes by.

    Both are (4, n): how far beyond each of the area's sides the step begins, and ends.
    """
    crossing = before / np.where(before == after, 1, before - after)
    return np.asarray(np.where(after > 0, crossing, 1).min(axis=0) - np.where(before > 0, crossing, 0).max(axis=0))
