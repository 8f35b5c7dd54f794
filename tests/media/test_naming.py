from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from survidx.errors import SurvidxError
from survidx.media.naming import named_length_s, stamp
from survidx.media.patterns import compile_pattern
from survidx.records import Probe

PROBE = Probe(10.0, 96, 64)
COPIED_S = datetime(2026, 9, 1, tzinfo=UTC).timestamp()
WHEN = "2025-04-09 13:30:10"
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)
moments = st.datetimes(datetime(2009, 1, 1), datetime(2037, 1, 1)).map(lambda moment: moment.replace(microsecond=0))


def read(name, patterns=(), probe=PROBE, mtime_s=COPIED_S):
    return stamp(f"/mnt/disk/{name}", probe, mtime_s, patterns)


def face(found):
    return f"{datetime.fromtimestamp(found.clock_s, UTC):%Y-%m-%d %H:%M:%S}{'Z' * found.clock_is_utc}"


NAMES = [
    ("2025-04-09/13/gate/30.10.mp4", "gate", WHEN + "Z"),
    ("2025-04/09/13/gate/30.10.mp4", "gate", WHEN),
    ("Camera2/2025-04-09/13-30-10.mp4", "Camera2", WHEN),
    ("yard/07-20250409133010.mkv", "yard", WHEN),
    ("videos/group/aB3dE9/2025-04-09T13-30-10.mp4", "aB3dE9", WHEN),
    ("segments/gate/1744205410.m4s", "gate", WHEN + "Z"),
    ("gate.20250409_133010Z.bvr", "gate", WHEN + "Z"),
    ("gate.20250409_133010.mp4", "gate", WHEN),
    ("Gate/20250409PM/Gate20250409-153010-1744205410.mp4", "Gate", WHEN + "Z"),
    ("Gate 2/20250409PM/Gate 2-20250409-153010-1744205410000-1.mp4", "Gate 2", WHEN + "Z"),
    ("drive/Mp4Record/2025-04-09/RecM02_DST20250409_133010_133055_6D28808_1A468F9.mp4", "drive", WHEN),
    ("drive/Mp4Record/2025-04-09/RecM09_20250409_133010_133055_0_A00_5A0_6D28808_1A468F9.mp4", "drive", WHEN),
    ("ch01_20250409133010.mp4", "ch01", WHEN),
    ("A01_20250409133010_20250409140000.mp4", "A01", WHEN),
    ("NVR_ch3_main_20250409133010_20250409140000.dav", "ch3", WHEN),
    ("NVR_ch3_main_20250409133010_20250409140000.dav.mp4", "ch3", WHEN),
    ("2025-04-09/001/dav/13/13.30.10-13.45.00[R][0@0][0].dav", "001", WHEN),
    ("shed/record/20250409/13/30.mp4", "shed", "2025-04-09 13:30:00"),
    ("hall/videos/1744205410-1744205423.mp4", "hall", WHEN + "Z"),
    ("Side Gate - 4-9-2025, 1.30.10pm.mp4", "Side Gate", WHEN),
    ("Side Gate - 4-9-2025, 12.05.00am.mp4", "Side Gate", "2025-04-09 00:05:00"),
    ("dock/20250409/13/20250409_133010_A4D4_ACCC8E123456/20250409_13/20250409_133010_A4D4.mkv", "dock", WHEN),
    ("barn/20250409/record000/A250409_133010_133024.265", "barn", WHEN),
    ("xiaomi_camera_videos/607ea4123456/00_20250409133010_20250409134200.mp4", "607ea4123456", WHEN),
    ("607ea4123456/2025040915/30M10S_1744205410.mp4", "607ea4123456", WHEN + "Z"),
    ("gate/2025-04-09-13-30-10.mp4", "gate", WHEN),
    ("cams/2/2025-04-09_13h30m10s.mkv", "2", WHEN),
    ("gate/2025-04-09T15:30:10+02:00.mp4", "gate", WHEN + "Z"),
    ("gate/20250409T083010-0500.mp4", "gate", WHEN + "Z"),
    ("gate/20250409-133010-0500.mp4", "gate", WHEN),
    ("gate/2025-04-09 at 1.30.10 PM.mov", "gate", WHEN),
    ("gate/VID_20250409_133010.mp4", "gate", WHEN),
    ("gate/20250409_133010_motion_0042.mp4", "gate", WHEN),
    ("gate/20250409133010-20250409134000.mp4", "gate", WHEN),
    ("gate/2025040913.mp4", "gate", "2025-04-09 13:00:00"),
    ("gate/2025-04-09_1330.mp4", "gate", "2025-04-09 13:30:00"),
    ("2025-04-09 13.30.10 yard.mp4", "yard", WHEN),
    ("20250409_133010_ch02.mp4", "ch02", WHEN),
    ("Main Entrance_2025.04.09_13.30.10.avi", "Main Entrance", WHEN),
    ("cam120250409-133010.mp4", "cam1", WHEN),
    ("玄関_20250409133010.mp4", "玄関", WHEN),
    ("2025/04/09/gate_133010.mp4", "gate", WHEN),
    ("2025-04-09/gate/13.30.10.mp4", "gate", WHEN),
    ("gate_09-Apr-2025_13-30-10.mp4", "gate", WHEN),
    ("gate April 9, 2025 1.30.10pm.mp4", "gate", WHEN),
    ("gate_24.04.2025_13.30.10.mp4", "gate", "2025-04-24 13:30:10"),
    ("gate_04-24-2025_13-30-10.mp4", "gate", "2025-04-24 13:30:10"),
    ("gate/24.04.2025/13-30-10.mp4", "gate", "2025-04-24 13:30:10"),
    ("2025-04-09/02/13-30-10.mp4", "02", WHEN),
    ("2025/04/09/02/20250409133010.mp4", "02", WHEN),
    ("gate/2025-04-09/13/13-30-10.mp4", "gate", WHEN),
    ("gate/2025-04-09/13/1.30.10 PM.mp4", "gate", WHEN),
    ("2025-04-09/02/13/13-30-10.mp4", "02", WHEN),
    ("2025-04-09/13/02/13-30-10.mp4", "02", WHEN),
    ("2025-04-09/13/13/13-30-10.mp4", "13", WHEN),
    ("2025-04-09/gate/13/13-30-10.mp4", "gate", WHEN),
    ("2025-04-09/gate/13/30.10.mp4", "gate", WHEN),
    ("gate/2025/4/9/13-30-10.mp4", "gate", WHEN),
    ("gate/2025Y04M09D13H/30M10S60.mp4", "gate", WHEN),
    *((f"gate/{when}/20250409_133010.mp4", "gate", WHEN) for when in ("2025/04", "April 2025", "250409", "Wednesday")),
    *((f"gate/20250409_133010{tag}.mp4", "gate", WHEN) for tag in ("_person", "_Wed", " CEST", "_MD")),
    ("CAM1_07-20250409133010.mkv", "CAM1", WHEN),
    ("CAM01_1-07-20250409133010.mkv", "CAM01_1", WHEN),
    ("Tu\u0308r/20250409_133010.mp4", "T\u00fcr", WHEN),
    ("mon1/20250409_133010.mjpeg", "mon1", WHEN),
    ("gate/2025-04-09T15:30:10.123456+02:00.mp4", "gate", WHEN + "Z"),
    ("gate/2025-04-09T08:30:10.123-05:00.mp4", "gate", WHEN + "Z"),
]


