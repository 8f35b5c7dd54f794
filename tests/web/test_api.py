import io
import json
import os
import re
import select
import zipfile
from contextlib import closing
from http.client import HTTPConnection

import av
import pytest
from media.photos import PHOTOS
from PIL import Image
from support import RED_JACKET, ROOT, SAMPLES, ids

import survidx
from survidx.render.text import to_json
from survidx.web import footage


def upload(server, content):
    return server.ask("/api/pictures", "POST", content)


def test_a_query_answers_as_the_python_api_does(server, samples):
    picture = upload(server, RED_JACKET.read_bytes()).json
    served = server.get("/api/query", picture=picture["id"], camera=["shop", "entrance"], since="2026-03-02 14:20")
    direct = survidx.query(RED_JACKET, where=survidx.Filter(["shop", "entrance"], "2026-03-02 14:20"), index=samples)
    assert direct.matches
    assert served["matches"] == json.loads(json.dumps(direct.matches, default=to_json))


def test_an_iphones_photo_is_uploaded_shown_and_searched(server):
    picture = upload(server, (PHOTOS / "turned.heic").read_bytes()).json
    shown = Image.open(io.BytesIO(server.ask(f"/api/pictures/{picture['id']}/image").content))
    assert (shown.format, shown.size) == ("JPEG", (96, 144))
    assert server.get("/api/query", picture=picture["id"])["matches"]


@pytest.mark.parametrize("number", ["-1", str(2**63), "9" * 400, "9" * 5000, "1e999", "nan"], ids=lambda n: n[:20])
def test_no_number_in_a_request_is_a_bug(server, samples, number):
    clip = ids(samples)[0]
    asked = [f"timeline?{name}=N" for name in ("bins", "since", "until")] + ["clips?skip=N", "clips?count=N"]
    asked += ["clips?since=Nd", "moment?at=N", f"query?clip={clip}&top=N", "query?box=N,N,N,N", f"clips/{clip}/crops/N"]
    for method, path in [*(("GET", path) for path in asked), ("DELETE", "lessons/N")]:
        assert server.ask(f"/api/{path.replace('N', number)}", method).status < 500, path


def test_a_picture_is_shown_upright_whatever_its_format(server):
    exif, saved = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    Image.new("RGB", (3000, 90), "red").save(saved, "TIFF", exif=exif)
    picture = upload(server, saved.getvalue()).json
    shown = Image.open(io.BytesIO(server.ask(f"/api/pictures/{picture['id']}/image").content))
    assert (picture["width"], picture["height"], shown.format, shown.size) == (90, 3000, "JPEG", (60, 2000))


def test_uploads_are_limited_whether_or_not_they_declare_their_size(server):
    assert server.ask("/api/pictures", "POST", headers={"Content-Length": str(51 << 20)}).status == 413
    assert server.ask("/api/lessons", "POST", iter([b" " * (1 << 20), b" "])).status == 413


@pytest.mark.parametrize(
    ("path", "body", "status", "told"),
    [
        ("/api/clips?count=many", None, 400, "whole number"),
        ("/api/clips?order=sideways", None, 400, "oldest or newest"),
        ("/api/clips?kind=dog", None, 400, "not a kind"),
        ("/api/clips?camera=shoe", None, 422, "did you mean shop"),
        ("/api/clips/zzzz/video", None, 422, "no clip"),
        ("/api/timeline?since=whenever", None, 400, "not a date"),
        ("/api/moment", None, 400, "give `at`"),
        ("/api/moment?at=1&video=holiday.mp4", None, 422, "no indexed video"),
        ("/api/query", None, 400, "nobody to look for"),
        ("/api/query?wearing=mauvish+top", None, 400, "mauvish"),
        ("/api/query?picture=gone", None, 404, "no longer held"),
        ("/api/query?wearing=red&box=1,2", None, 400, "left, top"),
        ("/api/pictures", b"not a picture", 422, "not an image"),
        ("/api/pictures", b"", 422, "is empty"),
        ("/api/lessons", b"{", 400, "not understood"),
        ("/api/lessons", {"groups": [[1, 2]]}, 400, "their ids"),
        ("/api/export", {"clips": []}, 422, "no clips"),
        ("/api/export", {"clips": ["zzzz"]}, 422, "forgotten"),
        ("/api/export", {"clips": [], "note": 1}, 400, "not understood"),
        ("/api/export", {"camera": "shop", "since": "2026-03-01", "until": "2026-03-02"}, 400, "4 hours"),
        ("/api/cameras", None, 400, "one time"),
        ("/api/cameras?at=9999-12-31+20:00", None, 400, "no recorder"),
        ("/api/video?camera=shop", None, 400, "`at`"),
        ("/api/video?camera=/etc&at=now", None, 422, "no such camera"),
        ("/api/video?camera=shop&at=2026-03-01", None, 422, "no footage"),
    ],
)
def test_a_bad_request_is_told_why(server, path, body, status, told):
    answer = server.ask(path, "GET" if body is None else "POST", body)
    assert answer.status == status
    assert told in answer.json["error"]


