from datetime import datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ids

import survidx
from survidx import Filter, SurvidxError
from survidx.jobs.browse import overview, page_of_clips, taught_about, timeline, video_named
from survidx.records import Probe, Recording
from survidx.store.folder import IndexFolder
from survidx.store.index import BACKDROP, CLIP, COVERAGE, COVERAGE_STATES, PIECE, About, Contents, write_index

BERLIN = ZoneInfo("Europe/Berlin")
START = datetime(2026, 3, 15, tzinfo=BERLIN)  # the clocks go forward two weeks later
START_S, HOUR_S, DAY_S = START.timestamp(), 3600, 86_400
CLIPS, UNTIMED = 100_000, 10
SPANS = [  # camera, from and to in hours, state
    (0, 0, 100.5, "decoded"),
    (0, 130, 720, "decoded"),
    (0, 100.5, 110, "skimmed"),
    (0, 20, 20.25, "damaged"),
    (1, 48, 600, "decoded"),
    (1, 600, 720, "waiting"),
]


@pytest.fixture(scope="module")
def month(tmp_path_factory):
    """An index of a month's clips on two cameras, and a few crops on a third: its folder, and its table."""
    folder, rng = IndexFolder(tmp_path_factory.mktemp("month")), np.random.default_rng(0)
    clips = np.zeros(CLIPS, CLIP)
    clips["id"] = np.char.zfill(np.arange(CLIPS).astype("S13"), 13)
    clips["start_utc_s"] = START_S + np.sort(rng.uniform(0, 720 * HOUR_S, CLIPS))
    clips["camera"], clips["is_person"] = rng.integers(2, size=CLIPS), rng.random(CLIPS) < 0.8
    clips["duration_s"], clips["time_source"] = 8, 1
    for column, value in ("start_utc_s", np.nan), ("time_source", 0), ("camera", 2):
        clips[column][-UNTIMED:] = value
    spans = [(c, START_S + a * HOUR_S, START_S + b * HOUR_S, COVERAGE_STATES.index(state)) for c, a, b, state in SPANS]
    paths = "/disk/gate/a.mp4", "/disk/till/a.mp4", "/disk/till/ba.mp4"
    videos = [Recording(path, "", path, 1, 1, Probe(60, 64, 48), "/disk", None, None, False) for path in paths]
    about = About(["gate", "till", "crops"], [BERLIN.key] * 3, "stripes", {}, 0, "built", "learned", [])
    nothing = np.zeros(0, np.int32)
    pieces, backdrops, coverage = np.zeros(0, PIECE), np.zeros(0, BACKDROP), np.array(spans, COVERAGE)
    model = {"unused": nothing}
    write_index(
        folder.index_file, Contents(about, [], videos, nothing, clips, pieces, nothing, coverage, backdrops, [], model)
    )
    return folder.path, clips


def numbers(page):
    return [int(clip.id) for clip in page.clips]


def test_pages_follow_each_other_in_order_of_time(month):
    index, clips = month
    where, wanted = Filter("till", kind="person"), np.flatnonzero((clips["camera"] == 1) & clips["is_person"]).tolist()
    first, second = (page_of_clips(where=where, skip=skip, count=50, index=index) for skip in (30_000, 30_050))
    assert (first.total, numbers(first) + numbers(second)) == (len(wanted), wanted[30_000:30_100])
    assert page_of_clips(where=where, skip=len(wanted), count=50, index=index).clips == ()


def test_clips_without_a_time_come_last_also_when_the_newest_come_first(month):
    index, timed = month[0], CLIPS - UNTIMED
    assert numbers(page_of_clips(count=2, newest_first=True, index=index)) == [timed - 1, timed - 2]
    assert numbers(page_of_clips(skip=timed - 1, count=2, newest_first=True, index=index)) == [0, timed]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(-DAY_S, 31 * DAY_S), st.floats(0, 6.5), st.integers(1, 150))
