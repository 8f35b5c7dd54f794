"""Know a regular by all of their clips together.

Pair by pair, a regular's clips look like a crowd of look-alikes, and each casts doubt on the others. Together they are
a tight circle with few clips around it, and its mean is a better likeness than any one of them.
"""

from dataclasses import dataclass

import numpy as np

from survidx.model.record import Model
from survidx.model.space import unit
from survidx.records import Floats, Ints
from survidx.search.evidence import chances, log_odds

MIN_CLIPS = 10  # of a circle; fewer are left to the evidence for pairs
NEAREST, SAMPLED = 1_000, 2_000  # the clips among which it is sought: the query's nearest, and some of the rest
ROUNDS = 6
MIN_COSINE, EDGE_SHARE = 0.35, 0.7  # a member's least cosine to the mean, and that as a share of the members' usual one
MOAT = 0.2  # a cosine: how far beyond the edge the clips around a circle are counted
USUAL_AROUND = 2  # clips that are added to those, so that none at all says little of a small circle
# One person is seldom seen beside a look-alike or their own reflection. A circle with more cannot-links within it than
# these shares of its clips and of their cannot-links is a uniform.
TWINS_OF_CLIPS, TWINS_OF_LINKS = 0.05, 0.15


@dataclass(frozen=True, eq=False)
class Circle:
    """Clips that gather round one mean near a query."""

    places: Ints
    first: Floats  # their mean, as a unit vector in the metric that has seen no guessed link
    final: Floats
    terms: dict[str, Floats]  # the evidence that they show one person
    query_terms: dict[str, Floats]  # and that the query shows that person

    def chance(self) -> float:
        """That it is one person, and the query's."""
        return float(chances(log_odds("circle", self.terms)) * chances(log_odds("member", self.query_terms)))

    def clip_terms(self, model: Model, places: Ints) -> dict[str, Floats]:
        """The evidence that these clips show its person."""
        return _member_terms(model.first.cosines(places, self.first), model.rca.cosines(places, self.final))


def circle_near(
    model: Model, first: Floats, final: Floats, is_photo: bool, places: Ints, cosines: Floats
) -> Circle | None:
    """The circle into which a query's nearest clips grow, if any. `cosines` are those of `places` to the query."""
    if len(places) < MIN_CLIPS:
        return None
    places, counts = _pool(places, cosines)
    vectors = model.first.vectors(places)
    to_query = vectors @ first
    is_member = to_query >= np.partition(to_query, -MIN_CLIPS)[-MIN_CLIPS]
    for _ in range(ROUNDS):
        to_mean = vectors @ unit(counts[is_member] @ vectors[is_member])
        edge = max(MIN_COSINE, EDGE_SHARE * np.average(to_mean[is_member], weights=counts[is_member]))
        is_member = to_mean > edge
        if is_member.sum() < MIN_CLIPS:
            return None
    members, own = places[is_member], counts[is_member]
    rows = np.asarray(model.row_at[:][members])
    beside = model.apart_from(rows)
    if np.isin(beside, rows).sum() > max(TWINS_OF_CLIPS * len(rows), TWINS_OF_LINKS * len(beside)):
        return None

    total, is_close = own @ vectors[is_member], to_mean > edge - MOAT
    pair_cosine = (total @ total - own @ own) / (own.sum() ** 2 - own @ own)
    terms = {
        "constant": np.float32(1),
        "tightness": np.sqrt(max(pair_cosine, 0)),
        "pairing": np.float32(model.calibration.pairing),  # where all cosines are high, strangers are tight too
        "spread": to_mean[is_member].std(),
        "clips around it": np.log((counts[is_close & ~is_member].sum() + USUAL_AROUND) / own.sum()),
    }
    means, rival = (unit(total), unit(own @ model.rca.vectors(members))), to_query[~is_close].max(initial=0)
    return Circle(members, *means, terms, _member_terms(first @ means[0], final @ means[1], True, is_photo, rival))


def _pool(places: Ints, cosines: Floats) -> tuple[Ints, Floats]:
    """Some of the places, and for how many each stands. In a large index the nearest alone would seem a circle."""
    order = np.argpartition(-cosines, min(NEAREST, len(places) - 1))
    step = len(places) // SAMPLED + 1
    chosen = np.append(np.sort(order[:NEAREST]), np.sort(order[NEAREST:])[::step])
    return places[chosen], np.where(np.arange(len(chosen)) < NEAREST, 1, step).astype(np.float32)


def _member_terms(
    first: Floats, final: Floats, is_query: bool = False, is_photo: bool = False, rival: float = 0
) -> dict[str, Floats]:
    terms: dict[str, Floats | float] = {
        "constant": 1,
        "first cosine": first,
        "final cosine": final,
        "query": is_query,
        "photo": is_photo,
        "nearest clip far outside": rival,
    }
    return {name: np.zeros_like(first) + np.float32(term) for name, term in terms.items()}
