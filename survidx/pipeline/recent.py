"""A round's edition -> the contents of recent.h5: its clips in the standing model, and their place among the others."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from survidx.model.context.handovers import find_handovers
from survidx.model.projection import Projected
from survidx.model.recent import recent_arrays
from survidx.model.record import Model
from survidx.model.space import UNKNOWN_CAMERA, unit
from survidx.pipeline.catalogue.coverage import placements, spliced_coverage
from survidx.pipeline.catalogue.tables import Catalogue, is_group, numbered
from survidx.pipeline.describe import StoredCrops, is_person_in_colour, track_cameras
from survidx.pipeline.ledger import Ledger, owns_any
from survidx.pipeline.publish import Catalogued, Edition, catalogue_clips, index_contents, sightings, views_for
from survidx.pipeline.scan.placing import place
from survidx.pipeline.workers.pool import Workers
from survidx.records import FeaturesChoice, Floats, Ints, OnProgress
from survidx.search.candidates import nearest_places
from survidx.settings import Settings
from survidx.store.cache import Cache
from survidx.store.hdf5 import Arrays
from survidx.store.index import Contents
from survidx.store.recent import Changes
from survidx.store.segments import StoredStretch
from survidx.store.splice import Splice

YOUNG_CLIPS, YOUNG_GROWTH = 500, 0.5  # a camera with fewer fitted clips is fitted again when they have grown so much
HOST_CLIPS = 4_000  # about so many of the nearest cells' clips are searched for the one most like a new clip


class RecentClips:
    """Makes recent.h5 for one index.h5. Each round calls `reopen`, and then `contents`."""

    def __init__(self, ledger: Ledger, cores: int, workers: Workers, on_progress: OnProgress) -> None:
        self._ledger, self._base = ledger, ledger.base
        self._cores, self._workers, self._on_progress = cores, workers, on_progress
        self._segment_number = numbered(self._base.segment_names)
        self._dropped: Ints = np.zeros(0, np.int32)
        self._hosts: dict[bytes, tuple[int, float]] = {}  # by a clip's vector, since every round asks again
        self._faulty_sources = [f.path for f in self._base.faults() if f.kind in ("missing", "unlisted")]
        self.base_has_source_faults = bool(self._faulty_sources)
        self._fitted = np.bincount(self._base.clips["camera"][:])  # by camera

    @cached_property
    def _by_track(self) -> tuple[Ints, Ints]:
        """The pieces of index.h5 as ascending keys, and the row of each."""
        keys, counts = _keys(self._base.arrays["pieces"][:]), self._base.clips["piece_count"][:]
        order = np.argsort(keys)
        return keys[order], np.arange(len(counts), dtype=np.int32).repeat(counts)[order]

    def _rows_of(self, segment: int, first_track: int, count: int) -> Ints:
        keys, rows = self._by_track
        first = int(keys.searchsorted((segment << 32) + first_track))
        return rows[first : first + count]

    def reopen(self, stretches: Sequence[StoredStretch]) -> list[StoredStretch]:
        """Drop the clips that run through these stretches of index.h5. Returns all stretches that they run through."""
        rows = [self._rows_of(self._segment_number[s.segment], s.first_track, len(s.head.tracks)) for s in stretches]
        self._dropped = np.unique(np.concatenate([np.zeros(0, np.int32), *rows]))
        tracks = defaultdict(set)
        firsts, counts = (self._base.clips[name][:][self._dropped].tolist() for name in ("first_piece", "piece_count"))
        for first, count in zip(firsts, counts, strict=True):
            for segment, track, _ in self._base.arrays["pieces"][:][first : first + count].tolist():
                tracks[segment].add(track)
        further = [
            stretch
            for segment, own in tracks.items()
            for stretch in self._ledger.stretches_in(segment)
            if not own.isdisjoint(range(stretch.first_track, stretch.first_track + len(stretch.head.tracks)))
        ]
        return list({(stretch.segment, stretch.number): stretch for stretch in (*stretches, *further)}.values())

    def contents(
        self, edition: Edition, core: Set[str], settings: Settings, features: FeaturesChoice | None
    ) -> Contents | None:
        """All that differs from index.h5, where `core` has the recordings whose stretches were reopened.

        None if there are clips, and index.h5 has learned nothing by which to compare them.
        """
        found = catalogue_clips(self._base.folder, edition, settings, features)
        reopened = [stretch for stretch in edition.stretches if owns_any(stretch, core)]
        own = np.unique([found.listed.row_of_track[t.id] for s in reopened for t in s.head.tracks]).astype(np.int64)
        if len(own) and (not len(self._base) or found.described_by != self._base.about.describer):
            return None
        rows = self._splice(found.listed.clips[own])
        row_of = self._joined_rows(found.listed, own, rows)

        def own_pairs(pairs: Ints) -> NDArray[np.bool_]:
            return np.asarray(np.isin(pairs, own).any(axis=1) & (row_of[pairs] >= 0).all(axis=1))

        links = found.listed.cannot_links
        listed = self._renamed(found.listed, own, row_of[links[own_pairs(links)]])
        clips, (pairs, chances) = replace(found, listed=listed), find_handovers(sightings(found.listed.clips))
        context = {"pairs": row_of[pairs[own_pairs(pairs)]], "chances": chances[own_pairs(pairs)].astype(np.float16)}
        model = self._projected(edition, clips)
        contents = index_contents(self._base.folder, replace(edition, stretches=reopened), clips, model, context)
        taught_rows = {
            key: None if row is None or rows.moved[row] < 0 else int(rows.moved[row])
            for key, row in self._base.about.taught_rows.items()
        }
        taught_rows |= {
            key: int(row_of[row]) for key, row in found.taught_rows.items() if row is not None and row in own
        }
        zones = self._base.about.timezones
        about = replace(
            self._base.about,
            cameras=listed.cameras,
            timezones=[*zones, *contents.about.timezones[len(zones) :]],
            taught_rows=taught_rows,
            built_from=edition.built_from and "recent",
            untold_faults=[],
        )
        return self._renumbered(replace(contents, about=about), core, rows, settings)

    def outgrow_model(self, contents: Contents) -> bool:
        """Whether so many of some camera's clips are new that the model should not wait for the night."""
        length = len(contents.about.cameras)
        fitted = np.pad(self._fitted, (0, length - len(self._fitted)))
        new = np.bincount(contents.clips["camera"], minlength=length) - np.bincount(
            self._base.clips["camera"][:][self._dropped], minlength=length
        )
        return bool(((new > 0) & (new >= YOUNG_GROWTH * fitted) & (fitted < YOUNG_CLIPS)).any())

    def _splice(self, clips: NDArray[np.void]) -> Splice:
        """Where the clips go among the others, which is by time, and among those of one time by id."""
        times_s, ids = self._base.clips["start_utc_s"][:], self._base.clips["id"][:]
        firsts, lasts = (times_s.searchsorted(clips["start_utc_s"], side).tolist() for side in ("left", "right"))
        before = np.array(
            [a + ids[a:b].searchsorted(id_) for a, b, id_ in zip(firsts, lasts, clips["id"], strict=True)], int
        )
        return Splice(len(ids), self._dropped, before - self._dropped.searchsorted(before) + np.arange(len(before)))

    def _joined_rows(self, listed: Catalogue, own: Ints, rows: Splice) -> Ints:
        """The final row of each listed clip. Those that are not `own` were only met on the way."""
        row_of = np.full(len(listed.clips), -1, np.int32)
        row_of[own] = rows.added_at
        for row in np.flatnonzero(row_of < 0).tolist():
            segment, track, _ = listed.pieces[listed.clips["first_piece"][row]].tolist()
            if listed.segments[segment] in self._segment_number:
                row_of[row] = rows.moved[self._rows_of(self._segment_number[listed.segments[segment]], track, 1)[0]]
        return row_of

    def _renamed(self, listed: Catalogue, own: Ints, cannot_links: Ints) -> Catalogue:
        """The catalogue of the `own` clips, with the cameras numbered as in index.h5, and new ones after those."""
        cameras = list(dict.fromkeys([*self._base.about.cameras, *listed.cameras]))
        number = np.array([cameras.index(name) for name in listed.cameras], np.int32)
        clips, backdrops = listed.clips[own], listed.backdrops.copy()
        clips["camera"], backdrops["camera"] = number[clips["camera"]], number[backdrops["camera"]]
        return replace(
            listed, cameras=cameras, clips=clips, backdrops=backdrops, cannot_links=cannot_links.astype(np.int32)
        )

    def _projected(self, edition: Edition, clips: Catalogued) -> Arrays:
        """Describe the clips under the model's casts, and put them into it."""
        base, listed, cache = self._base, clips.listed, Cache(self._base.folder)
        views, describer = views_for(base.folder, cache, clips, self._workers, self._segment_number.keys())
        model = Model.from_arrays(base.model_arrays, base.about.describer, lambda _: describer)
        cameras_in = track_cameras(edition.stretches, edition.placed, listed.cameras)
        for name in cameras_in.keys() & self._segment_number.keys():  # of these, the round has only some stretches
            count = sum(len(s.head.tracks) for s in self._ledger.stretches_in(self._segment_number[name]))
            cameras_in[name] = base.clips["camera"][:][self._rows_of(self._segment_number[name], 0, count)].tolist()
        camera, fitted = listed.clips["camera"], len(model.casts)
        with ThreadPoolExecutor(self._cores) as threads:
            crops = StoredCrops(base.folder, listed, cameras_in, cache, views, threads, self._on_progress)
            casts = (
                np.vstack([model.casts[:], crops.casts()[fitted:]]) if len(listed.cameras) > fitted else model.casts[:]
            )
            descriptors = crops.described(describer, casts)
        projected = model.project(descriptors, np.where(camera < fitted, camera, UNKNOWN_CAMERA))
        trains = is_person_in_colour(listed.clips) if self._learned_colour else ~is_group(listed.clips)
        return recent_arrays(projected, self._hosts_of(model, projected), camera, trains, casts, listed.cannot_links)

    @cached_property
    def _learned_colour(self) -> bool:
        return bool(
            is_person_in_colour(
                {name: self._base.clips[name][:] for name in ("is_person", "has_colour", "label")}
            ).any()
        )

    def _hosts_of(self, model: Model, clips: Projected) -> tuple[Ints, Floats]:
        """For each clip, the row of the fitted one that is most like it, and their cosine."""

        def host(packed: NDArray[np.int8]) -> tuple[int, float]:
            places = nearest_places(model, unit(packed), HOST_CLIPS)
            cosines = model.rca.cosines(places, unit(packed))
            return int(model.row_at[:][places[cosines.argmax()]]), float(cosines.max())

        self._hosts = {row.tobytes(): self._hosts.get(row.tobytes()) or host(row) for row in clips.rca}
        rows, cosines = np.array([self._hosts[row.tobytes()] for row in clips.rca]).reshape(-1, 2).T
        return rows.astype(np.int64), cosines

    def _renumbered(self, own: Contents, core: Set[str], rows: Splice, settings: Settings) -> Contents:
        """The contents with their segments, recordings, pieces and rows numbered as they are beside index.h5."""
        ledger, base = self._ledger, self._base
        segments = [name for name in own.segments if name not in self._segment_number]
        segment_of = _numbers(own.segments, self._segment_number, segments)
        new = [id_ for id_ in ledger.changed if id_ not in ledger.number_of]
        listed = [recording.id for recording in own.recordings]
        recording_of = np.append(_numbers(listed, ledger.number_of, new), -1)

        clips, pieces, backdrops = own.clips.copy(), own.pieces.copy(), own.backdrops.copy()
        clips["recording"] = recording_of[clips["recording"]]
        for name in "first_piece", "shown_piece":
            clips[name] += len(base.arrays["pieces"])
        pieces["segment"], backdrops["segment"] = segment_of[pieces["segment"]], segment_of[backdrops["segment"]]
        for points in own.footprints.values():
            points["row"] = rows.added_at[points["row"]]

        # Files that were only deleted are not in the edition, and follow no other.
        position = {id_: number for number, id_ in enumerate(listed) if id_ in core}
        ids = [
            *sorted((core | ledger.changed.keys()) & ledger.number_of.keys(), key=ledger.number_of.__getitem__),
            *new,
        ]
        numbers, others = _numbers(ids, ledger.number_of, new), [ledger[id_] for id_ in ids if id_ not in position]
        at = np.array([position.get(id_, -1) for id_ in ids], int)
        placed = np.empty(len(ids), own.placements.dtype)
        placed[at >= 0], placed[at < 0] = (
            own.placements[at[at >= 0]],
            placements(place(others, settings), own.about.cameras),
        )
        following = np.append(recording_of[own.next_recording], -1)[at].astype(np.int32)

        was = ledger.placements[[ledger.number_of[id_] for id_ in core if id_ in ledger.number_of]]
        dropped_coverage, coverage = spliced_coverage(base.arrays["coverage"][:], was, own.coverage)
        paths = {ledger[id_].path for id_ in ids} | {
            ledger.stored[n].path for n in numbers.tolist() if n < len(ledger.stored)
        }
        faults = [fault for fault in own.faults if fault.path in paths or fault.kind in ("missing", "unlisted")]
        paths.update(self._faulty_sources)
        return replace(
            own,
            segments=segments,
            recordings=[ledger[id_] for id_ in ids],
            next_recording=following,
            placements=placed,
            clips=clips,
            pieces=pieces,
            backdrops=backdrops,
            coverage=coverage,
            faults=faults,
            reads=(),
            changes=Changes(
                base.arrays["edition"][:].tobytes(),
                rows.dropped,
                rows.added_at,
                numbers,
                dropped_coverage,
                sorted(paths),
            ),
        )


def _keys(pieces: NDArray[np.void]) -> Ints:
    return np.asarray((pieces["segment"].astype(np.int64) << 32) + pieces["track"])


def _numbers(names: Sequence[str], old: Mapping[str, int], new: Sequence[str]) -> Ints:
    """Each name's number, where the `new` ones follow the `old`."""
    added = numbered(new)
    return np.array([old[name] if name in old else len(old) + added[name] for name in names], np.int32)
