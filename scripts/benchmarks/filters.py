"""Trace the footprints of a million generated clips, and filter them by area, time of day and stay."""

import statistics
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.million import CAMERAS, START_UTC_S, YEAR_S
from survidx import Filter
from survidx.search.filters import allowed_rows
from survidx.search.footprints import trace_all
from survidx.store.folder import IndexFolder
from survidx.store.index import BACKDROP, CLIP, COVERAGE, PIECE, About, Contents, Index, write_index
from survidx.store.segments import Segment, StretchHead, WholeStretch, write_segment

FRAME_PX, WALKS, STEP_S = (1920, 1080), 1000, 0.2


def walk(random: np.random.Generator) -> np.ndarray:
    """The boxes of somebody who wanders for 3 to 27 s, as unsteady as those from real footage."""
    count = random.integers(15, 135)
    pace = random.normal(0, 0.005, 2) + random.normal(0, 0.002, (count, 2)).cumsum(axis=0)
    corner = 0.7 * abs((random.uniform(0, 2, 2) + pace.cumsum(axis=0)) % 2 - 1)  # turned back at the edges
    shares = np.column_stack([corner, random.normal((0.08, 0.28), 0.007, (count, 2))])
    return np.column_stack([STEP_S * np.arange(count), shares * np.tile(FRAME_PX, 2)]).astype(np.float32)


def filters(scratch: Path, options: Namespace) -> Iterator[str]:
    count, random, folder = int(1_000_000 * options.scale), np.random.default_rng(0), IndexFolder(scratch)
    walks = [walk(random) for _ in range(WALKS)]
    (stored,) = write_segment(folder, [WholeStretch(StretchHead("", ()), walks, [[]] * WALKS, [[]] * WALKS, b"")], [])
    clips, pieces, rows = np.zeros(count, CLIP), np.zeros(count, PIECE), np.arange(count)
    pieces["segment"], pieces["track"] = np.divmod(rows, WALKS)  # that one segment stands for all
    clips["camera"], clips["start_utc_s"] = pieces["segment"] % CAMERAS, START_UTC_S + rows * YEAR_S / count
    clips["first_piece"], clips["piece_count"] = rows, 1
    clips["duration_s"] = np.array([boxes[-1, 0] for boxes in walks])[pieces["track"]]

    started_s = time.process_time()
    prints = trace_all(clips, pieces, np.array([FRAME_PX]), lambda _: Segment(folder, stored.segment))
    size, points = sum(own.nbytes for own in prints.values()), sum(map(len, prints.values()))
    yield (
        f"{count:,} clips: traced in {time.process_time() - started_s:.0f} s of one core; "
        f"{size / count:.0f} bytes a clip, {points / clips['duration_s'].sum():.1f} points a second"
    )
    about = About([f"camera{n}" for n in range(CAMERAS)], ["UTC"] * CAMERAS, "", {}, 0, "generated", "", [])
    empty = np.zeros((0, 2), np.int32), np.zeros(0, COVERAGE), np.zeros(0, BACKDROP)
    write_index(
        folder.index_file,
        Contents(about, [], [], np.zeros(0, np.int32), clips, pieces, *empty, [], {"none": rows[:0]}, {}, prints),
    )

    till = (0.4, 0.6, 0.2, 0.2)
    for name, where in {
        "time of day": Filter(hours="22:00-06:00"),
        "stay in view": Filter(min_stay="20s"),
        "small area": Filter("camera3", area=till),
        "whole frame": Filter("camera3", area=(0, 0, 1, 1)),
        "small area, time of day and stay": Filter("camera3", area=till, hours="22:00-06:00", min_stay="5s"),
    }.items():
        index, took_ms = Index(folder), []
        for _ in range(10):
            allowed_rows(index, Filter(kind="other"))  # or the last mask would be reused
            started_s = time.process_time()
            kept = len(allowed_rows(index, where))
            took_ms.append(1000 * (time.process_time() - started_s))
        yield f"{name}: keeps {kept:,}; first {took_ms[0]:.0f} ms, then {statistics.median(took_ms[1:]):.0f} ms"
