"""Which of an index's clips the rows of a ground truth mean."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from survidx.jobs.evaluate.truth import Statement
from survidx.records import Recording
from survidx.results import TruthRow
from survidx.store.index import Index
from survidx.vision.boxes import boxes_at, ious

SHARED_TIME = 0.5  # of the shorter of a visit and a clip
SHARED_AREA = 0.3  # intersection over union of their boxes
SLACK_S = 0.5  # by which two clips of one person may overlap, or a clip may miss a moment


@dataclass(frozen=True)
class Labels:
    statement_of: dict[int, Statement]  # by the clip's row
    disputed: set[int]  # rows of clips that may show a listed person, though it is unclear whom; all groups
    unmatched: tuple[TruthRow, ...]
    ambiguous: tuple[TruthRow, ...]


class _NoClip(Exception):
    def __init__(self, cause: str, is_ambiguous: bool = False) -> None:
        self.cause, self.is_ambiguous = cause, is_ambiguous


def label(index: Index, statements: Sequence[Statement], truth_folder: str) -> Labels:
    """Match the ground truth's statements to the index's clips."""
    finder = _Finder(index, {statement.video for statement in statements if not statement.clip}, truth_folder)
    found: dict[Statement, tuple[list[int], list[int]]] = {}
    unmatched: list[TruthRow] = []
    ambiguous: list[TruthRow] = []
    for statement in statements:
        try:
            found[statement] = finder.clips_of(statement)
        except _NoClip as error:
            (ambiguous if error.is_ambiguous else unmatched).append(TruthRow(statement.line, error.cause))

    # A clip that some row pins down is not open to another row's claim by time alone.
    pinned = {row for sure, _ in found.values() for row in sure}
    claims: dict[int, list[Statement]] = defaultdict(list)
    disputed: set[int] = set(np.flatnonzero(index.has_label("group")).tolist())
    rows_of = {}
    for statement, (sure, by_time) in found.items():
        rest = [row for row in by_time if row not in pinned and not finder.is_beside(row, sure)]
        disputed.update(row for row in rest if finder.is_beside(row, rest))
        rows_of[statement] = sure + rest
        for row in sure + rest:
            claims[row].append(statement)
    disputed.update(row for row, claimants in claims.items() if len({c.person for c in claimants}) > 1)

    for statement, rows in rows_of.items():
        if not rows:
            unmatched.append(
                TruthRow(statement.line, f"no clip was found {'there ' * bool(statement.box)}at that time")
            )
        elif disputed.issuperset(rows):
            rival = next((c for row in rows for c in claims[row] if c.person != statement.person), None)
            cause = (
                f"line {rival.line} gives its clip to {rival.person}" if rival else "several clips are in view at once"
            )
            ambiguous.append(
                TruthRow(statement.line, cause + "; add x,y,w,h" * (bool(statement.span_s) and not statement.box))
            )
    return Labels(
        {row: claimants[0] for row, claimants in claims.items() if row not in disputed},
        disputed,
        tuple(sorted(unmatched, key=lambda row: row.line)),
        tuple(sorted(ambiguous, key=lambda row: row.line)),
    )


class _Finder:
    """Finds a statement's clips. Back-to-back files share a time axis, so a clip may begin in another file."""

    def __init__(self, index: Index, videos: Iterable[str], truth_folder: str) -> None:
        self._index, self._recordings = index, index.recordings()
        self._numbers_of = _recordings_meant(self._recordings, videos, truth_folder)
        self._row_of = {clip_id.decode(): row for row, clip_id in enumerate(index.clips["id"][:].tolist())}
        following = index.arrays["next_recording"][:].tolist()
        self._run, self._begins_s = np.arange(len(following)), np.zeros(len(following))
        for number in set(range(len(following))) - set(following):
            while (after := following[number]) >= 0:
                self._run[after] = self._run[number]
                self._begins_s[after] = self._begins_s[number] + self._recordings[number].probe.duration_s
                number = after
        recording = index.clips["recording"][:]
        self._from_s = self._begins_s[recording] + index.clips["offset_s"][:]
        self._to_s = self._from_s + index.clips["duration_s"][:]
        self._is_person, self._is_group = index.has_label("person"), index.has_label("group")
        order = np.argsort(self._run[recording], kind="stable")
        self._rows_in_run = np.split(order, self._run[recording][order].searchsorted(np.arange(1, len(following))))

    def clips_of(self, statement: Statement) -> tuple[list[int], list[int]]:
        """The rows that it pins down, and those that merely fit its time. None of them is a group."""
        found = self._candidates(statement)
        sure, by_time = ([row for row in rows if not self._is_group[row]] for rows in found)
        if any(found) and not sure and not by_time:
            raise _NoClip("its clip shows a group of people who could not be told apart")
        return sure, by_time

    def _candidates(self, statement: Statement) -> tuple[list[int], list[int]]:
        if not statement.person or not (statement.clip or statement.video):
            raise _NoClip(f"it names no {'clip or video' if statement.person else 'person'}")
        if statement.clip:
            row = self._row_of.get(statement.clip)
            rows = self._index.rows_with_prefix(statement.clip) if row is None else [row]
            return [_only(rows, "clip", f"the id {statement.clip}")], []
        number = _only(self._numbers_of[statement.video], "indexed file", f"the path {statement.video}")
        recording, in_run = self._recordings[number], self._rows_in_run[self._run[number]]
        if recording.is_crops:
            return in_run.tolist(), []
        span_s = statement.span_s or (0, recording.probe.duration_s)
        if span_s[0] > recording.probe.duration_s:
            raise _NoClip(f"{statement.video} ends at {recording.probe.duration_s:.0f} s, before {span_s[0]:g}")
        from_s, to_s = (self._begins_s[number] + time_s for time_s in span_s)
        starts_s, ends_s, middle_s = self._from_s[in_run], self._to_s[in_run], (from_s + to_s) / 2
        shared_s = np.minimum(ends_s, to_s) - np.maximum(starts_s, from_s)
        fits = shared_s >= SHARED_TIME * np.minimum(ends_s - starts_s, to_s - from_s)
        people = fits & self._is_person[in_run]
        if not statement.box:
            groups = fits & self._is_group[in_run]
            return [], in_run[people if people.any() else groups if groups.any() else fits].tolist()
        in_view = (starts_s - SLACK_S <= middle_s) & (middle_s <= ends_s + SLACK_S)
        overlaps = [(self._overlap(row, middle_s, statement.box), row) for row in in_run[in_view].tolist()]
        overlap, best = max(overlaps, default=(0.0, 0))
        return [best] * (overlap >= SHARED_AREA), in_run[people & ~in_view].tolist()

    def is_beside(self, row: int, others: Iterable[int]) -> bool:
        return any(
            min(self._to_s[row], self._to_s[other]) - max(self._from_s[row], self._from_s[other]) > SLACK_S
            for other in others
            if other != row
        )

    def _overlap(self, row: int, time_s: float, box: Sequence[float]) -> float:
        """Intersection over union of `box` with the clip's own box at that time."""
        return float(ious(boxes_at(self._index.boxes(row), time_s - self._from_s[row]), np.array(box)))


