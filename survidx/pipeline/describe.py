"""The describe stage: stored crops -> a training set. Results are cached by segment, so most runs compute few."""

import hashlib
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from survidx.model import chunklets
from survidx.model.training_set import TrainingSet
from survidx.pipeline.catalogue.tables import Catalogue, camera_of, is_group, numbered
from survidx.pipeline.digest import digest
from survidx.pipeline.scan.placing import Placed
from survidx.pipeline.views import StoredViews
from survidx.records import Floats, Image, Ints, OnProgress, Progress
from survidx.store.cache import Cache
from survidx.store.folder import IndexFolder
from survidx.store.hdf5 import bounds_of
from survidx.store.segments import Segment, StoredStretch
from survidx.vision.appearance import histograms
from survidx.vision.appearance.describer import Describer, FeatureSet
from survidx.vision.crops import decode_crop

TRACKS_PER_CALL = 8


def track_cameras(
    stretches: Sequence[StoredStretch], placed: Mapping[str, Placed], cameras: Sequence[str]
) -> dict[str, list[int]]:
    """By segment, the number of each track's camera."""
    number_of, cameras_in = numbered(cameras), defaultdict[str, list[int]](list)
    for stretch in sorted(stretches, key=lambda stretch: stretch.number):
        cameras_in[stretch.segment] += [number_of[camera_of(stretch, placed)]] * len(stretch.head.tracks)
    return cameras_in


def is_person_in_colour(clips: Any) -> NDArray[np.bool_]:
    """Which of these clips, given as columns, are of the sort that the metric is learned on."""
    return np.asarray(clips["is_person"] & clips["has_colour"] & ~is_group(clips))