def test_no_route_takes_a_path(server, samples):
    video = survidx.clips(index=samples)[0].video
    for path in "/static/../app.py", "/static/%2e%2e%2fapp.py", f"/api/clips/{video.replace('/', '%2F')}/video":
        assert server.ask(path).status == 404


def test_crops_are_the_stored_ones(server, samples):
    clip_id = ids(samples)[0]
    count = server.get(f"/api/clips/{clip_id}")["crops"]
    *served, beyond = (server.ask(f"/api/clips/{clip_id}/crops/{number}") for number in range(count + 1))
    assert [crop.content for crop in served] == survidx.crops(clip_id, index=samples)
    assert beyond.status == 404


def test_video_is_h264_and_served_in_ranges(server, samples):
    path = f"/api/clips/{ids(samples)[0]}/video"
    whole = server.ask(path).content
    with av.open(io.BytesIO(whole)) as container:
        assert container.streams.video[0].codec.name == "h264"
    size = len(whole)
    for asked, first, last in ("5-9", 5, 9), ("100-", 100, size - 1), ("-7", size - 7, size - 1), ("0-0", 0, 0):
        part = server.ask(path, headers={"Range": f"bytes={asked}"})
        assert (part.status, part.headers["content-range"]) == (206, f"bytes {first}-{last}/{size}")
        assert part.content == whole[first : last + 1]
    assert server.ask(path, headers={"Range": f"bytes={size}-"}).status == 416
    assert not list(server.scratch.iterdir())


def test_a_forgotten_clip_is_no_longer_played(serve, own_samples):
    server, clip_id = serve(own_samples), ids(own_samples)[0]
    assert server.ask(f"/api/clips/{clip_id}/video").status == 200
    survidx.forget([clip_id], index=own_samples)
    assert server.ask(f"/api/clips/{clip_id}/video").status == 422


def test_an_export_is_one_archive(server, samples):
    answer = server.ask("/api/export", "POST", {"clips": ids(samples)[:1]})
    assert answer.headers["survidx-incomplete-clips"] == "0"
    assert any(name.endswith("report.html") for name in zipfile.ZipFile(io.BytesIO(answer.content)).namelist())


def test_stopping_in_the_middle_of_an_export_leaves_nothing_behind(serve, samples):
    server = serve(samples)
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("POST", "/api/export", json.dumps({"clips": ids(samples)}))
        while not any(files for _, _, files in os.walk(server.scratch)):
            assert not select.select([connection.sock], [], [], 0.05)[0]
        server.process.terminate()
        server.process.wait()
    assert not list(server.scratch.iterdir())


def test_a_moment_is_found_by_file_name_and_position(server):
    (clip,) = server.get("/api/moment", video="2026-03-02-14-11-00.mp4", at="0:05")["clips"]
    assert clip["video"] == str(SAMPLES / "entrance/2026-03-02-14-11-00.mp4")
    assert clip["offset_s"] == pytest.approx(3.2, abs=1)


def test_the_least_recently_used_is_dropped_but_never_the_newest(monkeypatch):
    monkeypatch.setattr(footage, "MAX_HELD_BYTES", 10)
    held = footage.empty_cache()
    held["a"] = held["b"] = bytes(4)
    held.get("a")
    held["c"] = bytes(4)
    assert set(held) == {"a", "c"}
    held["d"] = bytes(99)
    assert set(held) == {"d"}


def test_the_manual_lists_exactly_the_routes():
    routes = re.findall(r'Route\("(/api/[^"]+)"', (ROOT / "survidx/web/app.py").read_text())
    listed = re.findall(r"^\| `[A-Z]+ (/api/[^`]+)`", (ROOT / "docs/api.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(route.replace(":int", "") for route in routes)


def test_an_unexpected_error_leaves_a_file_that_the_terminal_names(serve, index):
    server = serve(index, PYTHONPATH=f"{ROOT / 'tests/injected'}:{ROOT}", FAULT_RAISE=str(index))
    index.mkdir()  # only now is there a folder to list
    assert server.ask("/api/overview").status == 500
    (report,) = server.scratch.iterdir()
    assert "RuntimeError: injected" in report.read_text()
    assert str(report) in (server.scratch.parent / "stderr.txt").read_text()
    report.unlink()
    index.rmdir()
    assert server.ask("/api/overview").status == 200
