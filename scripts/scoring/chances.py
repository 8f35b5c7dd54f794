"""Gather the evidence for many matches of known truth, fit the weights to it, and score the chances."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from survidx.search.ranking import Query, Ranker

MATCHES = 16  # of each query
ASKED_PEOPLE, ASKED_CLIPS = 50, 12  # of one site: a clip of each person, then clips at random, which favours regulars
# At a real door most people come once, and a stranger among the likely matches costs more than a miss.
LONE_WEIGHT, FIRST_WEIGHT = 4.0, 2.0
RIDGE = 0.05


@dataclass(frozen=True, eq=False)
class Asked:
    """One query, and its nearest clips."""

    terms: np.ndarray  # (matches, terms)
    is_right: np.ndarray
    true_count: int  # the person's clips in the index, other than the query
    is_photo: bool


def ask(model, person, photos, rows=None) -> tuple[list[str], list[Asked]]:
    """The terms' names, and the queries of one site. `person` is by row, and `photos` are readings with theirs."""
    if rows is None:
        random = np.random.default_rng(0)
        rows = [random.choice(np.flatnonzero(person == one)) for one in random.permutation(np.unique(person))]
        rows = np.union1d(rows[:ASKED_PEOPLE], random.permutation(len(person))[:ASKED_CLIPS])
    queries = [(Query(model.place_of[[row]]), person[row]) for row in rows]
    queries += [(Query(np.empty(0, int), reading), who) for reading, who in photos]
    ranker, vectors, asked = Ranker(model), model.rca.vectors(np.arange(len(model))), []
    for query, who in queries:
        places = np.delete(np.arange(len(model)), query.places)
        nearest, terms = ranker.weigh(query, places, vectors[places] @ query.vector(model.rca))
        is_right = person[model.row_at[places]] == who
        table = np.column_stack(list(terms.values()))
        asked.append(Asked(table[:MATCHES], is_right[nearest[:MATCHES]], is_right.sum(), query.photo is not None))
    return list(terms), asked


def fit_weights(asked: list[Asked]) -> np.ndarray:
    """Logistic regression, by Newton's method."""
    terms, is_right = np.vstack([a.terms for a in asked], dtype=float), np.concatenate([a.is_right for a in asked])
    is_first = np.concatenate([np.arange(len(a.terms)) == 0 for a in asked])
    counts = np.repeat([1 if a.true_count else LONE_WEIGHT for a in asked], [len(a.terms) for a in asked])
    counts = counts * np.where(is_first, FIRST_WEIGHT, 1)
    weights, ridge = np.zeros(terms.shape[1]), RIDGE * np.eye(terms.shape[1])
    while True:
        chances = expit(terms @ weights)
        curvature = (terms.T * (counts * chances * (1 - chances))) @ terms + ridge
        step = np.linalg.solve(curvature, terms.T @ (counts * (is_right - chances)) - ridge @ weights)
        weights += step
        if abs(step).max() < 0.01:
            return weights


def figures(scored: list[tuple[Asked, np.ndarray]]) -> dict[str, float]:
    """The figures that docs/methods/accuracy.md defines, of queries with their matches' log-odds."""
    present = [(a.is_right[odds.argmax()], odds.max() >= 0) for a, odds in scored if a.true_count]
    lone = [odds.max() >= 0 for a, odds in scored if not a.true_count]
    likely = np.concatenate([a.is_right[odds >= 0] for a, odds in scored])
    return {
        "Rank-1": _mean([is_right for is_right, _ in present]),
        "Likely, right": _mean(likely),
        "Found": _mean([is_right and is_likely for is_right, is_likely in present]),
        "False alarms": _mean(lone),
    }


def _mean(values) -> float:
    return float(np.mean(values)) if len(values) else np.nan
