import json
import os
import socket
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

import av
import pytest
from media import films
from media.films import film, film_bytes, save, steady

from survidx.errors import UnreadableFileError
from survidx.media.probe import probe


@pytest.mark.parametrize("rate", [2, 25, 60])
@pytest.mark.parametrize("muxer", ["mp4", "mpegts", "h264"])
def test_duration_runs_to_the_end_of_the_last_frame(tmp_path, rate, muxer):
    found = probe(film(tmp_path / "cam", steady(2 * rate, rate), rate=rate, muxer=muxer))
    assert found.duration_s == pytest.approx(2, abs=0.002)
    assert found.rate_is_guessed == (muxer == "h264")
    assert json.loads(json.dumps(asdict(found)))["width"] == 96


def test_one_frame_is_a_video(tmp_path):
    assert films.seen(film(tmp_path / "cam.mp4", [0.0])) == ([(0, 0)], [])


def test_a_raw_stream_with_the_default_rate_takes_its_length_from_its_name(tmp_path):
    data = film_bytes(steady(40, 25), rate=25, muxer="h264")
    assert probe(save(tmp_path / "cam.264", data)).duration_s == pytest.approx(1.6)
    path = save(tmp_path / "ch1_20250409133010_20250409133020.264", data)
    assert films.seen(path) == (films.truth(steady(40)), [])


def test_the_containers_own_time_is_read(tmp_path):
    made = datetime(2025, 4, 9, 13, 30, 10, tzinfo=UTC)
    found = probe(film(tmp_path / "a.mp4", steady(4), metadata={"creation_time": made.isoformat()}))
    assert (found.clock_s, found.clock_is_utc) == (made.timestamp(), True)
    found = probe(save(tmp_path / "a.dav", films.dahua(steady(4))))
    assert (found.clock_s, found.clock_is_utc) == (made.timestamp(), False)
    assert probe(film(tmp_path / "b.mp4", steady(4), metadata={"creation_time": "1970-01-02"})).clock_s is None


def test_the_opening_hash_survives_growth_and_tells_files_apart(tmp_path):
    short, grown = (probe(film(tmp_path / f"{count}.mp4", steady(count))).opening for count in (4, 20))
    assert short == grown != probe(film(tmp_path / "other.mp4", steady(4), first=9)).opening


def test_sound_that_outlasts_the_picture_is_no_damage(tmp_path):
    found = probe(film(tmp_path / "cam.mkv", steady(8), audio="pcm_s16le", audio_s=9))
    assert (found.duration_s, found.damage) == (2, "")


def test_the_larger_of_two_streams_is_read(tmp_path):
    small, large = film(tmp_path / "a.mkv", steady(4)), film(tmp_path / "b.mkv", steady(4), size=(192, 96))
    with av.open(small) as a, av.open(large) as b, av.open(str(tmp_path / "both.mkv"), "w") as out:
        for source, stream in [(source, out.add_stream_from_template(source.streams[0])) for source in (a, b)]:
            for packet in list(source.demux())[:-1]:
                packet.stream = stream
                out.mux(packet)
    assert probe(str(tmp_path / "both.mkv")).width == 192


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.mp4", b"", "is empty"),
        ("a.mp4", bytes(5000), "only zeros"),
        ("a.mp4", b"Dear reader,\n" * 200, "not a video"),
        ("a.mp4", b"\0\0\0\x10ftypisom\0\0\0\0\0\0\0\0mdat" + bytes(500), "never finalised"),
        ("a.bvr", b"BLUE" + bytes(500), "Blue Iris"),
        ("a.mkv", b"\x1a\x45\xdf\xa3" + bytes(500), "damaged header"),
        ("a.dav", b"DHAV\xfd" + bytes(500), "export"),
    ],
)
def test_what_cannot_be_read_is_named_with_cause_and_remedy(tmp_path, name, data, words):
    with pytest.raises(UnreadableFileError, match=words) as caught:
        probe(save(tmp_path / name, data))
    assert caught.value.path == str(tmp_path / name)


def test_missing_files_and_pipes_are_refused(tmp_path):
    with pytest.raises(UnreadableFileError, match="does not exist"):
        probe(str(tmp_path / "gone.mp4"))
    os.mkfifo(tmp_path / "pipe.mp4")
    with pytest.raises(UnreadableFileError, match="not an ordinary file"):
        probe(str(tmp_path / "pipe.mp4"))


@pytest.mark.parametrize("guard", ["both guards", "the decoder's whitelist alone"])
def test_a_playlist_or_url_opens_nothing_else(tmp_path, monkeypatch, guard):
    if guard != "both guards":
        monkeypatch.setattr("survidx.media.formats.refusal", lambda path, head: None)
    real = Path(film(tmp_path / "real.ts", steady(4)))
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/real.ts"
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
        paths = [
            save(tmp_path / "list.mp4", f"ffconcat version 1.0\nfile {real.name}\n".encode()),
            save(tmp_path / "near.m3u8", hls.format(real.name).encode()),
            save(tmp_path / "far.m3u8", hls.format(url).encode()),
            url,
        ]
        for path in paths:
            with pytest.raises(UnreadableFileError):
                probe(path)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
