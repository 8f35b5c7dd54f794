"""Ingest against bare decoding, the use of cores, and a night with nothing new."""

import statistics
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import av
from synthetic import Scene, across, person

import survidx
from benchmarks.meter import cost, size_bytes, survidx_cost
from survidx.system import usable_cores

AS_A_CAMERA = {"preset": "superfast", "bf": "0", "maxrate": "4M", "bufsize": "8M", "crf": "18"}
RUNS = 3


def street(duration_s: float, every_s: float, size: tuple[int, int]) -> Scene:
    starts_s = range(int(every_s / 2), int(duration_s), int(every_s))
    walks = [across(person(n), s, s + 10, y=0.55 + 0.1 * (n % 5), leftward=n % 2) for n, s in enumerate(starts_s)]
    return Scene(walks, size=size, person_height=0.25)


def decode_s(video: Path) -> float:
    """Every frame, on all cores, with nothing done to it."""
    started_s = time.perf_counter()
    with av.open(str(video)) as container:
        container.streams.video[0].thread_type = "AUTO"
        for _ in container.decode(video=0):
            pass
    return time.perf_counter() - started_s


def ingest(scratch: Path, options: Namespace) -> Iterator[str]:
    if options.dvr_scan:  # it brings another OpenCV, which would overwrite ours
        subprocess.run([sys.executable, "-m", "venv", scratch / "dvr"], check=True)
        subprocess.run([scratch / "dvr/bin/pip", "install", "--quiet", "dvr-scan-headless"], check=True)
    for name, given, duration_s, every_s in ("busy", options.busy, 160, 3), ("quiet", options.quiet, 360, 180):
        scene = street(duration_s, every_s, (1920, 1080))
        video = given or scene.write(
            scratch / f"{name}.mp4", duration_s * options.scale, fps=15, codec_options=AS_A_CAMERA
        )
        runs = [(survidx_cost(scratch / f"{name}{run}", "ingest", video), decode_s(video)) for run in range(RUNS)]
        ratio = statistics.median(ours.wall_s / bare_s for ours, bare_s in runs)
        wall_s, bare_s = statistics.median(run[0].wall_s for run in runs), statistics.median(run[1] for run in runs)
        status = survidx.status(index=scratch / f"{name}0")
        yield (
            f"{name}: {status.cameras[0].indexed_s:.0f} s of footage in {wall_s:.2f} s, {ratio:.2f} x bare decoding "
            f"({bare_s:.2f} s); a worker's peak {runs[0][0].worker_peak_mb:.0f} MB; {status.clips} clips, "
            f"{size_bytes(scratch / f'{name}0/segments') / max(status.clips, 1):,.0f} bytes of segments each"
        )
        yield f"{name}, --thorough: {survidx_cost(scratch / name, 'ingest', video, '--thorough').wall_s / bare_s:.2f} x"
        if options.neural:
            neural = survidx_cost(scratch / f"{name}-neural", "ingest", video, "--neural")
            yield f"{name}, --neural: {neural.wall_s / bare_s:.2f} x; a worker's peak {neural.worker_peak_mb:.0f} MB"
        if options.dvr_scan:
            theirs = cost(scratch / "dvr/bin/dvr-scan", "--input", video, "--scan-only", "--quiet")
            yield f"{name}, DVR-Scan: {theirs.wall_s / bare_s:.2f} x"


def name_at(second: int) -> str:
    return f"{datetime(2026, 1, 5) + timedelta(seconds=second):%Y-%m-%d/%H/gate/%M.%S}.mp4"


def cores(scratch: Path, options: Namespace) -> Iterator[str]:
    duration_s = int(2400 * options.scale)
    long = street(duration_s, 15, (640, 360)).write(scratch / "2026-01-05-00-00-00.mp4", duration_s, fps=5)
    short = scratch / "short"
    count = int(1000 * options.scale)
    for number in range(count):
        path = short / name_at(30 * number)
        path.parent.mkdir(parents=True, exist_ok=True)
        Scene([across(person(number), 0.5, 4)], seed=number % 7).write(path, 5, fps=5)
    for name, source in (f"one file of {duration_s} s", long), (f"{count} files of 5 s", short):
        one, every = (
            survidx_cost(scratch / f"{name}{n}", "ingest", source, "--workers", n) for n in (1, usable_cores())
        )
        yield f"{name}: {one.wall_s:.1f} s with one worker, {every.wall_s:.1f} s with {usable_cores()}"


def scan(scratch: Path, options: Namespace) -> Iterator[str]:
    """The files are tiny and their entries generated from a real one's, since a scan opens none of them."""
    from survidx.pipeline.build import Build
    from survidx.pipeline.digest import digest
    from survidx.settings import Settings
    from survidx.store.folder import IndexFolder
    from survidx.store.index import Index

    disk, folder, count = scratch / "disk", IndexFolder(scratch / "index"), int(200_000 * options.scale)
    (disk / name_at(0)).parent.mkdir(parents=True)
    Scene([]).write(disk / name_at(0), 10)
    survidx.ingest(disk, until="2026-01-04", index=folder.path)  # so that nothing is ever due for extraction
    build = Build(folder, Settings(), folder.read_sources(), Index(folder), 1, lambda _: None)
    (real,) = build.recordings
    for number in range(1, count):
        path = disk / name_at(10 * number)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        own = {"id": digest(number), "path": str(path), "size_bytes": 0, "mtime_ns": path.stat().st_mtime_ns}
        build.recordings.append(replace(real, **own, probe=replace(real.probe, opening=digest(number))))
    build.publish(tells_faults=True)
    night = survidx_cost(folder.path, "reindex")
    outcome = survidx.status(index=folder.path).runs[-1].outcome
    yield f"{count:,} files, {outcome}: {night.wall_s:.1f} s and {night.peak_mb:.0f} MB"
