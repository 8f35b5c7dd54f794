import pickle
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from survidx.errors import UsageError
from survidx.media.clock import to_utc
from survidx.media.moments import parse_duration, parse_moment
from survidx.media.zones import find_zone
from survidx.records import Stamp

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2026, 3, 29, 12, 0, tzinfo=BERLIN)  # a Sunday, hours after the clocks went forward
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)
zones = st.sampled_from(["Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "Europe/Dublin"]).map(ZoneInfo)


def local(face):
    return Stamp("gate", datetime.fromisoformat(face).replace(tzinfo=UTC).timestamp(), False, "name")


def utc_s(text):
    return datetime.fromisoformat(text + "Z").timestamp()


def test_a_utc_clock_ignores_the_zone():
    assert to_utc(Stamp("gate", 1e9, True, "name"), BERLIN, hint_utc_s=None) == (1e9, "")


def test_the_repeated_hour_follows_a_near_hint_and_otherwise_warns():
    stamp, first_s = local("2025-10-26 02:30"), utc_s("2025-10-26 00:30")
    assert to_utc(stamp, BERLIN, hint_utc_s=first_s + 5) == (first_s, "")
    assert to_utc(stamp, BERLIN, hint_utc_s=first_s + 3595) == (first_s + 3600, "")
    for hint_s in None, first_s + 86_400:
        start_s, warning = to_utc(stamp, BERLIN, hint_utc_s=hint_s)
        assert (start_s, "twice" in warning) == (first_s, True)


def test_the_missing_hour_is_a_clock_not_yet_changed():
    start_s, warning = to_utc(local("2026-03-29 02:30"), BERLIN, hint_utc_s=None)
    assert (start_s, "skipped" in warning) == (utc_s("2026-03-29 01:30"), True)


@seeded
@given(zones, st.sampled_from(["2025-10-26", "2025-11-02", "2025-04-05", "2025-03-30"]), st.integers(0, 24 * 6))
def test_any_moment_comes_back_from_its_clock_face(zone, day, step):
    true_s = utc_s(day + " 00:00") + step * 600
    stamp = local(f"{datetime.fromtimestamp(true_s, zone):%Y-%m-%d %H:%M}")
    assert to_utc(stamp, zone, hint_utc_s=true_s + 3) == (true_s, "")


@pytest.mark.parametrize(
    ("name", "hours"),
    [("Europe/Berlin", 1), ("america/new york", -5), ("utc", 0), ("+02:00", 2), ("UTC-3", -3), ("-0930", -9.5)],
)
def test_zones_are_found_by_name_or_offset(name, hours):
    assert find_zone(name).utcoffset(datetime(2026, 1, 1)) == timedelta(hours=hours)


@pytest.mark.parametrize(
    ("name", "words"),
    [("Europe/Berln", "Europe/Berlin?"), ("tokyo", "Asia/Tokyo?"), ("../..", "like"), ("", "like"), ("+99", "like")],
)
def test_an_unknown_zone_gets_the_nearest_right_one(name, words):
    with pytest.raises(UsageError) as caught:
        find_zone(name)
    assert words in str(caught.value)


@pytest.mark.parametrize("setting", ["Europe/Berlin", "CET-1CEST,M3.5.0,M10.5.0/3"])
def test_the_machines_zone_has_its_daylight_saving(monkeypatch, request, setting):
    request.addfinalizer(lambda: (monkeypatch.undo(), time.tzset()))
    monkeypatch.setenv("TZ", setting)
    time.tzset()
    zone = pickle.loads(pickle.dumps(find_zone(None)))
    for day in "2025-10-26", "2026-03-29":
        for hour in range(5):
            stamp, at_s = local(f"{day} 0{hour}:30"), utc_s(f"{day} 0{hour}:30")
            assert to_utc(stamp, zone, hint_utc_s=None)[0] == to_utc(stamp, BERLIN, hint_utc_s=None)[0]
            assert datetime.fromtimestamp(at_s, zone).isoformat() == datetime.fromtimestamp(at_s, BERLIN).isoformat()


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("2026-03-01", "2026-03-01T00:00+01:00", "2026-03-02T00:00+01:00"),
        ("2026-02", "2026-02-01T00:00+01:00", "2026-03-01T00:00+01:00"),
        ("2026-03-01 14:30", "2026-03-01T14:30+01:00", None),
        ("2026-03-01T14:30:05.5Z", "2026-03-01T15:30:05.5+01:00", None),
        ("2026/3/1 2pm", "2026-03-01T14:00+01:00", None),
        ("2025-10-26 02:30", "2025-10-26T02:30+02:00", "2025-10-26T02:30+01:00"),
        (" Yesterday ", "2026-03-28T00:00+01:00", "2026-03-29T00:00+01:00"),
        ("today", "2026-03-29T00:00+01:00", "2026-03-30T00:00+02:00"),
        ("yesterday at 12:15 am", "2026-03-28T00:15+01:00", None),
        ("friday 18:00", "2026-03-27T18:00+01:00", None),
        ("last sunday 9:00", "2026-03-22T09:00+01:00", None),
        ("14:10", "2026-03-28T14:10+01:00", None),
        ("12h", "2026-03-28T23:00+01:00", None),
        ("90 minutes ago", "2026-03-29T10:30+02:00", None),
        ("now", "2026-03-29T12:00+02:00", None),
        ("13/03/2026 8:00", "2026-03-13T08:00+01:00", None),
        ("1 March 2026, 8:00", "2026-03-01T08:00+01:00", None),
        ("dec 24th 8:00", "2025-12-24T08:00+01:00", None),
    ],
)
def test_moments_are_read_as_people_type_them(text, start, end):
    for is_end, expected in (False, start), (True, end or start):
        assert parse_moment(text, BERLIN, NOW, end=is_end).isoformat() == datetime.fromisoformat(expected).isoformat()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("03/04/2026", "ambiguous.*2026-04-03 or 2026-03-04"),
        ("13/04/26", "ambiguous"),
        ("2026-02-30", "not a real"),
        ("2026-03-01 25:00", "not a real"),
        ("999999999 weeks", "not a real"),
        ("soon", "not a date"),
        ("3", "not a date"),
        ("", "not a date"),
    ],
)
def test_a_doubtful_moment_is_refused_with_the_reason(text, words):
    with pytest.raises(UsageError, match=words):
        parse_moment(text, BERLIN, NOW)


