"""Pretrained features of the stored crops: computed once, on the workers, and cached by segment.

A track's views are the features of a few of its crops, and last of one altered copy. Their mean describes the clip,
and their spread teaches RCA, so fitting again runs no network on them.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from survidx.errors import ModelError
from survidx.pipeline.digest import digest
from survidx.pipeline.workers.child import WorkerLostError
from survidx.pipeline.workers.pool import Call, Workers
from survidx.pipeline.workers.tasks import embed_pictures, embed_tracks
from survidx.records import FeaturesChoice, Floats, Image, Ints
from survidx.store.cache import Cache
from survidx.store.folder import IndexFolder
from survidx.store.hdf5 import Arrays, bounds_of
from survidx.store.segments import Segment

KEY_PREFIX = "views-"  # of their entries in the cache
TRACKS_PER_CALL = 8
PICTURES_PER_CALL = 32
TIMEOUT_S = 600.0  # a worker may have to build its graph first


class StoredViews:
    """The views of every track of some segments. Call `fill` before the rest."""

    def __init__(
        self,
        folder: IndexFolder,
        cache: Cache,
        choice: FeaturesChoice,
        workers: Workers,
        fixed_segments: Set[str] = frozenset(),
    ) -> None:
        """No track has moved out of the `fixed_segments`, so none is looked for there."""
        self._folder, self._cache, self._choice, self._workers = folder, cache, choice, workers
        self._key, self._fixed = KEY_PREFIX + digest(choice.id), fixed_segments

    def fill(self, segments: Sequence[str], on_progress: Callable[[int, int], None]) -> None:
        """Cache the views of these segments' tracks. Those of a segment that was written again are carried over."""
        missing = [name for name in segments if not self._cache.has(name, self._key)]
        earlier: dict[bytes, tuple[str, int]] = {}
        for name in sorted(self._cache.segments_with(self._key) - {*segments, *self._fixed}) if missing else ():
            if (stored := self._cache.read(name, self._key, ["crops_digest"])) is not None:
                earlier |= {crops: (name, track) for track, crops in enumerate(stored["crops_digest"].tolist())}
        counts = [sum(len(s.head.tracks) for s in Segment(self._folder, name).stretches) for name in missing]
        done = 0

        def on_tracks(count: int) -> None:
            nonlocal done
            done += count
            on_progress(done, sum(counts))

        for name in missing:
            self._cache.write(name, self._key, self._computed(name, earlier, on_tracks))

    def means(self, segment: str) -> NDArray[np.float16]:
        """(tracks, width): each track's mean over its crops."""
        return self._read(segment, ["means"])["means"]

    def views(self, segment: str, tracks: Ints) -> list[Floats]:
        """(views, width) for each of these tracks."""
        stored = self._read(segment, ["views", "bounds"])
        return [_views_of(stored, track).astype(np.float32) for track in tracks.tolist()]

    def embed(self, pictures: Sequence[Image]) -> Floats:
        """(pictures, width) for pictures that are not stored."""
        return np.vstack(list(self._on_workers(embed_pictures, pictures, PICTURES_PER_CALL)))

    def _read(self, segment: str, names: Sequence[str]) -> Arrays:
        if (stored := self._cache.read(segment, self._key, names)) is None:
            stored = self._computed(segment, {}, lambda _: None)
            self._cache.write(segment, self._key, stored)
        return stored

    def _computed(
        self, segment: str, earlier: dict[bytes, tuple[str, int]], on_tracks: Callable[[int], None]
    ) -> Arrays:
        """A segment's cache entry. `earlier` says where the views of the same crops already are."""
        tracks = Segment(self._folder, segment).all_crops_jpeg()
        digests = [hashlib.sha256(b"".join(crops)).hexdigest()[:32].encode() for crops in tracks]
        views: dict[bytes, NDArray[np.float16]] = {}
        for name in {earlier[crops][0] for crops in digests if crops in earlier}:
            if (stored := self._cache.read(name, self._key, ["crops_digest", "views", "bounds"])) is not None:
                views |= {crops: _views_of(stored, n) for n, crops in enumerate(stored["crops_digest"].tolist())}
        todo = {crops: track for crops, track in zip(digests, tracks, strict=True) if crops not in views}
        on_tracks(len(tracks) - len(todo))
        computed = []
        for batch in self._on_workers(embed_tracks, list(todo.values()), TRACKS_PER_CALL):
            computed += batch
            on_tracks(len(batch))
        views |= zip(todo, computed, strict=True)
        in_order = [views[crops] for crops in digests]
        return {
            "crops_digest": np.array(digests, "S32"),
            "views": np.vstack([np.empty((0, self._choice.width), np.float16), *in_order]),
            "bounds": bounds_of(in_order),
            "means": np.array([rows[:-1].mean(axis=0, dtype=np.float32) for rows in in_order], np.float16),
        }

    def _on_workers(self, task: Callable[..., Any], items: Sequence[Any], per_call: int) -> Iterator[Any]:
        """Yield the task's result for each batch of the items."""
        batches: Iterable[Sequence[Any]] = (items[start : start + per_call] for start in range(0, len(items), per_call))
        calls = ((Call(task, (self._choice, batch), TIMEOUT_S, is_urgent=True), lambda _: None) for batch in batches)
        for outcome in self._workers.run(calls):
            if isinstance(outcome, WorkerLostError):
                model = self._choice.settings.reid_model or "the model for pretrained features"
                if outcome.is_machines_fault:
                    raise ModelError(f"{model}: {outcome}")
                raise ModelError(f"{model} {outcome}; check that memory is free, or try fewer --workers")
            yield outcome


def _views_of(stored: Arrays, track: int) -> NDArray[np.float16]:
    return stored["views"][stored["bounds"][track] : stored["bounds"][track + 1]]
