from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from survidx.pipeline.scan.placing import place
from survidx.records import Probe, Recording
from survidx.settings import Settings

ZONE = "Asia/Tokyo"
COPIED_S = datetime(2026, 9, 1, tzinfo=UTC).timestamp()


def at(hour, minute, second=0):
    return datetime(2025, 4, 9, hour, minute, second, tzinfo=ZoneInfo(ZONE)).timestamp()


def placed(name, written_s, patterns=()):
    path = f"/disk/gate/2025-04-09/{name}.mp4"
    recording = Recording("a", "v", path, 1, int(written_s * 1e9), Probe(60.0, 96, 64), "/disk", None, ZONE, False)
    return place([recording], Settings(patterns=patterns))["a"]


@pytest.mark.parametrize(
    ("name", "camera", "start_s"),
    [
        ("13/10-20", "gate", at(13, 10, 20)),
        ("13/10_20", "gate", at(13, 10, 20)),
        ("13/1020", "gate", at(13, 10, 20)),
        ("13/10-20", "13", at(10, 20)),
        ("13/1020", "13", at(10, 20)),
        ("13/13-20", "gate", at(13, 13, 20)),
    ],
)
def test_the_files_date_tells_an_hours_folder_from_a_channels(name, camera, start_s):
    file = placed(name, start_s + 62)
    assert (file.camera, file.start_utc_s, file.time_warning) == (camera, start_s, "")


def test_a_copied_file_with_two_readings_is_warned_of_until_a_pattern_settles_it():
    doubted = placed("13/10-20", COPIED_S)
    assert doubted.start_utc_s == at(10, 20)
    assert "10:20:00 or 13:10:20" in doubted.time_warning
    settled = placed("13/10-20", COPIED_S, ("{YYYY}-{MM}-{DD}/{hh}/{mm}-{ss}",))
    assert (settled.camera, settled.start_utc_s, settled.time_warning) == ("gate", at(13, 10, 20), "")


@pytest.mark.parametrize(("name", "start_s"), [("13/30-20", at(13, 30, 20)), ("13/10-20-30", at(10, 20, 30))])
def test_a_name_with_one_reading_needs_no_date(name, start_s):
    file = placed(name, COPIED_S)
    assert (file.start_utc_s, file.time_warning) == (start_s, "")
