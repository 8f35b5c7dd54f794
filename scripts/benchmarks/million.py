"""Learn from a million generated clips, publish them, and query the index."""

import multiprocessing
import resource
import statistics
import time
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from synthetic import crop, person

import survidx
from benchmarks import watch
from benchmarks.meter import survidx_cost
from survidx.model.chunklets import describe_chunklet
from survidx.model.fit import fit
from survidx.model.training_set import TrainingSet
from survidx.pipeline.digest import digest
from survidx.records import Probe, Recording
from survidx.store.folder import IndexFolder
from survidx.store.index import BACKDROP, CLIP, COVERAGE, PIECE, About, Contents, write_index
from survidx.vision.appearance import histograms
from survidx.vision.appearance.describer import describer_for

CAMERAS, CLIPS_A_PERSON, FIGURES, VIEWS, BATCH = 8, 10, 600, 4, 2000
START_UTC_S, YEAR_S = 1_767_225_600, 365 * 86_400  # 2026
DESCRIBER = describer_for("stripes")


@cache
def pictures(figure: int) -> list[np.ndarray]:
    return [crop(person(figure), view, loose=0.3) for view in range(VIEWS)]


def evidence(count: int) -> tuple[TrainingSet, np.ndarray]:
    """A person's descriptor is the mean of three rendered figures', and a clip's takes a random view of each."""
    random = np.random.default_rng(0)
    who, camera = random.integers(count // CLIPS_A_PERSON, size=count), random.integers(CAMERAS, size=count)
    figures = random.integers(FIGURES, size=(count // CLIPS_A_PERSON, 3))[who]
    views = random.integers(VIEWS, size=(count, 3))
    moments = np.array([histograms.colour_moments(pictures(figure)) for figure in range(FIGURES)])
    casts = histograms.camera_casts(moments, np.arange(FIGURES) % CAMERAS, np.ones(FIGURES, bool), CAMERAS)
    described = np.array([DESCRIBER.describe(pictures(figure), casts[0]) for figure in range(FIGURES)])

    def descriptors() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for rows in np.array_split(np.arange(count), max(1, count // BATCH)):
            yield rows, described[figures[rows], views[rows]].mean(axis=1)

    def crops(rows: np.ndarray) -> Iterator[tuple[int, list[np.ndarray]]]:
        return ((row, pictures(int(figures[row, 0]))) for row in rows.tolist())

    def chunklets(rows: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        return ((row, describe_chunklet(DESCRIBER, own, casts[camera[row]])) for row, own in crops(rows))

    beside = np.column_stack([np.arange(count - 1), np.arange(1, count)])[who[:-1] != who[1:]]
    no_links = np.zeros((0, 2), np.int64)
    trains, lots = np.ones(count, bool), random.permutation(count)
    return TrainingSet(camera, casts, DESCRIBER, trains, no_links, beside, descriptors, crops, lots, chunklets), who


def build(folder: Path, count: int) -> tuple[float, float, np.ndarray]:
    known, who = evidence(count)
    started_s = time.perf_counter()
    model = fit(known)
    took_s = time.perf_counter() - started_s

    clips = np.zeros(count, CLIP)
    clips["id"], clips["camera"] = [digest(row) for row in range(count)], known.camera
    clips["start_utc_s"] = START_UTC_S + np.arange(count) * YEAR_S / count
    clips["recording"] = np.arange(count) // 10
    for name in "time_source", "duration_s", "is_person", "label", "has_colour":
        clips[name] = 1
    files = [
        Recording(digest(n), "", f"/disk/{n}.mp4", 0, 0, Probe(600, 1920, 1080), "/disk", None, None, False)
        for n in range(count // 10 + 1)
    ]
    about = About(
        [f"camera{n}" for n in range(CAMERAS)], ["UTC"] * CAMERAS, model.describer_id, {}, 0, "generated", "", []
    )
    empty = np.zeros(0, PIECE), known.cannot_links.astype(np.int32), np.zeros(0, COVERAGE), np.zeros(0, BACKDROP)
    write_index(
        IndexFolder(folder).index_file,
        Contents(about, [], files, np.full(len(files), -1, np.int32), clips, *empty, [], model.to_arrays()),
    )
    return took_s, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, who


def million(scratch: Path, options: Namespace) -> Iterator[str]:
    for count in int(100_000 * options.scale), int(1_000_000 * options.scale):
        index = scratch / str(count)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart:
            took_s, peak_gb, who = apart.submit(build, index, count).result()
        size = (index / "index.h5").stat().st_size / count
        yield f"{count:,} clips: learned in {took_s:.0f} s and {peak_gb:.1f} GB; index.h5 has {size:.0f} bytes a clip"

    filters = {
        "no filter": None,
        "one camera": survidx.Filter("camera3"),
        "one month": survidx.Filter(since="2026-06-01", until="2026-06-30"),
        "one day": survidx.Filter(since="2026-06-01", until="2026-06-01"),
        "one camera, one week": survidx.Filter("camera3", "2026-06-01", "2026-06-07", "person"),
    }
    rows = range(0, count, count // 30)
    survidx.query(pictures(0)[0], clips=[digest(0)], where=filters["one camera, one week"], index=index)
    for name, where in filters.items():
        by_clip = [timed_ms(clips=[digest(row)], where=where, index=index) for row in rows]
        by_photo = [timed_ms(images=pictures(figure)[0], where=where, index=index) for figure in range(30)]
        yield (
            f"warm query, {name}: median {statistics.median(by_clip):.0f} ms by clip, "
            f"{statistics.median(by_photo):.0f} ms by photo, slowest {max(by_clip + by_photo):.0f} ms"
        )

    row_of = {digest(row): row for asked in rows for row in np.flatnonzero(who == who[asked]).tolist()}
    firsts = [survidx.query(clips=[digest(row)], index=index).matches[0].id for row in rows]
    right = sum(first in row_of and who[row_of[first]] == who[row] for first, row in zip(firsts, rows, strict=True))
    yield f"the first match is the same generated person for {right} of {len(rows)} clips"
    cv2.imwrite(str(scratch / "photo.png"), pictures(0)[0])
    command = min(survidx_cost(index, "query", scratch / "photo.png") for _ in range(5))
    yield f"a whole query command: {command.wall_s:.2f} s and {command.peak_mb:.0f} MB"
    yield from watch.rounds(scratch, index)


def timed_ms(**request: object) -> float:
    started_s = time.perf_counter()
    survidx.query(**request)
    return 1000 * (time.perf_counter() - started_s)
