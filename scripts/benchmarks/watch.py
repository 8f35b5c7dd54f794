"""The delay, writes and memory of `watch`: beside a large index, and over thousands of rounds."""

import json
import re
import shutil
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

import numpy as np
from synthetic import Scene, across, person

import survidx
from benchmarks.meter import size_bytes
from survidx.model.context.record import fit_context
from survidx.pipeline.build import Build
from survidx.pipeline.catalogue.coverage import placements
from survidx.pipeline.digest import digest
from survidx.pipeline.publish import sightings
from survidx.pipeline.scan.placing import place
from survidx.records import PROBE_REVISION, Probe, Recording, Source
from survidx.settings import Settings
from survidx.store.folder import IndexFolder
from survidx.store.index import BACKDROP, CLIP, COVERAGE, PIECE, Contents, Index, write_index

CLIPS_A_FILE, ROUNDS, IDLE_S = 5, 10, 20


class Watcher:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process

    def until(self, event: str) -> None:
        assert self._process.stdout
        next(line for line in self._process.stdout if json.loads(line)["event"] == event)

    def _number(self, file: str, name: str) -> int:
        return int(re.findall(rf"{name}:\s*(\d+)", Path(f"/proc/{self._process.pid}/{file}").read_text())[0])

    @property
    def memory_mb(self) -> float:
        return self._number("status", "VmRSS") / 1024

    @property
    def written_bytes(self) -> int:
        return self._number("io", "wchar")

    @property
    def cpu_s(self) -> float:
        return sum(map(int, Path(f"/proc/{self._process.pid}/stat").read_text().split()[13:15])) / 100


@contextmanager
def watching(index: Path, every_s: float) -> Iterator[Watcher]:
    words = [sys.executable, "-m", "survidx", "watch", "--every", str(every_s), "--json", "--index", str(index)]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        try:
            (watcher := Watcher(process)).until("ready")
            yield watcher
        finally:
            process.terminate()


def path_at(disk: Path, camera: str, utc_s: float) -> Path:
    moment = datetime.fromtimestamp(utc_s, UTC)
    (folder := disk / camera / f"{moment:%Y-%m-%d}").mkdir(parents=True, exist_ok=True)
    return folder / f"{moment:%Y-%m-%d-%H-%M-%S}.mp4"


def give_files(index: Path, disk: Path) -> float:
    """Give a generated index a source of empty files, which a scan takes as unchanged. Returns its last time."""
    folder = IndexFolder(index)
    old, source = Index(folder), Source(str(disk), timezone="UTC")
    clips, files = np.zeros(len(old), CLIP), []
    for name, column in old.clips.items():
        clips[name] = column[:]
    for number, (camera, utc_s) in enumerate(clips[["camera", "start_utc_s"]][::CLIPS_A_FILE].tolist()):
        (path := path_at(disk, old.about.cameras[camera], utc_s)).touch()
        probe = Probe(60, 1920, 1080, opening=digest(number), revision=PROBE_REVISION)
        files.append(
            Recording(digest(number), "", str(path), 0, path.stat().st_mtime_ns, probe, str(disk), None, "UTC", False)
        )
    rows, pieces = np.arange(len(clips)), np.zeros(len(clips), PIECE)
    clips["first_piece"] = clips["shown_piece"] = rows
    clips["recording"], clips["piece_count"] = rows // CLIPS_A_FILE, 1
    pieces["segment"], pieces["track"] = np.divmod(rows, 1000)
    placed = placements(place(files, Settings()), old.about.cameras)
    coverage = np.sort(placed, order=["camera", "from_utc_s"]).astype(COVERAGE)
    coverage["state"] = 0
    folder.write_sources([source], neural=False)
    contents = Contents(
        replace(old.about, made_with=Build(folder, Settings(), [source], None, 1, lambda _: None).made_with()),
        [f"{number:064}" for number in range(len(clips) // 1000 + 1)],
        files,
        np.full(len(files), -1, np.int32),
        clips,
        pieces,
        old.arrays["cannot_links"][:],
        coverage,
        np.zeros(0, BACKDROP),
        [],
        {name: array[:] for name, array in old.model_arrays.items()},
        fit_context(sightings(clips), lambda rows: np.zeros((len(rows), 1)), np.zeros((0, 2), int)).to_arrays(),
        placements=placed,
    )
    write_index(folder.index_file, contents)
    return float(clips["start_utc_s"][-1])


def rounds(scratch: Path, index: Path) -> Iterator[str]:
    """Each round takes in a rendered file of ten seconds, in which one person passes."""
    disk = scratch / "disk"
    last_utc_s = give_files(index, disk)
    walks = [Scene([across(person(n), 2, 8)], seed=n).write(scratch / f"{n}.mp4", 10) for n in range(ROUNDS)]
    started_s, delays_s, written, first_ms, warm_ms = time.perf_counter(), [], [], [], []
    with watching(index, 1) as watcher:
        ready_s, cpu_s = time.perf_counter() - started_s, watcher.cpu_s
        time.sleep(IDLE_S)
        idle = (watcher.cpu_s - cpu_s) / IDLE_S
        yield f"watch is ready in {ready_s:.0f} s; idle, with a look every second, it takes {idle:.1%} of a core"
        for number, walk in enumerate(walks):
            before, started_s = watcher.written_bytes, time.perf_counter()
            walk.rename(path_at(disk, "camera0", last_utc_s + 3600 + 10 * number))
            watcher.until("published")
            delays_s.append(time.perf_counter() - started_s)
            written.append(watcher.written_bytes - before)
            for took_ms in first_ms, *[warm_ms] * 5:
                started_s = time.perf_counter()
                survidx.query(clips=[digest(len(took_ms))], index=index)
                took_ms.append(1000 * (time.perf_counter() - started_s))
        yield (
            f"a round: median {median(delays_s):.1f} s from the file to its clips, slowest {max(delays_s):.1f} s; "
            f"median {median(written) / 1000:.0f} kB written, beside an index.h5 of "
            f"{size_bytes(index / 'index.h5') / 1e6:.0f} MB; {watcher.memory_mb:.0f} MB of memory"
        )
    yield f"a query by clip after a round: median {median(first_ms):.0f} ms, and the next ones {median(warm_ms):.0f} ms"


def soak(scratch: Path, options: Namespace) -> Iterator[str]:
    """A recorder that keeps its last 50 files, of two seconds and a minute apart. Every tenth shows somebody."""
    disk, index, count, kept = scratch / "disk", scratch / "index", int(3000 * options.scale), []

    def record(number: int) -> None:
        scene = Scene([across(person(number), -1, 3)] if number % 10 == 0 else [], seed=number)
        kept.append(path_at(disk, "door", 1_767_225_600 + 60 * number))
        shutil.move(scene.write(scratch / "next.mp4", 2, fps=5), kept[-1])
        if len(kept) > 50:
            kept.pop(0).unlink()

    record(0)
    survidx.ingest(disk, timezone="UTC", index=index)
    with watching(index, 0.02) as watcher:
        started_s = time.perf_counter()
        for number in range(1, count + 1):
            record(number)
            watcher.until("published")
            if number % (count // 6) == 0:
                took_s, started_s = (time.perf_counter() - started_s) / (count // 6), time.perf_counter()
                files = f"{len(list(index.glob('segments/*')))} segments of {len(survidx.clips(index=index))} clips"
                yield f"after {number:,} rounds of {took_s:.2f} s: {watcher.memory_mb:.0f} MB, {files}"
