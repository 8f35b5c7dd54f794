"""Rank the clips by how much they look like one person."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from survidx.learning import Dendrogram
from survidx.records import Histogram, Image, Method, Model
from survidx.search.calibration import LIKELY, Calibration
from survidx.search.space import Ints, Space, unit
from survidx.vision.appearance import describe, photo_cast
from survidx.vision.descriptor import Floats

SCANNED_CLIPS = 40_000  # a larger index is searched only in the cells nearest to the query
MIN_ALLOWED_CLIPS = 500  # a filter is followed into farther cells until this many have passed it
SHORTLIST = 300  # the nearest clips, which the dendrogram reorders
WALK_SHARE = 0.75
SURE_STEP = (0.4, 0.75)  # the likeness of the nearest clip, from a guess to a sure thing
ORIGIN_CLIPS = 4_000  # against which each reading of a photo is tried
MAX_ENTRIES = 8
OWN_CAST_SHARES = (0.3, 0.6, 0.9)


@dataclass(frozen=True, eq=False)
class Ranking:
    """Clips, best first."""

    rows: NDArray[np.int64]
    scores: Floats
    likely: NDArray[np.bool_]

    @classmethod
    def empty(cls) -> "Ranking":
        return cls(np.empty(0, np.int64), np.empty(0, np.float32), np.empty(0, bool))


class Ranker:
    """Answers queries from one model, of which it reads only what each needs."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def vectors(self, rows: Sequence[int] | Ints) -> Floats:
        """(k, d) unit rows in the learned metric."""
        return Space.from_model(self._model, "rca").vectors(self._places(rows))

    def rank(
        self,
        *,
        images: Sequence[Image] = (),
        rows: Sequence[int] = (),
        from_camera: int | None = None,
        allowed: NDArray[np.bool_] | None = None,
        same: Sequence[int] = (),
        different: Sequence[int] = (),
        method: Method = "blend",
        top: int,
    ) -> Ranking:
        """The `top` best of the allowed clips for the one person whom `images` and `rows` show.

        `same` and `different` are clips known to show that person and not to. `from_camera` took the images.
        """
        model, name = self._model, "whitened" if method == "whitened" else "rca"
        if not len(model["row_at"]):
            return Ranking.empty()
        space, calibration = Space.from_model(model, name), Calibration(*model[f"{name}_calibration"][:].tolist())
        known = np.unique(np.array([*rows, *same], np.int64))
        known_places = self._places(known)
        photo = self._read_photos(images, from_camera) if len(images) else None

        def query_in(space: Space) -> Floats:
            seen = space.vectors(known_places).sum(axis=0)
            return unit(seen if photo is None else seen + space.embed(*photo) * np.sqrt(len(images)))

        wanted = np.ones(len(model["row_at"]), bool) if allowed is None else allowed.copy()
        wanted[list(rows)] = False
        places = self._candidates(query_in(Space.from_model(model, "rca")), wanted, top)
        places = np.union1d(places, known_places)
        found = np.asarray(model["row_at"][places], np.int64)
        cosines = space.vectors(places) @ query_in(space)

        cameras = np.append(model["camera_at"][known_places], np.array([photo[1]] if photo else [], np.int64))
        shared = np.bincount(cameras[cameras >= 0], minlength=len(model["casts"])) / len(cameras)
        trains = model["trains_at"][places]
        excess = calibration.same_camera * shared[model["camera_at"][places]]
        excess += calibration.untrained * (~trains & ~trains[cosines.argmax()])
        likeness = cosines - excess
        entries = [*known[:MAX_ENTRIES].tolist(), *([int(found[likeness.argmax()])] if photo else [])]

        if method == "blend":
            likeness = self._blend(likeness, found, entries, np.isin(found, known))
        scores = calibration.scores(likeness)
        scores[np.isin(found, self._apart_from(known))] *= 0.99 * LIKELY
        is_same, is_different = np.isin(found, same), np.isin(found, different)
        scores[is_same], scores[is_different] = 1, 0
        keys: list[NDArray[np.number]] = [-likeness, -scores] if method == "blend" else [-cosines]
        if method == "walk":
            keys.append(-self._levels(entries, found))
        kept = np.flatnonzero(wanted[found])
        best = kept[np.lexsort([key[kept] for key in (found, *keys, is_different, ~is_same)])[:top]]
        return Ranking(found[best], scores[best], scores[best] >= LIKELY)

    def _places(self, rows: Sequence[int] | Ints) -> Ints:
        return np.asarray(self._model["place_of"][np.asarray(rows, np.int64)], np.int64)

    def _read_photos(self, images: Sequence[Image], from_camera: int | None) -> tuple[Floats, int]:
        """The photos' descriptor and camera (-1: none of these), under the correction that matches best."""
        model, space = self._model, Space.from_model(self._model, "rca")
        histogram: Histogram = "paper" if model["is_paper"][0] else "stripes"
        casts = model["casts"][:]
        if from_camera is not None:
            return describe(images, casts[from_camera], histogram).mean(axis=0), from_camera
        # The photo's own colours tell something of an unknown camera, though they are partly its clothes'.
        usual, own = casts.mean(axis=0), photo_cast(images)
        origins = [*enumerate(casts), *((-1, usual + share * (own - usual)) for share in OWN_CAST_SHARES)]
        readings = [(describe(images, cast, histogram).mean(axis=0), camera) for camera, cast in origins]
        queries = np.array([space.embed(*reading) for reading in readings])
        near = self._nearest_places(unit(queries.sum(axis=0)), ORIGIN_CLIPS)
        return readings[int((space.vectors(near) @ queries.T).max(axis=0).argmax())]

    def _nearest_places(self, query: Floats, count: int) -> Ints:
        """The places of whole cells, nearest cell first, until there are `count`."""
        bounds, centroids = self._model["cell_bounds"][:], self._model["cell_centroids"][:].astype(np.float32)
        order = np.argsort(((centroids - query) ** 2).sum(axis=1), kind="stable")
        ends = np.cumsum(np.diff(bounds)[order])
        cells = order[: np.searchsorted(ends, count) + 1]
        return np.concatenate([np.arange(bounds[cell], bounds[cell + 1]) for cell in cells])

    def _candidates(self, query: Floats, wanted: NDArray[np.bool_], top: int) -> Ints:
        """Near clips count even if unwanted, since the way to a match may lead through them."""
        row_at = self._model["row_at"]
        near = self._nearest_places(query, SCANNED_CLIPS)
        missing = max(top, MIN_ALLOWED_CLIPS) - np.count_nonzero(wanted[row_at[near]])
        if missing <= 0 or len(near) == len(row_at):
            return near
        far = self._nearest_places(query, len(row_at))[len(near) :]
        return np.concatenate([near, far[wanted[row_at[:][far]]][:missing]])

    def _levels(self, entries: list[int], rows: Ints) -> Ints:
        dendrogram = Dendrogram.from_arrays(self._model, "dendrogram_")
        return np.asarray(np.max([dendrogram.meeting_levels(entry, rows) for entry in entries], axis=0))

    def _blend(self, likeness: Floats, rows: Ints, entries: list[int], is_known: NDArray[np.bool_]) -> Floats:
        """Mix each clip's likeness with that of the ring in which the walk meets it."""
        short = np.argsort(np.where(is_known, np.inf, -likeness), kind="stable")[: min(SHORTLIST, (~is_known).sum())]
        if not len(short):
            return likeness
        _, ring, sizes = np.unique(-self._levels(entries, rows[short]), return_inverse=True, return_counts=True)
        of_group = np.minimum.accumulate(np.bincount(ring, likeness[short]).cumsum() / sizes.cumsum())
        walked = np.full(len(likeness), of_group[-1], np.float32)
        walked[short] = of_group[ring]
        # One wrong first step misleads the whole walk, so it counts as far as that step is sure.
        share = WALK_SHARE * float(np.interp(likeness[short[0]], SURE_STEP, (0, 1)))
        return likeness + share * (walked - likeness)

    def _apart_from(self, rows: Ints) -> Ints:
        starts, stops = self._model["apart_bounds"][rows], self._model["apart_bounds"][rows + 1]
        spans = [np.arange(start, stop) for start, stop in zip(starts, stops, strict=True)]
        return np.asarray(self._model["apart_rows"][np.concatenate([np.empty(0, np.int64), *spans])])