def _only(found: Sequence[int], noun: str, named: str) -> int:
    if not found:
        raise _NoClip(f"no {noun} has {named}")
    if len(found) > 1:
        raise _NoClip(f"{len(found)} {noun}s fit {named}; give more of it", is_ambiguous=True)
    return found[0]


def _recordings_meant(recordings: Sequence[Recording], videos: Iterable[str], folder: str) -> dict[str, list[int]]:
    """The recordings that each path may mean: relative to the truth's folder, or else matched by its end."""
    by_name = defaultdict(list)
    original_at = {recording.path: number for number, recording in enumerate(recordings) if recording.is_present}
    for number, recording in enumerate(recordings):
        names = _names(recording.path)
        by_name[names[0]].append((original_at.get(recording.copy_of, number), recording.path, names))
    fits: dict[str, dict[int, float]] = {}
    for video in filter(None, videos):
        typed, fits[video] = _names(video), {}
        here = os.path.join(folder, os.path.expanduser(video).replace("\\", os.sep))
        exists, is_foreign = os.path.exists(here), bool(re.match(r"[/\\]|[A-Za-z]:", video))
        for number, path, names in by_name[typed[0]] if typed else ():
            shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(typed, names, strict=False))))
            if exists and os.path.realpath(here) == os.path.realpath(path):
                fits[video][number] = np.inf
            elif shared == len(typed) or (shared >= 2 and is_foreign and not exists):
                fits[video].setdefault(number, shared)
    # Of `D:\a\day\1.mp4` and `D:\b\day\1.mp4`, only the first can mean `/mnt/a/day/1.mp4`.
    best_fit: dict[int, float] = defaultdict(float)
    for number, fit in (item for found in fits.values() for item in found.items()):
        best_fit[number] = max(best_fit[number], fit)
    meant = {}
    for video, found in fits.items():
        whole = len(_names(video))
        merits = {n: (fit, recordings[n].is_present) for n, fit in found.items() if fit >= min(best_fit[n], whole)}
        best = max(merits.values(), default=None)
        meant[video] = [number for number, merit in merits.items() if merit == best]
    return meant


def _names(path: str) -> list[str]:
    """A path's case-folded components, from the file's name upwards."""
    names = re.split(r"[/\\]", re.sub("^[a-z]:", "", unicodedata.normalize("NFC", path).casefold()))
    return [name for name in reversed(names) if name not in ("", ".", "..", "~")]
