"""Gather the evidence for many matches of known truth, fit the weights to it, and score the chances."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from survidx.model.record import Model
from survidx.search.ranking import Query, Ranker

MATCHES = 16  # of each query
ASKED_PEOPLE, ASKED_CLIPS = 50, 12  # of one site: a clip of each person, then clips at random, which favours regulars
REGULAR_CLIPS = 10
ONE_PERSON = 0.75  # the share of a circle's clips that makes it one person's
CIRCLE_CLIPS = 4  # for each query, that show who belongs to a circle; together they count as much as the query
# At a real door most people come once, and a stranger among the likely matches costs more than a miss.
LONE_WEIGHT, FIRST_WEIGHT, CROWD_WEIGHT = 4.0, 2.0, 2.0
RIDGE = 0.05


class Examples(NamedTuple):
    terms: dict[str, np.ndarray]
    is_true: np.ndarray
    counts: np.ndarray  # how many times each counts


class Scored(NamedTuple):
    """One query's matches. The first `MATCHES` are its nearest clips."""

    is_right: np.ndarray
    odds: np.ndarray
    is_photo: bool


@dataclass(frozen=True, eq=False)
class Trial:
    """One query of a site."""

    model: Model
    query: Query
    who: int
    person: np.ndarray  # by place
    old_count: int  # as in `Site`

    @cached_property
    def _others(self) -> tuple[np.ndarray, np.ndarray]:
        """The other clips' places, and their cosines to the query."""
        places = np.delete(np.arange(len(self.model)), self.query.places)
        return places, self.model.rca.cosines(places, self.query.vector(self.model.rca))

    @cached_property
    def _weighed(self):
        return Ranker(self.model).weigh(self.query, *self._others)

    @cached_property
    def examples(self) -> dict[str, list[Examples]]:
        """What it teaches, for each question in weights.json."""
        (nearest, terms), is_right = self._weighed, self.person[self._others[0]] == self.who
        truth = is_right[nearest[:MATCHES]]
        counts = np.where(np.arange(len(truth)), 1, FIRST_WEIGHT) * (1 if is_right.any() else LONE_WEIGHT)
        pairs = Examples({name: term[:MATCHES] for name, term in terms.items()}, truth, counts)
        taught = {"pair": [pairs], "circle": [], "member": []}
        if circle := Ranker(self.model).circle(self.query, *self._others):
            clips = np.bincount(self.person[circle.places])
            owner, is_one = clips.argmax(), clips.max() > ONE_PERSON * clips.sum()
            taught["circle"] = [Examples(circle.terms, is_one, 1 if is_one else CROWD_WEIGHT)]
            if is_one:
                new = self._others[0][self.model.row_at[self._others[0]] >= self.old_count]
                some = np.random.default_rng(self.who).permutation(new)[: 4 * CIRCLE_CLIPS]
                taught["member"] = [
                    Examples(circle.query_terms, self.who == owner, 1),
                    Examples(
                        circle.clip_terms(self.model, some),
                        self.person[some] == owner,
                        np.full(len(some), 1 / CIRCLE_CLIPS),
                    ),
                ]
        return taught

    def scored(self) -> Scored:
        """Under the weights now in force."""
        (places, cosines), nearest = self._others, self._weighed[0]
        order = np.append(nearest, np.delete(np.arange(len(places)), nearest))
        odds = Ranker(self.model).log_odds(self.query, places, cosines, len(places))
        return Scored(self.person[places[order]] == self.who, odds[order], self.query.photo is not None)


def trials(model, person, photos, old_count=0, rows=None) -> list[Trial]:
    """The queries of one site. `person` is by row, and `photos` are readings with theirs. No old clip is asked for."""
    if rows is None:
        random, new = np.random.default_rng(0), person[old_count:]
        rows = [random.choice(np.flatnonzero(new == one)) for one in random.permutation(np.unique(new))]
        rows = old_count + np.union1d(rows[:ASKED_PEOPLE], random.permutation(len(new))[:ASKED_CLIPS])
        rows = np.union1d(rows, old_count + np.flatnonzero(np.isin(new, person[:old_count])))
    queries = [(Query(model.place_of[[row]]), person[row]) for row in rows]
    queries += [(Query(np.empty(0, int), reading), who) for reading, who in photos]
    by_place = person[model.row_at]
    return [Trial(model, query, who, by_place, old_count) for query, who in queries]


def fit_weights(examples: list[Examples]) -> dict[str, float]:
    """Logistic regression, by Newton's method."""
    terms = np.vstack([np.column_stack(list(one.terms.values())) for one in examples], dtype=float)
    is_true, counts = np.hstack([one.is_true for one in examples]), np.hstack([one.counts for one in examples])
    weights, ridge = np.zeros(terms.shape[1]), RIDGE * np.eye(terms.shape[1])
    while True:
        chances = expit(terms @ weights)
        curvature = (terms.T * (counts * chances * (1 - chances))) @ terms + ridge
        step = np.linalg.solve(curvature, terms.T @ (counts * (is_true - chances)) - ridge @ weights)
        weights += step
        if abs(step).max() < 0.01:
            return dict(zip(examples[0].terms, weights.round(2).tolist(), strict=True))


def figures(scored: list[Scored]) -> dict[str, float]:
    """The figures that docs/methods/accuracy.md defines, of each query's nearest clips."""
    near = [(one.is_right[:MATCHES], one.odds[:MATCHES], one.is_right.any()) for one in scored]
    present = [(is_right[odds.argmax()], odds.max() >= 0) for is_right, odds, has_match in near if has_match]
    return {
        "Rank-1": _mean([is_right for is_right, _ in present]),
        "Likely, right": _mean(np.concatenate([[], *(is_right[odds >= 0] for is_right, odds, _ in near)])),
        "Found": _mean([is_right and is_likely for is_right, is_likely in present]),
        "False alarms": _mean([odds.max() >= 0 for _, odds, has_match in near if not has_match]),
    }


def regular_figures(scored: list[Scored]) -> dict[str, float]:
    """Those that it defines for regulars, of all clips."""
    regulars = [(one.is_right, one.odds >= 0) for one in scored if one.is_right.sum() >= REGULAR_CLIPS]
    return {
        "Known": _mean([is_likely[is_right].any() for is_right, is_likely in regulars]),
        "Clips found": _mean([is_likely[is_right].mean() for is_right, is_likely in regulars]),
        "Likely, right": _mean([is_right[is_likely].mean() for is_right, is_likely in regulars if is_likely.any()]),
        "False alarms": _mean([one.odds.max() >= 0 for one in scored if not one.is_right.any()]),
    }


def _mean(values) -> float:
    return float(np.mean(values)) if len(values) else np.nan