@pytest.mark.parametrize(
    ("text", "seconds"), [("26h", 93_600), ("-1h30m", -5400), ("3 days", 259_200), ("+1.5 Min", 90), ("0", 0)]
)
def test_durations_are_read(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "5", "h", "1h30", "3 months", "1h-5m", "1,5h"])
def test_a_doubtful_duration_is_refused(text):
    with pytest.raises(UsageError, match="not a length of time"):
        parse_duration(text)


@seeded
@given(st.integers(0, 4_000_000_000), zones)
def test_a_printed_moment_is_read_back(at_s, zone):
    assert parse_moment(datetime.fromtimestamp(at_s, zone).isoformat(), BERLIN, NOW).timestamp() == at_s


@seeded
@given(st.lists(st.sampled_from([*"0129-/.:+ tzhd\0٣", "2026", "12", "pm", "may", "today", "0001-01-01"]), max_size=9))
def test_any_text_is_a_moment_or_a_usage_error(parts):
    try:
        assert parse_moment("".join(parts), BERLIN, NOW, end=True).tzinfo is BERLIN
    except UsageError as error:
        assert repr("".join(parts)) in str(error)


def test_modules_that_need_no_decoder_load_none():
    code = (
        "import sys; from survidx.media import clock, discover, images, moments, naming; sys.exit('av' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