@pytest.mark.parametrize(("name", "camera", "clock"), NAMES)
def test_a_name_gives_camera_and_clock(name, camera, clock):
    found = read(name)
    assert (found.camera, face(found), found.source, found.repeats == "a sub stream") == (camera, clock, "name", False)


@pytest.mark.parametrize(
    ("name", "camera"),
    [
        ("street/vtest.avi", "vtest"),
        ("porch/DCIM/100MEDIA/VID_0001.mp4", "porch"),
        ("porch/cam.mp4", "porch"),
        ("porch/0007.mp4", "porch"),
        ("porch/hiv00012.mp4", "porch"),
        ("porch/part2.mp4", "porch"),
        ("porch/evening.mp4", "porch"),
        ("porch/Monday night 2.mp4", "porch"),
        ("porch/index7.ts", "porch"),
        ("porch/x7.m4s", "porch"),
        ("usb/gate7.m4s", "gate"),
        ("usb/gate.mjpeg", "gate"),
        ("usb/cam1.mp4", "cam1"),
        ("usb/cam001.mp4", "cam001"),
        ("usb/gate_0002.mp4", "gate"),
        ("usb/gate (2).mp4", "gate"),
        ("usb/gate.east.mp4", "gate.east"),
        ("usb/car-park.mp4", "car-park"),
        ("gate/20251345_256161.mp4", "gate"),
    ],
)
def test_an_undated_file_ends_at_its_file_date(name, camera):
    found = read(name)
    assert (found.camera, found.clock_s, found.clock_is_utc, found.source) == (camera, COPIED_S - 10, True, "file-date")


