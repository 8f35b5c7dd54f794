"""Rank the clips by the chance that they show one person."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from survidx.model.calibration import LIKELY, camera_pull
from survidx.model.record import Model
from survidx.model.space import UNKNOWN_CAMERA, Space, unit
from survidx.records import Floats, Image, Ints, Method
from survidx.search.candidates import candidate_places
from survidx.search.context import ContextTerm
from survidx.search.evidence import NEIGHBOURS, WEIGHED, Neighbourhood, chances, evidence, log_odds
from survidx.search.photos import Reading, read_photos
from survidx.search.regulars import Circle, circle_near

NEVER_LIKELY = 0.99 * LIKELY  # scales a group's score, so that groups keep their order below the likely clips
RULED_OUT = 0.2  # scales the score of a clip that cannot be the person, unless it was tracked or labelled wrongly
FAR_SLOPE = 10.0  # log-odds for each unit of cosine, beyond the clips whose evidence is weighed
FAR_ANCHORS = 10  # the last of those, from whose median the slope starts
MIN_CIRCLE_CHANCE = 0.4  # a less likely circle would only blur the order that pairs give
MAX_ENTRIES = 8  # known clips from which the walk starts


@dataclass(frozen=True, eq=False)
class Ranking:
    """Clips, best first."""

    rows: NDArray[np.int64]
    scores: Floats
    likely: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Query:
    """One person, shown by the clips at some places and by photos."""

    places: Ints
    photo: Reading | None = None

    def vector(self, space: Space) -> Floats:
        seen = space.vectors(self.places).sum(axis=0)
        if self.photo:  # pictures of one moment repeat each other, so they count for less than as many clips
            seen += space.embed(self.photo.appearance, self.photo.camera) * self.photo.count**0.5
        return unit(seen)


class Ranker:
    """Answers queries from one model, of which it reads only what each needs. The masks are over its rows."""

    def __init__(
        self,
        model: Model,
        is_group: NDArray[np.bool_] | None = None,
        context: ContextTerm | None = None,
        is_person: NDArray[np.bool_] | None = None,
    ) -> None:
        self._model, self._context = model, context
        self._is_group = np.zeros(len(model), bool) if is_group is None else is_group
        self._is_person = np.ones(len(model), bool) if is_person is None else is_person

    def vectors(self, rows: Sequence[int] | Ints) -> Floats:
        """(k, d) unit rows in the learned metric."""
        return self._model.rca.vectors(self._places(rows))

    def rank(
        self,
        *,
        images: Sequence[Image] = (),
        rows: Sequence[int] = (),
        from_camera: int | None = None,
        allowed: NDArray[np.bool_] | None = None,
        same: Sequence[int] = (),
        different: Sequence[int] = (),
        apart: Ints | None = None,
        method: Method = "blend",
        top: int,
    ) -> Ranking:
        """The `top` best of the allowed clips for the one person whom `images` and `rows` show.

        `same` and `different` are clips known to show that person and not to. `apart` replaces the model's own
        cannot-links of that person. `from_camera` took the images. Neither `allowed` nor `method` changes a score.
        """
        model = self._model
        if not len(model):
            return Ranking(np.empty(0, np.int64), np.empty(0, np.float32), np.empty(0, bool))
        known = np.unique(np.array([*rows, *same], np.int64))
        query = Query(self._places(known), read_photos(model, images, from_camera) if len(images) else None)
        wanted = np.ones(len(model), bool) if allowed is None else allowed.copy()
        wanted[list(rows)] = False
        vector = query.vector(model.rca)
        near, far = (some[~_is_among(some, query.places)] for some in candidate_places(model, vector, wanted, top))
        places = np.concatenate([near, far, query.places])
        cosines = model.rca.cosines(places, vector)
        odds, nearest_place = self.log_odds(query, places, cosines, len(near)), places[cosines.argmax()]

        found = model.row_at[:].take(places).astype(np.int64)
        kept = np.flatnonzero(wanted.take(found))
        places, found, cosines, odds = places[kept], found[kept], cosines[kept], odds[kept]
        if self._context:
            odds += self._context.log_ratios(known, found)
        apart = model.apart_from(known) if apart is None else apart
        scores = chances(odds) * self._doubts(query, known, apart, places, found)
        is_same, is_different = _is_among(found, same), _is_among(found, different)
        scores[is_same], scores[is_different] = 1, 0

        keys: list[Floats | Ints] = [-cosines, -scores] if method == "blend" else [-cosines]  # the last counts most
        if method == "whitened":
            keys = [-model.whitened.cosines(places, query.vector(model.whitened))]
        elif method == "walk":
            keys.append(-self._levels(query, nearest_place, found))
        contenders = np.flatnonzero(is_same | _is_lowest(np.where(is_different, np.inf, keys[-1]), top))
        best = contenders[np.lexsort([key[contenders] for key in (*keys, is_different, ~is_same)])[:top]]
        return Ranking(found[best], scores[best], scores[best] >= LIKELY)

    def weigh(self, query: Query, places: Ints, cosines: Floats) -> tuple[Ints, dict[str, Floats]]:
        """The positions of the nearest of `places`, and the evidence for each. `cosines` are theirs to the query."""
        model = self._model
        farness = -self._fair(query, places, cosines)
        nearest = np.flatnonzero(_is_lowest(farness, NEIGHBOURS))
        nearest = nearest[np.argsort(farness[nearest], kind="stable")[:NEIGHBOURS]]
        places = places[nearest]
        camera, untrained = (
            model.camera_at[:][places],
            np.append(self._is_untrained(query), ~model.trains_at[:][places]),
        )
        shares_camera = np.ones((len(places) + 1,) * 2, np.float32)
        shares_camera[1:, 1:] = camera[:, None] == camera
        shares_camera[0, 1:] = shares_camera[1:, 0] = self._camera_shares(query)[camera]
        pull = self._pull(shares_camera, np.outer(untrained, untrained))

        def table(space: Space) -> Floats:
            vectors = np.vstack([query.vector(space), space.vectors(places)])
            return np.asarray(vectors @ vectors.T - pull, np.float32)

        final = table(model.rca)
        levels = self._levels(query, places[0], model.row_at[:][places])
        _, ring, sizes = np.unique(-levels, return_inverse=True, return_counts=True)
        near = Neighbourhood(
            final,
            table(model.first),
            shares_camera,
            model.whitened.vectors(places) @ query.vector(model.whitened) - self._pull(0, untrained[0] & untrained[1:]),
            np.minimum.accumulate(np.bincount(ring, final[0, 1:]).cumsum() / sizes.cumsum())[ring],
            is_photo=query.photo is not None,
            is_guessed=query.photo is not None and query.photo.is_guessed,
        )
        return nearest[:WEIGHED], evidence(near, model.calibration)

    def circle(self, query: Query, places: Ints, cosines: Floats) -> Circle | None:
        """The regular among `places` whom the query may show. Things, and clips without colour, all look alike."""
        model = self._model
        if self._is_untrained(query):
            return None
        trains, vectors = model.trains_at[:].take(places), (query.vector(model.first), query.vector(model.rca))
        return circle_near(model, *vectors, query.photo is not None, places[trains], cosines[trains])

    def log_odds(self, query: Query, places: Ints, cosines: Floats, near_count: int) -> Floats:
        """The log-odds by looks: as a pair, or as a regular's clips, whichever is higher.

        Only the first `near_count` places, which no filter changes, are evidence.
        """
        if not near_count:
            return np.zeros(len(places), np.float32)
        nearest, terms = self.weigh(query, places[:near_count], cosines[:near_count])
        weighed, fair = log_odds("pair", terms), self._fair(query, places, cosines)
        odds = np.median(weighed[-FAR_ANCHORS:]) + FAR_SLOPE * (fair - fair[nearest[-1]]).clip(max=0)
        odds[nearest] = weighed
        circle = self.circle(query, places[:near_count], cosines[:near_count])
        if circle and (chance := circle.chance()) >= MIN_CIRCLE_CHANCE:
            both = (chance * chances(log_odds("member", circle.clip_terms(self._model, places)))).clip(1e-30, 1 - 1e-6)
            odds = np.maximum(odds, np.log(both / (1 - both)))
        return np.asarray(odds, np.float32)

    def _places(self, rows: Sequence[int] | Ints) -> Ints:
        return np.asarray(self._model.place_of[np.asarray(rows, np.int64)], np.int64)

    def _fair(self, query: Query, places: Ints, cosines: Floats) -> Floats:
        """Cosines to the query, less their pull."""
        model = self._model
        pulls = self._pull(self._camera_shares(query)[:, None], np.array([self._is_untrained(query), False]))
        sort = 2 * model.camera_at[:].take(places).astype(np.intp) + model.trains_at[:].take(places)
        return np.asarray(cosines - pulls.take(sort))  # by camera, and whether the clip trains

    def _pull(self, shares_camera: Floats | float, both_untrained: NDArray[np.bool_]) -> Floats:
        """The part of a cosine that strangers would also get, by sharing a camera or a lack of colour."""
        model = self._model
        pull = camera_pull(len(model.casts)) * shares_camera + model.calibration.untrained * both_untrained
        return np.asarray(pull, np.float32)

    def _camera_shares(self, query: Query) -> Floats:
        """The share of the query's clips and photos that each camera took."""
        cameras = [*self._model.camera_at[:][query.places].tolist(), *([query.photo.camera] if query.photo else [])]
        known = np.array([camera for camera in cameras if camera != UNKNOWN_CAMERA], np.int64)
        return np.bincount(known, minlength=len(self._model.casts)) / len(cameras)

    def _is_untrained(self, query: Query) -> bool:
        """Whether nothing in the query is a person in colour, the sort that the metric is learned on."""
        return not (self._model.trains_at[:][query.places].any() or (query.photo and query.photo.has_colour))

    def _levels(self, query: Query, nearest_place: int, rows: Ints) -> Ints:
        """The dendrogram's highest level at which each row meets the query. A photo enters at its nearest clip."""
        places = [*query.places[:MAX_ENTRIES], *([nearest_place] if query.photo else [])]
        entries, dendrogram = self._model.row_at[:][places].tolist(), self._model.dendrogram
        return np.asarray(np.max([dendrogram.meeting_levels(entry, rows) for entry in entries], axis=0))

    def _doubts(self, query: Query, known: Ints, apart: Ints, places: Ints, rows: Ints) -> Floats:
        """Factors on the scores of the clips that are never likely, whatever they look like."""
        trains = self._model.trains_at[:]
        sorts, kinds = trains[query.places].tolist(), self._is_person[known].tolist()
        if query.photo:  # it is taken to show a person; a grey one may be of grey clothes by day
            sorts, kinds = [*sorts, True, query.photo.has_colour], [*kinds, True]
        is_group = self._is_group[rows] | (not query.photo and self._is_group[known].all())  # it mixes people's colours
        is_unlike = ~_is_among(self._is_person[rows], kinds) | (~_is_among(trains[places], sorts) & ~is_group)
        factors = np.ones(len(rows), np.float32)
        factors[is_group] = NEVER_LIKELY
        factors[is_unlike | _is_among(rows, apart)] = RULED_OUT
        return factors


def _is_among(values: NDArray[Any], few: ArrayLike) -> NDArray[np.bool_]:
    """`np.isin`, kept from making a table, which is slow for many `values`."""
    return np.isin(values, np.unique(np.asarray(few, values.dtype)), kind="sort")


def _is_lowest(values: Floats, count: int) -> NDArray[np.bool_]:
    """A mask of the `count` lowest values and those that tie with them, which spares sorting the rest."""
    return values <= (np.partition(values, count - 1)[count - 1] if 0 < count < len(values) else np.inf)
