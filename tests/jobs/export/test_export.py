import csv
import hashlib
import json
import os
import re
import shutil
import subprocess
import zipfile
from html.parser import HTMLParser

import av
import pytest
from support import contents, ids, record_walk, run, run_json
from synthetic import Scene, across, camera, person, write_crowd

import survidx
from survidx.jobs.export import exhibits

RED, GREEN = person(1, top="red", bottom="blue"), person(2, top="green", bottom="white")
HOSTILE = "=1+1;@x/../../<script>alert('ü')</script>"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def table_of(out):
    with (out / "clips.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def packets_of(path):
    with av.open(str(path)) as video:
        return [bytes(packet) for packet in video.demux(video=0) if packet.size]


def verify(out):
    if not shutil.which("sha256sum"):
        pytest.skip("sha256sum is not installed")
    subprocess.run(["sha256sum", "--strict", "-c", "SHA256SUMS", "SOURCES.sha256"], cwd=out, check=True)


@pytest.fixture(scope="module")
def porch(tmp_path_factory):
    """An index of red, green and red again, an hour apart."""
    folder = tmp_path_factory.mktemp("export")
    (folder / "porch").mkdir()
    for hour, who in enumerate([RED, GREEN, RED], 10):
        Scene([across(who, 4, 7)], seed=hour).write(folder / f"porch/2026-01-05-{hour}-00-00.mp4", 12, fps=6)
    survidx.ingest(folder / "porch", timezone="Europe/Berlin", index=folder / "index", workers=1)
    return folder / "index"


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """An index of ready-made crops, which are quick to export."""
    folder = tmp_path_factory.mktemp("crowd")
    write_crowd(folder / "crops", [person(n) for n in range(8)], [camera(0), camera(1)], crops=2)
    survidx.ingest(folder / "crops", crops=True, index=folder / "index", workers=1)
    return folder / "index"


def test_an_export_is_complete_private_and_verifiable(porch, tmp_path):
    first, _, last = survidx.clips(index=porch)
    out = tmp_path / "out"
    done = survidx.export([last.id, first.id[:6], first.id], out, index=porch)
    assert [exhibit.clip for exhibit in done.exhibits] == [first, last]
    for exhibit in done.exhibits:
        with av.open(str(out / exhibit.excerpt)) as video:
            assert video.duration / 1e6 == pytest.approx(exhibit.clip.duration_s + 6, abs=0.4)
        copied, source = packets_of(out / exhibit.originals[0]), packets_of(exhibit.clip.video)
        assert len(copied) >= 6 * 8 and b"".join(copied) in b"".join(source)
        assert (exhibit.excerpt_lead_s, exhibit.missing, exhibit.crops) == (3, (), ())

    assert [(row["time"], row["zone"]) for row in table_of(out)] == [
        (f"2026-01-05 {hour}:00:04", "UTC+01:00") for hour in (10, 12)
    ]
    page = Page(out / "report.html")
    assert "a lead, not an identification" in page.text and "guess" not in page.text.lower()
    assert page.text.index("10:00:04") < page.text.index("12:00:04")
    assert all(address.startswith("data:") or (out / address).is_file() for address in page.addresses)

    assert {path.stat().st_mode & 0o077 for path in (out, *out.rglob("*"))} == {0}
    assert os.listdir(tmp_path) == ["out"]
    manifest = json.loads((out / "manifest.json").read_text())
    assert [source["path"] for source in manifest["sources"]] == [first.video, last.video]
    for file in manifest["sources"] + manifest["files"]:
        assert hashlib.sha256((out / file["path"]).read_bytes()).hexdigest() == file["sha256"]
    listed = {line[66:] for line in (out / "SHA256SUMS").read_text().splitlines()}
    assert listed == {str(path) for path in contents(out)} - {"SHA256SUMS"}
    verify(out)


def test_a_long_clip_is_copied_whole_in_pieces(porch, tmp_path, monkeypatch):
    monkeypatch.setattr(exhibits, "LONGEST_COPY_S", 4)
    (exhibit,) = survidx.export(ids(porch)[0], tmp_path / "out", index=porch).exhibits
    copied = {packet for name in exhibit.originals for packet in packets_of(tmp_path / "out" / name)}
    assert len(exhibit.originals) == 3 and copied >= set(packets_of(exhibit.clip.video)[6 * 2 : 6 * 9])


def test_hostile_names_stay_text_and_guessed_times_are_marked(tmp_path, index):
    video = record_walk(tmp_path / "in" / os.fsdecode(b'<img src=x>\\"\n\xff.mp4'), fps=6)
    survidx.ingest(video, camera=HOSTILE, index=index, workers=1)
    out = tmp_path / "out"
    survidx.export(ids(index), out, index=index)
    assert sorted(os.listdir(tmp_path)) == ["in", "index", "out"]
    assert all(re.fullmatch(r"\w[\w.-]*", path.name, re.ASCII) for path in out.rglob("*"))
    page, (row,) = Page(out / "report.html"), table_of(out)
    assert HOSTILE in page.text and "script" not in page.tags and "x" not in page.addresses
    assert "Guessed time" in page.text and row["time_is_guessed"] == "yes"
    assert row["camera"] == "'=1+1;'@x" + HOSTILE[7:]
    assert (out / "clips.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    verify(out)


@pytest.mark.parametrize("fate", ["overwritten", "cut short"])
def test_lost_footage_is_named_and_stored_crops_stand_in(tmp_path, index, fate):
    video = record_walk(tmp_path / "porch/2026-01-05-10-00-00.ts", fps=6)
    survidx.ingest(video, index=index, workers=1)
    if fate == "overwritten":
        record_walk(video, seed=1, fps=6)
    else:
        video.write_bytes(video.read_bytes()[: video.stat().st_size * 2 // 3])
    done = run("export", "--camera", "porch", "--out", tmp_path / "out", "--index", index, "--json", status=3)
    (exhibit,) = json.loads(done.stdout)["exhibits"]
    assert str(video) in done.stderr and fate in done.stderr and fate in Page(tmp_path / "out/report.html").text
    assert bool(exhibit["excerpt"]) == bool(exhibit["originals"]) == bool(exhibit["sources"]) == (fate == "cut short")
    stored = survidx.crops(ids(index)[0], index=index)
    assert [(tmp_path / "out" / name).read_bytes() for name in exhibit["crops"]] == stored


def test_a_query_exports_its_likely_matches_with_their_scores(crowd, tmp_path):
    answers = {clip_id: survidx.query(clips=[clip_id], top=99, index=crowd) for clip_id in ids(crowd)}
    start, answer = next(item for item in answers.items() if item[1].matches[0].likely)
    likely = {match.id: f"{match.score:.2f}" for match in answer.matches if match.likely}
    run("export", "--clip", start, "--matches", "--out", tmp_path / "likely", "--index", crowd)
    assert {row["clip"]: row["score"] for row in table_of(tmp_path / "likely")} == {start: "", **likely}
    assert len(likely) < len(answer.matches)
    text = Page(tmp_path / "likely/report.html").text
    assert "The search began here" in text and all(f"Likely · {score}" in text for score in likely.values())


def test_top_takes_the_first_matches_of_a_picture(crowd, tmp_path):
    photo = min((crowd.parent / "crops").rglob("*.*"))
    done = run_json("export", photo, "--top", 4, "--out", tmp_path / "top.zip", "--index", crowd)
    wanted = {match.id for match in survidx.query(photo, top=4, index=crowd).matches}
    assert {exhibit["clip"]["id"] for exhibit in done["exhibits"]} == wanted
    assert (tmp_path / "top.zip").stat().st_mode & 0o077 == 0
    with zipfile.ZipFile(tmp_path / "top.zip") as archive:
        assert photo.name in archive.read("report.html").decode()
        for line in archive.read("SHA256SUMS").decode().splitlines():
            assert hashlib.sha256(archive.read(line[66:])).hexdigest() == line[:64]


def test_nothing_is_exported_where_no_match_is_likely(porch, tmp_path):
    with pytest.raises(survidx.SurvidxError, match="--top"):
        survidx.export_matches(wearing="purple top, yellow trousers", out=tmp_path / "out", index=porch)
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("name", ["out", "out.zip"])
def test_only_an_earlier_export_is_replaced_and_only_when_asked(crowd, tmp_path, name):
    one, other, *_ = ids(crowd)
    out = tmp_path / name
    survidx.export([one], out, index=crowd)
    before = contents(tmp_path)
    with pytest.raises(survidx.SurvidxError, match="--overwrite"):
        survidx.export([other], out, index=crowd)
    assert contents(tmp_path) == before
    survidx.export([other], out, overwrite=True, index=crowd)
    names = str(list(contents(out)) if out.is_dir() else zipfile.ZipFile(out).namelist())
    assert other in names and one not in names and os.listdir(tmp_path) == [name]


@pytest.mark.parametrize("own", ["out/statement.txt", "out/clips.csv", "mine/manifest.json", "mine.zip", "mine"])
def test_a_users_own_file_is_never_lost(crowd, tmp_path, own):
    survidx.export(ids(crowd)[:1], tmp_path / "out", index=crowd)
    (tmp_path / own).parent.mkdir(exist_ok=True)
    (tmp_path / own).write_text('{"files": []}')
    before = contents(tmp_path)
    with pytest.raises(survidx.SurvidxError, match="choose another name"):
        survidx.export(ids(crowd)[:1], tmp_path / own.split("/")[0], overwrite=True, index=crowd)
    assert contents(tmp_path) == before


def test_an_interrupted_export_leaves_all_as_it_was(crowd, tmp_path):
    def interrupt(progress):
        if progress.done == 2:
            raise KeyboardInterrupt

    survidx.export(ids(crowd)[:1], tmp_path / "out", index=crowd)
    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        survidx.export(ids(crowd), tmp_path / "out", overwrite=True, index=crowd, on_progress=interrupt)
    assert contents(tmp_path) == before and os.listdir(tmp_path) == ["out"]


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        ("porch/evidence", "indexed as recordings"),
        ("no/such", "no folder"),
        ("clip.mp4", "several files"),
        (".", "in use"),
    ],
)
def test_an_unfit_place_is_refused(porch, monkeypatch, out, cause):
    monkeypatch.chdir(porch.parent)
    with pytest.raises(survidx.SurvidxError, match=cause):
        survidx.export(ids(porch), out, index=porch)


@pytest.mark.parametrize("words", [[], ["--clip", "a", "--camera", "porch"]])
def test_the_command_wants_one_clear_choice(porch, tmp_path, words):
    assert "--clip" in run("export", *words, "--out", tmp_path / "out", "--index", porch, status=2).stderr


def test_the_report_does_not_pass_a_lesson_off_as_a_score(crowd, index, tmp_path):
    start, *_, other = ids(shutil.copytree(crowd, index))
    survidx.teach([[start, other]], index=index)
    made = survidx.export_matches(clips=[start], top=2, out=tmp_path / "out", index=index)
    assert [exhibit.clip.id for exhibit in made.exhibits if getattr(exhibit.clip, "taught", False)] == [other]
    assert Page(tmp_path / "out/report.html").text.count("Marked as the same person by the operator") == 1