def test_the_timeline_agrees_with_counting_by_hand(month, after_s, decades, bins):
    index, clips = month
    since_s, until_s = START_S + after_s, START_S + after_s + round(10**decades)
    where = Filter(since=datetime.fromtimestamp(since_s, BERLIN), until=datetime.fromtimestamp(until_s, BERLIN))
    found = timeline(where=where, bins=bins, index=index)
    edges_s = [edge.timestamp() for edge in found.edges]
    assert edges_s[0] <= since_s < edges_s[1]
    assert edges_s[-2] < until_s <= edges_s[-1]
    assert len(edges_s) - 1 <= bins + 2
    assert [lane.camera for lane in found.lanes] == ["gate", "till"]
    for camera, lane in enumerate(found.lanes):
        start_s = clips["start_utc_s"][clips["camera"] == camera]
        start_s = start_s[(start_s + 8 >= since_s) & (start_s <= until_s)].clip(edges_s[0])
        assert lane.clips == tuple(np.histogram(start_s, edges_s)[0])

        def shares(*states, camera=camera):
            own = [(START_S + a * HOUR_S, START_S + b * HOUR_S) for c, a, b, s in SPANS if c == camera and s in states]
            return np.array(
                [sum(max(0, min(b, y) - max(a, x)) for a, b in own) / (y - x) for x, y in pairwise(edges_s)]
            )

        assert lane.indexed == pytest.approx(shares("decoded", "skimmed") - shares("damaged"), abs=1e-4)
        assert lane.damaged == pytest.approx(shares("damaged"), abs=1e-4)
        assert lane.waiting == pytest.approx(shares("waiting"), abs=1e-4)


def test_days_begin_at_the_cameras_midnight_on_both_sides_of_daylight_saving(month):
    edges = timeline(bins=40, index=month[0]).edges
    assert {f"{edge:%H:%M}" for edge in edges} == {"00:00"}
    assert {edge.utcoffset() for edge in edges} == {timedelta(hours=1), timedelta(hours=2)}


@pytest.mark.parametrize(
    "where",
    [
        Filter(since="2026-03-29 01:30", until="2026-03-29 03:30"),
        Filter(since="2026-10-25 01:30", until="2026-10-25 03:30"),
        Filter(since="2030-01-01"),
        Filter(until="2001-01-01"),
        Filter(since="0002-01-01", until="9998-01-01"),
    ],
)
def test_edges_always_rise(month, where):
    edges_s = [edge.timestamp() for edge in timeline(where=where, bins=60, index=month[0]).edges]
    assert len(edges_s) > 1
    assert all(np.diff(edges_s) > 0)


def test_crops_alone_have_no_timeline(month):
    assert timeline(where=Filter("crops"), bins=60, index=month[0]).lanes == ()


def test_a_video_is_named_by_the_end_of_its_path(month):
    index = month[0]
    assert video_named("ba.mp4", index=index) == "/disk/till/ba.mp4"
    assert video_named("till/a.mp4", index=index) == "/disk/till/a.mp4"
    with pytest.raises(SurvidxError, match=r"2 videos have this name; add its folder, as in gate/a\.mp4"):
        video_named("a.mp4", index=index)


def test_there_is_no_edition_before_the_first_index(index):
    assert (overview(index=index).edition, index.exists()) == (None, False)


def test_the_edition_changes_with_the_index_and_not_with_a_lesson(own_samples):
    before, (one, same, other, *_) = overview(index=own_samples), ids(own_samples)
    assert before.last_footage == datetime(2026, 3, 2, 14, 32, 40, tzinfo=BERLIN)
    survidx.teach([[one, same], [other]], index=own_samples)
    assert taught_about([one], index=own_samples) == ([same], [other])
    assert overview(index=own_samples) == before
    survidx.forget([other], index=own_samples)
    after = overview(index=own_samples)
    assert (after.edition != before.edition, after.clips) == (True, before.clips - 1)
