"""What the jobs that change an index share: the lock, the workers, the log of runs and the summary."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from survidx.errors import ModelError, SurvidxError, UsageError, suggest
from survidx.jobs.common.alerting import alerting_warnings, deliver_alerts, delivered, raise_alerts
from survidx.jobs.common.renamed import renaming_notes
from survidx.jobs.common.unresolved import unresolved_notes
from survidx.pipeline.build import Build
from survidx.pipeline.scan.placing import checked_settings
from survidx.pipeline.scan.stretches import is_wanted
from survidx.pipeline.workers.pool import Workers, local_workers
from survidx.records import OnProgress, Progress, Source
from survidx.render.text import counted
from survidx.results import Alert
from survidx.store.folder import IndexFolder
from survidx.store.index import Fault, Index
from survidx.store.runs import Outcome, Run, record_run
from survidx.system import usable_cores
from survidx.vision.appearance.describer import has_pretrained

MAX_WORKERS = 1024
NOTES_NAMED = 5

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Summary:
    """What a run did, and what the index holds after it."""

    index: str
    outcome: Literal["published", "unchanged"]
    files: int
    cameras: tuple[str, ...]
    clips: int
    new_clips: int
    extracted_s: float  # footage looked at in this run
    took_s: float
    faults: tuple[Fault, ...]  # footage that is missing, damaged or unreadable
    notes: tuple[str, ...]
    alerts: tuple[Alert, ...] = ()  # that it raised


class Writer:
    """The one writer of an index, for as long as `writing` lasts."""

    def __init__(self, folder: IndexFolder, workers: Workers, on_progress: OnProgress) -> None:
        self.folder, self.workers, self.on_progress = folder, workers, on_progress
        self.settings = checked_settings(folder)
        self.started_s = time.monotonic()
        self.has_begun = False
        self.summary: Summary | None = None
        self.missing: tuple[str, ...] = ()
        self._before: Index | None = None

    def published(self) -> Index | None:
        return Index(self.folder) if self.folder.has_published() else None

    def begin(self, sources: Sequence[Source], previous: Index | None, neural: bool | None = None) -> Build:
        """Start a build. With `neural` None, it is as the index remembers."""
        neural = self.folder.is_neural() if neural is None else neural
        self.has_begun, self._before = True, previous
        return Build(self.folder, self.settings, sources, previous, self.workers.slots, self.on_progress, neural)

    def summarise(self, build: Build, is_reported: Callable[[Fault, bool], bool]) -> Summary:
        """The run's summary, with the faults for which `is_reported(fault, is_new)` holds."""
        before, index = self._before, build.index
        assert index is not None
        known = build.told_faults
        faults = index.faults()
        self.missing = tuple(fault.path for fault in faults if fault.kind == "missing")
        lost = [f for f in faults if f.kind not in ("passed-over", "unsure") and is_reported(f, f not in known)]
        old_ids = set(before.clips["id"][:].tolist()) if before is not None else set()
        is_set_anew = before is None or before.about.made_with != index.about.made_with
        self.summary = Summary(
            index=str(self.folder.path),
            outcome="unchanged" if index is before else "published",
            files=sum(r.is_present and not r.unreadable and not r.copy_of for r in build.recordings),
            cameras=tuple(index.about.cameras),
            clips=len(index),
            new_clips=len(set(index.clips["id"][:].tolist()) - old_ids),
            extracted_s=round(build.extracted_s, 1),
            took_s=round(time.monotonic() - self.started_s, 1),
            faults=tuple(lost),
            notes=(
                *_notes([fault for fault in faults if fault not in known]),
                *(unresolved_notes(index) if build.extracted_s else ()),
                *renaming_notes(build.placed.values(), before.about.cameras if before is not None else ()),
                *self._idle_settings(build),
                *(self._overruled_zone(build) if is_set_anew else ()),
                *_idle_ranges(build),
                *(_other_options(build, before) if before is not None else ()),
                *([str(build.detector)] if isinstance(build.detector, ModelError) else []),
                *_lacking_features(build),
            ),
        )
        return self.summary

    def with_alerts(self, summary: Summary) -> Summary:
        """Raise the lookouts' alerts, and add them to the summary."""
        return replace(summary, alerts=tuple(raise_alerts(self.folder)))

    def _overruled_zone(self, build: Build) -> Iterator[str]:
        for source in build.sources:
            if source.timezone and self.settings.timezone not in (None, source.timezone):
                yield (
                    f"{source.path}: its --timezone {source.timezone} counts, and not the settings' "
                    f"{self.settings.timezone}; to change it, ingest it again with another"
                )

    def _idle_settings(self, build: Build) -> Iterator[str]:
        """Notes on cameras that the settings name and no footage has. Not errors, as footage may be still to come."""
        found = {name for file in build.placed.values() for name in (file.found_camera, file.table)}
        shown = found | {name for file in build.placed.values() for name in (file.camera, file.former_camera) if name}
        named = [(name, found) for name in self.settings.cameras]
        for name, cameras in named + [(name, shown) for group in self.settings.no_overlap for name in group]:
            if cameras and name not in cameras:
                yield f"{self.folder.settings_file}: no footage is from a camera {name}; {suggest(name, cameras)}"


