"""Clips -> the index's tables, with the cannot-links that the footage implies."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from survidx.pipeline.catalogue.places import end_places
from survidx.pipeline.catalogue.stitch import Chain
from survidx.pipeline.catalogue.tracks import OpenSegment
from survidx.pipeline.scan.placing import Placed
from survidx.pipeline.scan.stretches import unbroken_runs
from survidx.store.index import BACKDROP, CLIP, LABELS, PIECE, TIME_SOURCES, has_true_time
from survidx.store.segments import StoredStretch

AT_ONCE_S = 2.0  # two cameras' clocks rarely agree better than this
BACKDROP_HOURS = 3  # a camera keeps its latest backdrop from each such part of the day, for the light


@dataclass(frozen=True, eq=False)
class Catalogue:
    """The index's tables. A clip's row is its position in `clips`."""

    cameras: list[str]
    segments: list[str]
    clips: NDArray[np.void]  # by time, then id
    pieces: NDArray[np.void]
    row_of_track: dict[str, int]
    cannot_links: NDArray[np.int32]
    backdrops: NDArray[np.void]
    next_recording: NDArray[np.int32]


def catalogue(
    chains: Sequence[Chain],
    stretches: Sequence[StoredStretch],
    placed: Mapping[str, Placed],
    no_overlap: Sequence[Sequence[str]],
    open_segment: OpenSegment,
) -> Catalogue:
    """Build the tables of clips, pieces, cannot-links and backdrops.

    Clips get a cannot-link if seen side by side, or at one time by two cameras of a `no_overlap` group.
    """
    cameras = sorted(
        {file.camera for file in placed.values() if not file.recording.unreadable and not file.passed_over}
        | {camera_of(stretch, placed) for stretch in stretches}
    )
    segments = sorted({stretch.segment for stretch in stretches})
    camera_number, segment_number, recording_number = map(numbered, (cameras, segments, placed))

    def start_of(chain: Chain) -> tuple[Placed, float]:
        recording_id, offset_s = chain.tracks[0].stretch.head.locate(-chain.shifts_s[0])
        return placed[recording_id], round(offset_s, 3)

    def order(chain: Chain) -> tuple[float, str]:
        file, offset_s = start_of(chain)
        return file.start_utc_s + offset_s if file.stamp else math.inf, chain.tracks[0].head.id

    clips = np.zeros(len(chains), CLIP)
    pieces: list[tuple[int, int, float]] = []
    row_of_track = {}
    for row, chain in enumerate(sorted(chains, key=order)):
        file, offset_s = start_of(chain)
        shown = chain.shown
        start_utc_s = file.start_utc_s + offset_s
        zone_offset = datetime.fromtimestamp(start_utc_s, file.zone).utcoffset() if file.stamp else None
        clips[row] = (
            chain.tracks[0].head.id,
            camera_number[camera_of(chain.tracks[0].stretch, placed)],
            recording_number[file.recording.id],
            start_utc_s,
            (zone_offset or timedelta()).total_seconds(),
            TIME_SOURCES.index(file.stamp.source if file.stamp else None),
            offset_s,
            chain.duration_s,
            any(track.head.is_person for track in chain.tracks),
            LABELS.index(chain.label),
            chain.tracks[shown].head.has_colour,
            len(pieces),
            len(chain.tracks),
            len(pieces) + shown,
            0,  # the places follow
            0,
        )
        for track, shift_s in zip(chain.tracks, chain.shifts_s, strict=True):
            pieces.append((segment_number[track.stretch.segment], track.stretch.first_track + track.number, shift_s))
            row_of_track[track.head.id] = row

    piece_table = np.array(pieces, PIECE)
    frames_px = np.array([(file.recording.probe.width, file.recording.probe.height) for file in placed.values()])
    frames_px = frames_px.reshape(-1, 2)[clips["recording"]]
    clips["first_place"], clips["last_place"] = end_places(clips, piece_table, frames_px, segments, open_segment)

    links = [
        (row_of_track[stretch.head.tracks[one].id], row_of_track[stretch.head.tracks[other].id])
        for stretch in stretches
        for one, other in stretch.head.side_by_side
    ]
    known_as = defaultdict(set)  # a former name may stand for several cameras
    for file in (file for file in placed.values() if no_overlap and file.camera in camera_number):
        for name in file.found_camera, file.former_camera:
            known_as[name].add(camera_number[file.camera])
    for group in no_overlap:
        meant = ([camera_number[name]] if name in camera_number else sorted(known_as[name]) for name in group)
        for numbers in product(*filter(None, meant)):
            links += _at_once(clips, list(dict.fromkeys(numbers)))
    pairs = np.sort(np.array(links, np.int32).reshape(-1, 2), axis=1)
    pairs = pairs[~is_group(clips)[pairs].any(axis=1)]  # links are between individuals

    next_recording = np.full(len(placed), -1, np.int32)
    for run in unbroken_runs(file for file in placed.values() if file.is_usable):
        for file, after in pairwise(run):
            next_recording[recording_number[file.recording.id]] = recording_number[after.recording.id]

    backdrops = [
        (camera_number[camera_of(stretch, placed)], segment_number[stretch.segment], stretch.number)
        for stretch in _latest_backdrops(stretches, placed)
    ]
    return Catalogue(
        cameras,
        segments,
        clips,
        piece_table,
        row_of_track,
        np.unique(pairs[pairs[:, 0] != pairs[:, 1]], axis=0),
        np.array(backdrops, BACKDROP),
        next_recording,
    )


def is_group(clips: NDArray[np.void]) -> NDArray[np.bool_]:
    return np.asarray(clips["label"] == LABELS.index("group"))


def numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(names)}


def camera_of(stretch: StoredStretch, placed: Mapping[str, Placed]) -> str:
    return placed[stretch.head.slots[-1].recording_id].camera


def utc_s_of(stretch: StoredStretch, time_s: float, placed: Mapping[str, Placed]) -> float:
    """The true time of a moment on a stretch's time axis."""
    recording_id, offset_s = stretch.head.locate(time_s)
    return placed[recording_id].start_utc_s + offset_s


def _at_once(clips: NDArray[np.void], cameras: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Clips that two of these cameras filmed at one time, where that time is known and not guessed."""
    is_known = has_true_time(clips["time_source"])
    rows = np.flatnonzero(is_known & np.isin(clips["camera"], cameras) & (clips["duration_s"] >= AT_ONCE_S))
    in_view: list[tuple[int, int, float]] = []
    for row, (camera, start_s, duration_s) in zip(
        rows.tolist(), clips[rows][["camera", "start_utc_s", "duration_s"]].tolist(), strict=True
    ):
        in_view = [seen for seen in in_view if seen[2] - start_s >= AT_ONCE_S]
        yield from ((other, row) for other, other_camera, _ in in_view if other_camera != camera)
        in_view.append((row, camera, start_s + duration_s))


def _latest_backdrops(stretches: Sequence[StoredStretch], placed: Mapping[str, Placed]) -> list[StoredStretch]:
    """The latest stretch with a backdrop, for each camera and part of the day."""
    candidates = defaultdict(list)
    for stretch in (stretch for stretch in stretches if stretch.head.has_backdrop):
        utc_s = utc_s_of(stretch, 0, placed)
        candidates[camera_of(stretch, placed), utc_s % 86_400 // (3600 * BACKDROP_HOURS)].append((utc_s, stretch))
    return [max(candidates[key], key=lambda dated: (dated[0], dated[1].head.key))[1] for key in sorted(candidates)]
