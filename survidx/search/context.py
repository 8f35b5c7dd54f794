"""What time and place add to the odds that two clips show one person."""

from collections.abc import Mapping

import numpy as np

from survidx.model.context.record import Context
from survidx.model.context.sightings import lag_s
from survidx.model.context.travel import MAX_LAG_S, MAX_WIDTH_S
from survidx.model.record import Model
from survidx.model.space import unit
from survidx.records import Floats, Ints, Rows
from survidx.store.index import has_true_time

MAX_RATIO = 20.0  # of a sure handover, and the most that a travel time gives: looks must still bring one chance in 21
# The cosines between which a gain fades in. Companions share their times and places, and only looks tell them apart.
ALIKE = (0.0, 0.3)


class ContextTerm:
    """The log-likelihood ratio of clips' times and places, to add to the log-odds that their looks give."""

    def __init__(self, context: Context, model: Model, clips: Mapping[str, Rows]) -> None:
        self._context, self._model, self._clips = context, model, clips

    def log_ratios(self, known: Ints, rows: Ints) -> Floats:
        """For each of `rows`, the most that any of the `known` clips of the person says for it. 0 if none is known."""
        if not len(known):
            return np.zeros(len(rows), np.float32)
        ratios = (self._travel(known, rows) + [self._handovers(row, rows) for row in known.tolist()]).max(axis=0)
        gains = np.flatnonzero(ratios > 0)
        cosines = self._vectors(rows[gains]) @ unit(self._vectors(known).sum(axis=0))
        ratios[gains] = ratios[gains].clip(max=np.log(MAX_RATIO)) * np.interp(cosines, ALIKE, (0, 1))
        return np.asarray(ratios, np.float32)

    def _vectors(self, rows: Ints) -> Floats:
        return self._model.rca.vectors(self._model.place_of[rows])

    def _handovers(self, row: int, rows: Ints) -> Floats:
        context, ratios = self._context, np.zeros(len(rows), np.float32)
        own = slice(*context.handover_bounds[row : row + 2])
        for other, chance in zip(context.handover_rows[own], context.handover_chances[own].tolist(), strict=True):
            ratios[rows == other] = np.log1p((MAX_RATIO - 1) * chance)
        return ratios

    def _travel(self, known: Ints, rows: Ints) -> Floats:
        """(known, rows). An index without travel times reads no column."""
        windows, ratios = self._context.travel[:], np.zeros((len(known), len(rows)), np.float32)
        if not len(windows):
            return ratios
        camera, start_s, end_s = self._spans(rows)
        for own, own_camera, own_start_s, own_end_s in zip(ratios, *self._spans(known), strict=True):
            reach_s = MAX_LAG_S + MAX_WIDTH_S  # of any window, so few clips lie within it
            near = np.flatnonzero((start_s <= own_end_s + reach_s) & (end_s >= own_start_s - reach_s))
            lags_s = lag_s(own_start_s, own_end_s, start_s[near], end_s[near])
            unusual = np.zeros(max(camera.max(initial=0), windows["other"].max()) + 1, np.float32)
            mine = windows[windows["camera"] == own_camera]
            is_usual = np.isfinite(mine["from_s"])
            unusual[mine["other"][~is_usual]] = mine["log_ratio"][~is_usual]
            own[:] = unusual.take(camera) * (np.isfinite(start_s) & np.isfinite(own_start_s))
            for _, other, from_s, to_s, log_ratio in mine[is_usual].tolist():
                own[near[(camera[near] == other) & (lags_s >= from_s) & (lags_s <= to_s)]] = log_ratio
        return ratios

    def _spans(self, rows: Ints) -> tuple[Ints, Floats, Floats]:
        """The clips' cameras, starts and ends. A guessed time is NaN."""
        names = "camera", "start_utc_s", "duration_s", "time_source"
        camera, start_s, duration_s, source = (self._clips[name][:].take(rows) for name in names)
        start_s = np.where(has_true_time(source), start_s, np.nan)
        return camera, start_s, start_s + duration_s