def after_delivery(folder: IndexFolder, summary: Summary) -> Summary:
    """Send the alerts that are due, and add how that went to the summary. A slow target must not hold the lock."""
    deliver_alerts(folder)
    notes = (*summary.notes, *alerting_warnings(folder))
    return replace(summary, alerts=delivered(folder, summary.alerts), notes=notes)


def _lacking_features(build: Build) -> Iterator[str]:
    if isinstance(build.features, ModelError):
        is_plain = build.index is not None and not has_pretrained(build.index.about.describer)
        yield f"{build.features}" + ("; until then, clips are compared by their histograms alone" * is_plain)


def _idle_ranges(build: Build) -> Iterator[str]:
    for source in (source for source in build.sources if source.since or source.until):
        files = [file for file in build.placed.values() if file.recording.root == source.path]
        if files and not any(is_wanted(file.start_utc_s, file.end_utc_s, source) for file in files):
            yield f"{source.path}: none of its footage lies within its --since and --until; ingest it again without"


def _other_options(build: Build, before: Index) -> Iterator[str]:
    """Notes on sources that have just been given other options than all of their earlier footage has."""
    options = {source.path: (source.camera, source.timezone) for source in build.sources}
    files = [file for file in build.placed.values() if file.recording.root in options]
    left = {
        f.recording.root: f for f in files if (f.recording.camera, f.recording.timezone) != options[f.recording.root]
    }
    told = {r.root for r in before.recordings() if (r.camera, r.timezone) == options.get(r.root)} if left else ()
    for root, file in left.items():
        if root not in told:
            remedy = f'to correct those too, set name or timezone under [cameras."{file.found_camera}"] in the settings'
            yield f"{root}: its earlier footage is all gone, so its clips keep their camera and zone; {remedy}"


def _notes(new_faults: Sequence[Fault]) -> Iterator[str]:
    told: Counter[str] = Counter()
    for fault in (fault for fault in new_faults if fault.kind in ("passed-over", "unsure")):
        told[fault.kind] += 1
        if told[fault.kind] <= NOTES_NAMED:
            yield f"{fault.path}: {fault.cause}"
    if unnamed := sum(max(0, count - NOTES_NAMED) for count in told.values()):
        yield f"{unnamed} more files have notes like these; `survidx status` lists them"


@contextmanager
def workers_for(count: int | None) -> Iterator[Workers]:
    """Yield `count` local workers, or one for each core."""
    if count is not None and not 1 <= count <= MAX_WORKERS:
        raise UsageError(
            f"--workers {count}: give a number from 1 to {MAX_WORKERS}; this machine has {usable_cores()} cores"
        )
    with local_workers(count) as workers:
        yield workers


@contextmanager
def writing(folder: IndexFolder, job: str, workers: Workers, wait: bool, on_progress: OnProgress) -> Iterator[Writer]:
    """Take the lock, and log how the run ended. Nights are logged even if they fail at once."""
    started_s = time.monotonic()
    writer = None

    def record(outcome: Outcome, detail: str, clips: int | None = None) -> None:
        log.info("%s ended as %s: %s", job, outcome, detail)
        if job == "reindex" or (writer and writer.has_begun):
            took_s = round(time.monotonic() - started_s, 1)
            ended, missing = datetime.now().astimezone().replace(microsecond=0), writer.missing if writer else ()
            record_run(folder, Run(job, ended, took_s, outcome, detail, clips, missing))

    with folder.writing(job, wait, lambda holder: on_progress(Progress(f"Waiting for {holder}", 0, None))):
        try:
            log.info("%s holds the lock of %s", job, folder.path)
            writer = Writer(folder, workers, _logging_stages(on_progress))
            yield writer
        except (Exception, KeyboardInterrupt) as error:
            with suppress(SurvidxError):  # the disk may be full, and the first error says more
                record("interrupted" if isinstance(error, KeyboardInterrupt) else "failed", str(error))
            raise
        if summary := writer.summary:
            new = f"{counted(summary.new_clips, 'new clip')}, {counted(len(summary.faults), 'fault')}"
            record(summary.outcome, new, summary.clips)


def _logging_stages(on_progress: OnProgress) -> OnProgress:
    """`on_progress`, with a line in the log whenever another stage begins."""
    stage = ""

    def report(now: Progress) -> None:
        nonlocal stage
        if now.stage != stage:
            stage = now.stage
            log.info("stage: %s", stage)
        on_progress(now)

    return report


def is_new_loss(fault: Fault, is_new: bool) -> bool:
    """Whether a nightly run reports a fault: a missing source always, others once, unfinished files never."""
    return fault.kind == "missing" or (is_new and fault.kind != "unfinished")