def test_the_container_comes_after_the_name_and_before_the_file_date():
    probe = Probe(10.0, 96, 64, clock_s=1234567890.0, clock_is_utc=False)
    found = read("gate/cam.dav", probe=probe)
    assert (found.clock_s, found.clock_is_utc, found.source) == (1234567890, False, "container")
    assert face(read("gate/20250409133010.dav", probe=probe)) == WHEN


@pytest.mark.parametrize("form", ["ch0{}_20250409133010", "{}_20250409133010", "shop_20250409_133010_cam{}", "cam{}"])
def test_cameras_in_one_folder_stay_apart(form):
    assert len({read(form.format(number) + ".mp4").camera for number in range(1, 5)}) == 4


@pytest.mark.parametrize(
    ("form", "main", "sub"),
    [
        ("Rec{}02_20250409_133010_133055_6D28808_1A468F9.mp4", "M", "S"),
        ("NVR_ch3_{}_20250409130000_20250409140000.dav", "main", "sub"),
        ("NVR_ch3_{}_20250409130000_20250409140000.dav", "main", "extra1"),
        ("2025-04-09/001/dav/13/13.30.10-13.45.00[R][0@0][{}].dav", "0", "1"),
        ("gate_{}_20250409_133010.mp4", "main", "sub"),
        ("gate/20250409_133010{}.mp4", "", "_sub"),
        ("gate/{}/20250409_133010.mp4", "mainstream", "substream"),
        ("2025-04-09/13/gate{}/30.10.mp4", "", "_sub"),
    ],
)
def test_a_sub_stream_is_marked_and_shares_its_camera(form, main, sub):
    main, sub = read(form.format(main)), read(form.format(sub))
    assert (main.repeats, sub.repeats, sub.camera) == (None, "a sub stream", main.camera)


@pytest.mark.parametrize("name", ["gate_04-09-2025_13-30-10.mp4", "gate_040925_133010.mp4"])
def test_an_ambiguous_date_is_settled_by_the_file_date_or_shown_as_a_guess(name):
    assert (read(name).camera, read(name).source) == ("gate", "file-date")
    for month, day in (4, 9), (9, 4):
        found = read(name, mtime_s=datetime(2025, month, day, 12, tzinfo=UTC).timestamp())
        assert (face(found), found.source) == (f"2025-0{month}-0{day} 13:30:10", "name")


@pytest.mark.parametrize("name", ["gate/2025-04-09/0001.mp4", "gate_20250409_0002.mp4"])
def test_a_counter_is_no_time_of_day(name):
    assert (read(name).camera, read(name).source) == ("gate", "file-date")


def test_a_name_with_only_a_day_keeps_the_guess_within_it():
    name, written_s = "events/6/2025-04-09/812/812-video.mp4", 1744205420
    assert (read(name).camera, face(read(name, mtime_s=written_s))) == ("6", WHEN + "Z")
    assert (face(read(name))[:10], read(name).source) == ("2025-04-09", "file-date")


def test_axis_takes_utc_from_the_file_beside_it(tmp_path):
    (tmp_path / "20250409_153010_A4D4.xml").write_text("<B><StartTime>2025-04-09T13:30:10.250000Z</StartTime></B>")
    found = stamp(str(tmp_path / "20250409_153010_A4D4.mkv"), PROBE, COPIED_S)
    assert (found.clock_s, found.clock_is_utc) == (1744205410.25, True)