class StoredCrops:
    """The crops of a catalogue's clips, described segment by segment through the cache."""

    def __init__(
        self,
        folder: IndexFolder,
        listed: Catalogue,
        cameras_in: Mapping[str, list[int]],
        cache: Cache,
        views: StoredViews | None,
        threads: Executor,
        on_progress: OnProgress,
    ) -> None:
        self._folder, self._listed, self._threads, self._on_progress = folder, listed, threads, on_progress
        self._cache, self._views = cache, views
        self._shown = listed.pieces[listed.clips["shown_piece"]]
        self._cameras_in = cameras_in

    def training_set(self, describer: Describer, must_links: Ints, cannot_links: Ints) -> TrainingSet:
        """Estimate the cameras' casts, and describe every clip under its camera's."""
        clips = self._listed.clips
        camera, trains, moments = np.array(clips["camera"]), is_person_in_colour(clips), self._moments()
        casts = histograms.camera_casts(moments, camera, trains, len(self._listed.cameras))
        trains = trains if trains.any() else ~is_group(clips)  # as under infrared alone
        self._fill_views()
        descriptors = partial(self._descriptors, describer, casts)
        deque(self._counted("Describing clips", descriptors()), maxlen=0)  # fills the cache while the bar can tell
        views = partial(self._views_of, self._views) if self._views else None
        links, lots = (must_links, cannot_links), chunklets.draw_lots(moments)
        described = partial(self._chunklets, describer.histograms, casts)
        return TrainingSet(camera, casts, describer, trains, *links, descriptors, self._crops, lots, described, views)

    def casts(self) -> Floats:
        """The cameras' casts by these clips alone."""
        clips = self._listed.clips
        return histograms.camera_casts(
            self._moments(), clips["camera"], is_person_in_colour(clips), len(self._listed.cameras)
        )

    def described(self, describer: Describer, casts: Floats) -> Floats:
        """(clips, d): every clip's descriptor under given casts."""
        self._fill_views()
        descriptors = np.zeros((len(self._shown), describer.appearance_width + describer.shades_width), np.float32)
        for rows, batch in self._descriptors(describer, casts):
            descriptors[rows] = batch
        return descriptors

    def _fill_views(self) -> None:
        if self._views:
            segments = [self._listed.segments[number] for number in np.unique(self._shown["segment"])]
            self._views.fill(segments, lambda *count: self._on_progress(Progress("Computing features", *count)))

    def _counted(self, stage: str, batches: Iterator[tuple[Ints, Any]]) -> Iterator[tuple[Ints, Any]]:
        """Pass the batches on, reporting progress."""
        done = 0
        for rows, batch in batches:
            done += len(rows)
            self._on_progress(Progress(stage, done, len(self._shown)))
            yield rows, batch

    def _by_segment(self, rows: Ints) -> Iterator[tuple[str, Ints, Ints]]:
        """A segment's name, the clips among `rows` that it shows, and their tracks there."""
        rows = rows[np.argsort(self._shown["segment"][rows], kind="stable")]
        for group in np.split(rows, np.flatnonzero(np.diff(self._shown["segment"][rows])) + 1) if len(rows) else ():
            yield self._listed.segments[self._shown["segment"][group[0]]], group, self._shown["track"][group]

    def _moments(self) -> Floats:
        """(clips, 6): each clip's colour moments, from which the casts are estimated."""

        def compute(clips: list[list[Image]], _: list[int]) -> list[NDArray[Any]]:
            return [histograms.colour_moments(crops) for crops in clips]

        key = digest("moments", histograms.VERSION)
        moments = np.zeros(
            (len(self._shown), len(histograms.colour_moments([np.zeros((8, 8, 3), np.uint8)]))), np.float32
        )
        batches = (
            (rows, self._cache.get(name, key, partial(self._per_track, name, compute))[tracks])
            for name, rows, tracks in self._by_segment(np.arange(len(self._shown)))
        )
        for rows, batch in self._counted("Measuring colours", batches):
            moments[rows] = batch
        return moments

    def _descriptors(self, describer: Describer, casts: Floats) -> Iterator[tuple[Ints, Floats]]:
        """Each segment's clips, and their descriptors."""
        for name, rows, tracks in self._by_segment(np.arange(len(self._shown))):
            blocks = [self._features(name, features, casts)[tracks] for features in describer.histograms.feature_sets]
            blocks += [self._views.means(name)[tracks]] if self._views else []
            yield rows, np.hstack(blocks, dtype=np.float32)

    def _features(self, name: str, features: FeatureSet, casts: Floats) -> Floats:
        """One feature set's mean over the crops of each track in a segment, from the cache if it is there."""

        def compute(clips: list[list[Image]], cameras: list[int]) -> list[NDArray[Any]]:
            means: dict[int, NDArray[Any]] = {}
            for camera in set(cameras):
                own = [number for number, shown_by in enumerate(cameras) if shown_by == camera]
                rows = features.compute([crop for number in own for crop in clips[number]], casts[camera])
                per_clip = np.split(rows, np.cumsum([len(clips[number]) for number in own])[:-1])
                means |= {number: part.mean(axis=0) for number, part in zip(own, per_clip, strict=True)}
            return [means[number].astype(np.float16) for number in range(len(clips))]

        key = digest(features.id, self._casts_digest(name, casts))
        cached = self._cache.get(name, key, partial(self._per_track, name, compute))
        return cached[:, : sum(features.widths.values())]  # format 1 cached its shades after the histograms

    def _chunklets(self, describer: Describer, casts: Floats, rows: Ints) -> Iterator[tuple[int, Floats]]:
        """Yield each of `rows` with its chunklet. The cache keeps these and no others, so it stays bounded."""
        for name, own, tracks in self._by_segment(np.asarray(rows)):
            key = "chunklets-" + digest(chunklets.VERSION, describer.id, self._casts_digest(name, casts))
            of_track: dict[int, Floats] = {}
            if stored := self._cache.read(name, key, ["tracks", "points", "bounds"]):
                of_track |= zip(
                    stored["tracks"].tolist(), np.split(stored["points"], stored["bounds"][1:-1]), strict=True
                )
            if set(of_track) != set(wanted := tracks.tolist()):
                new, segment = [track for track in wanted if track not in of_track], Segment(self._folder, name)
                computed = self._threads.map(
                    lambda jpegs, cast: chunklets.describe_chunklet(describer, list(map(decode_crop, jpegs)), cast),
                    map(segment.crops_jpeg, new),
                    casts[self._cameras_in[name]][new],
                )
                of_track |= zip(new, computed, strict=True)
                kept = [of_track[track] for track in wanted]
                self._cache.write(name, key, {"tracks": tracks, "points": np.vstack(kept), "bounds": bounds_of(kept)})
            yield from zip(own.tolist(), (of_track[track] for track in wanted), strict=True)

    def _casts_digest(self, name: str, casts: Floats) -> str:
        """Changes with the cast of any of a segment's tracks."""
        return hashlib.sha256(casts[self._cameras_in[name]].tobytes()).hexdigest()

    def _per_track(
        self, name: str, compute: Callable[[list[list[Image]], list[int]], list[NDArray[Any]]]
    ) -> NDArray[Any]:
        """A row for each of a segment's tracks: `compute` of their decoded crops and cameras, run on the threads."""
        jpegs, cameras = Segment(self._folder, name).all_crops_jpeg(), self._cameras_in[name]

        def some(first: int) -> list[NDArray[Any]]:
            chosen = slice(first, first + TRACKS_PER_CALL)
            return compute([list(map(decode_crop, track)) for track in jpegs[chosen]], cameras[chosen])

        return np.array(
            [row for rows in self._threads.map(some, range(0, len(jpegs), TRACKS_PER_CALL)) for row in rows]
        )

    def _views_of(self, views: StoredViews, rows: Ints) -> Iterator[tuple[int, Floats]]:
        for name, own, tracks in self._by_segment(np.asarray(rows)):
            yield from zip(own.tolist(), views.views(name, tracks), strict=True)

    def _crops(self, rows: Ints) -> Iterator[tuple[int, list[Image]]]:
        """Yield each of `rows` with its decoded crops, a segment at a time."""
        for name, own, tracks in self._by_segment(np.asarray(rows)):
            segment = Segment(self._folder, name)
            for row, track in zip(own.tolist(), tracks.tolist(), strict=True):
                yield row, list(map(decode_crop, segment.crops_jpeg(track)))
