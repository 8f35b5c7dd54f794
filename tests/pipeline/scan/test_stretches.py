from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from survidx.pipeline.scan.placing import place
from survidx.pipeline.scan.stretches import LEAD_IN_S, SHORTEST_CUT_S, WINDOW_S, plan, unbroken_runs, unfinished
from survidx.records import MotionSettings, Probe, Recording, Source
from survidx.settings import Settings
from survidx.store.segments import StoredStretch

SOURCES = [Source("/disk")]
FILES = st.lists(
    st.tuples(st.sampled_from([0, 0, 0, 7, 900]), st.sampled_from([4, 10, 60, 595, 3600])), min_size=1, max_size=12
)


def recordings(gaps_and_lengths, gone=0, folder="gate"):
    start, made = datetime(2026, 1, 5, 13, 58, 20, tzinfo=UTC), []
    for number, (gap_s, length_s) in enumerate(gaps_and_lengths):
        start += timedelta(seconds=gap_s)
        path, probe = f"/disk/{folder}/{start:%Y-%m-%d-%H-%M-%S}.mp4", Probe(float(length_s), 640, 360)
        made.append(Recording(f"{folder}{number}", "v", path, 1, 0, probe, "/disk", None, "UTC", False, number >= gone))
        start += timedelta(seconds=length_s)
    return made


def planned(made, stored=()):
    return plan(place(made, Settings()), SOURCES, stored)


@settings(derandomize=True, deadline=None)
@given(FILES)
def test_every_second_is_owned_once_in_bounded_unbroken_stretches(files):
    made = recordings(files)
    stretches = planned(made)
    for recording in made:
        owned = sorted(s[1:3] for p in stretches for s in p.head.own_slots if s.recording_id == recording.id)
        assert (owned[0][0], owned[-1][1]) == (0, recording.probe.duration_s)
        assert all(before[1] == after[0] for before, after in pairwise(owned))
    for stretch in stretches:
        assert stretch.footage_s <= 2 * WINDOW_S + SHORTEST_CUT_S
        assert stretch.head.slots[0].at_s >= -LEAD_IN_S
        for before, after in pairwise(stretch.head.slots):
            assert before.end_s == pytest.approx(after.at_s)
            assert before.recording_id == after.recording_id or files[int(after.recording_id[4:])][0] == 0
    assert [p.end_utc_s for p in stretches] == sorted((p.end_utc_s for p in stretches), reverse=True)


@settings(derandomize=True, deadline=None)
@given(FILES, st.integers(0, 12))
def test_losing_old_files_redoes_nothing(files, gone):
    stored = [StoredStretch(stretch.head, "", 0, 0) for stretch in planned(recordings(files))]
    assert unfinished(planned(recordings(files, gone), stored), stored) == []


def test_a_new_file_beside_a_lost_one_is_planned_alone_with_its_lead_in():
    stored = [StoredStretch(stretch.head, "", 0, 0) for stretch in planned(recordings([(0, 10)] * 2))]
    (new,) = unfinished(planned(recordings([(0, 10)] * 3, gone=1), stored), stored)
    assert [(slot.recording_id, slot.at_s) for slot in new.head.slots] == [("gate1", -10), ("gate2", 0)]


def test_a_file_that_grew_beside_a_lost_one_is_taken_up_where_it_was_left():
    stored = [StoredStretch(stretch.head, "", 0, 0) for stretch in planned(recordings([(0, 40), (0, 75)]))]
    new = unfinished(planned(recordings([(0, 40), (0, 300)], gone=1), stored), stored)
    assert [slot[1:3] for stretch in new for slot in stretch.head.own_slots] == [(75, 300)]


def test_files_join_across_the_hour_that_daylight_saving_skips():
    names = ["2026-03-29-01-59-50", "2026-03-29-03-00-00"]
    made = [
        replace(recording, path=f"/disk/gate/{name}.mp4", timezone="Europe/Berlin")
        for recording, name in zip(recordings([(0, 10)] * 2), names, strict=True)
    ]
    assert [slot.at_s for slot in planned(made)[0].head.slots] == [-10, 0]


def test_two_cameras_files_never_share_a_stretch():
    stretches = planned(recordings([(0, 10)] * 3) + recordings([(30, 10), (0, 10)], folder="yard"))
    assert sorted(len(stretch.head.slots) for stretch in stretches) == [2, 3]


def test_a_new_motion_setting_changes_keys_only_where_it_is_set():
    @dataclass(frozen=True)
    class LaterSettings(MotionSettings):
        patience_s: float = 3.0

    def key(motion):
        return plan(place(recordings([(0, 60)]), Settings(motion=motion)), SOURCES, ())[0].head.key

    assert key(LaterSettings()) == key(MotionSettings())
    assert key(LaterSettings(sensitivity=2.0)) == key(MotionSettings(sensitivity=2.0))
    assert key(LaterSettings(patience_s=4.0)) != key(MotionSettings())


@pytest.mark.parametrize(
    ("gaps_s", "runs"), [([0, 2, -2, 0], [4]), ([0, -2, 4, -2], [4]), ([0, 0, 5, 0], [2, 2]), ([0, 3, 6, 0], [2, 2])]
)
def test_names_a_few_seconds_off_are_joined_and_real_gaps_are_not(gaps_s, runs):
    placed = place(recordings([(gap_s, 10) for gap_s in gaps_s]), Settings())
    assert [len(run) for run in unbroken_runs(placed.values())] == runs