@pytest.mark.parametrize(
    ("pattern", "name", "camera", "clock"),
    [
        ("{camera}/{YYYY}-{DD}-{MM}_{hh}{mm}{ss}", "gate/2025-09-04_133010.mp4", "gate", WHEN),
        ("{MM}.{DD}.{YY} {hh}.{mm}.{ss} {ampm} ({camera}).mp4", "4.9.25 1.30.10 PM (a+b).mp4", "a+b", WHEN),
        ("*-{DD}{Mon}{YYYY}-{hh}{mm}{ss}{utc}", "gate/x7-09APR2025-133010.avi", "gate", WHEN + "Z"),
        ("{camera}/*/*", "shop/ch01/ch01_20250409133010.mp4", "shop", WHEN),
        ("{camera}\\t{epoch}", "gate/t1744205410500.mp4", "gate", WHEN + "Z"),
        ("never_{epoch}", "ch01_20250409133010.mp4", "ch01", WHEN),
    ],
)
def test_a_users_pattern_comes_first(pattern, name, camera, clock):
    compile_pattern(pattern)
    found = read(name, [pattern])
    assert (found.camera, face(found)) == (camera, clock)


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("{year}", "not a field"),
        ("{camera", "brace"),
        ("*.mp4", "neither"),
        ("{YYYY}{mm}{DD}{hh}", "month"),
        ("{camera}*a*b*c*", "more than"),
    ],
)
def test_a_bad_pattern_is_explained(pattern, words):
    with pytest.raises(SurvidxError, match=words):
        compile_pattern(pattern)


@pytest.mark.parametrize(
    ("name", "length_s"),
    [
        ("A250409_235955_000009.264", 14),
        ("ch1_20250409130000_20250409140000.h264", 3600),
        ("13.30.10-13.45.00[R].264", 890),
        ("gate_20250409_133010_20250409_133020.264", 10),
        ("gate_20250409_133010.264", None),
        ("230409_133010.264", None),
    ],
)
def test_a_start_and_an_end_give_a_length(name, length_s):
    assert named_length_s(name) == length_s


@seeded
@given(
    moments,
    st.sampled_from(["", "gate_", "cam 2 ", "ch01-", "192.168.1.64_01_"]),
    st.sampled_from(["%Y%m%d", "%Y-%m-%d", "%Y_%m_%d", "%Y.%m.%d", "%d-%b-%Y"]),
    st.sampled_from("_- T"),
    st.sampled_from(["%H%M%S", "%H-%M-%S", "%H.%M.%S", "%H:%M:%S", "%Hh%Mm%Ss", "%I.%M.%S %p"]),
)
def test_any_moment_is_read_back_from_any_usual_spelling(moment, prefix, day, gap, time):
    found = read(prefix + moment.strftime(day + gap + time) + ".mp4")
    assert (face(found), found.camera) == (str(moment), prefix[:-1] or "disk")


name_parts = st.sampled_from(
    [*"0123456789-_. /TZ+", "2025", "04", "20250409", "133010", "ch", "pm", "sub", "\udce9", "²"]
)


@seeded
@given(st.lists(name_parts, max_size=30).map("".join) | st.text(max_size=40))
def test_any_name_gets_a_camera_and_a_plausible_time(name):
    found = read(name.replace("\0", "") + ".mp4")
    assert found.camera
    assert -86_400 < found.clock_s < 1e10
    assert 0 <= (named_length_s(name) or 0) < 86_400


pattern_parts = st.sampled_from(
    [*"{}*/\\.([_", "{camera}", "{YYYY}{MM}{DD}", "{hh}", "{mm}", "{ampm}", "{epoch}", "{Mon}"]
)


@seeded
@given(st.lists(pattern_parts, max_size=6).map("".join))
def test_any_pattern_is_refused_or_usable(pattern):
    try:
        compile_pattern(pattern)
    except SurvidxError as error:
        assert repr(pattern) in str(error)
    else:
        assert all(read(name, [pattern]).camera for name in ("gate/2025040913.mp4", "a_1744205410.mp4"))
