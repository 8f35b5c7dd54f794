"""One look at the disks, and the round or the whole run that it calls for."""

import logging
import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from survidx.errors import SurvidxError
from survidx.jobs.common.alerting import alerting_warnings, raise_alerts
from survidx.jobs.common.reading import edition_of, version_of
from survidx.jobs.common.watcher import ended_sources
from survidx.jobs.common.writing import is_new_loss, writing
from survidx.jobs.watch.fitting import Fit, has_a_night_passed
from survidx.media.changes import Changes
from survidx.pipeline.prune import sweep
from survidx.pipeline.rounds import Rounds
from survidx.pipeline.scan.placing import checked_settings
from survidx.pipeline.workers.pool import Workers
from survidx.records import OnProgress
from survidx.results import Alert
from survidx.store.feedback import Feedback
from survidx.store.folder import ROUND, IndexFolder
from survidx.store.index import Fault, Index
from survidx.store.runs import Run, record_run

MAX_CHANGED_FILES = 20_000  # with more, as when a disk comes back, a whole run is quicker than rounds
FIT_PAUSE_S, FIT_PAUSE_FACTOR = 60.0, 3  # between fits: at least this, and so many times what the last one took
FAILED_FIT_PAUSE_S = 3600.0

log = logging.getLogger(__name__)


@dataclass
class News:
    """What one look has led to."""

    has_worked: bool = False  # with the lock held
    took_in_footage: bool = False
    is_caught_up: bool = False
    alerts: list[Alert] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Keeper:
    """Keeps an index up to date. It holds the writer's lock only within `look`."""

    def __init__(self, folder: IndexFolder, workers: Workers, wake: threading.Event, on_progress: OnProgress) -> None:
        self._folder, self._workers, self._wake, self._on_progress = folder, workers, wake, on_progress
        self._rounds: Rounds | None = None
        self._changes: Changes | None = None
        self._versions = "", ""  # of the files that `_rounds` was made from
        self._built_versions = "", ""  # the same, as its own last whole run left them
        self._listed_utc_s = 0.0  # when the sources were last listed whole
        self._has_failed = False  # in the last look
        self._arrivals_version = ""  # as last judged
        self._told: set[Fault] = set()
        self._alerting_version, self._alerting_told = "", set[str]()
        self._fit: Fit | None = None
        self._fit_from_s, self.fit_trouble = time.monotonic() + FIT_PAUSE_S, ""

    @property
    def is_learning(self) -> bool:
        return self._fit is not None

    @property
    def lost_sight(self) -> str:
        """A line on footage that it cannot get at, if there is any."""
        faults = self._rounds.source_faults if self._rounds else []
        return next((f"{f.path}: {f.cause}" for f in faults if f.kind == "missing"), "")

    def look(self, news: News) -> None:
        """Take in what has changed, adding to `news`. After an error, the next look begins from what is published."""
        has_failed, self._has_failed = self._has_failed, True
        try:
            paths = self._changes.look() if self._changes else set()
            if not paths and self._is_idle():
                news.is_caught_up = True
            # Rounds that keep failing begin no fit, and it falls to a whole run to expire old clips.
            elif (has_failed and self._is_a_night_old()) or not self._round(paths, news):
                self._whole_run(news)
            self._tell_of_alerting(news)
        except BaseException:
            self.rest()
            raise
        self._has_failed = False
        if (
            self._rounds
            and not self._fit
            and time.monotonic() > self._fit_from_s
            and (self._rounds.has_outgrown_model or self._is_a_night_old())
        ):
            log.info("a fit begins")
            self._fit = Fit(self._folder, self._wake)

    def rest(self) -> None:
        """Stop all work, and delete what is not published, which would cost the next start a whole run."""
        self._stop_fit()
        if self._changes:
            self._changes.close()
        if self._rounds and self._versions[0] == self._current_versions()[0]:
            with suppress(SurvidxError, OSError), self._folder.writing(ROUND, wait=False):
                index = Index(self._folder)
                if index.joined is not None or not self._folder.recent_file.exists():  # else its clips are unlisted
                    sweep(self._folder, index.segment_names)
        self._rounds = self._changes = None

    def _is_idle(self) -> bool:
        if not self._rounds or self._is_outdated() or self._arrivals_version != version_of(self._folder.arrivals_file):
            return False
        return not (self._rounds.is_waiting or self._rounds.has_retries or (self._fit and self._fit.has_ended))

    def _is_outdated(self) -> bool:
        """Whether to begin again from what is published. Once a night, that finds whatever the looks have missed."""
        return self._versions != self._current_versions() or has_a_night_passed(self._listed_utc_s)

    def _is_a_night_old(self) -> bool:
        return self._folder.has_published() and has_a_night_passed(self._folder.index_file.stat().st_mtime)

    def _current_versions(self) -> tuple[str, str]:
        """The first changes with the settings or the sources, and the second with every publication."""
        return version_of(self._folder.settings_file) + version_of(self._folder.sources_file), edition_of(self._folder)

    def _round(self, paths: set[str], news: News) -> bool:
        """Returns False if it takes a whole run."""
        with self._folder.writing(ROUND, wait=True):
            news.has_worked = True
            if not self._rounds or self._is_outdated():
                self._rounds, self._listed_utc_s = self._loaded(), time.time()
                news.warnings += ended_sources(self._folder) if self._rounds else ()
                paths = {source.path for source in self._folder.read_sources()}
            if not (rounds := self._rounds):
                return False
            if self._fit and self._fit.has_ended and not self._adopt(self._fit, rounds, news):
                return False
            rounds.look_at(paths)
            if len(rounds.ledger.changed) + len(rounds.ledger.waiting) > MAX_CHANGED_FILES:
                return False
            if rounds.is_unpublished or rounds.is_waiting:
                if (faults := rounds.publish(may_extract=True, is_being_read=self.is_learning)) is None:
                    return False
                self._tell(faults, news)
                news.took_in_footage = rounds.has_extracted
            self._versions, news.is_caught_up = self._current_versions(), not rounds.is_waiting
            self._arrivals_version = version_of(self._folder.arrivals_file)  # first, as `alerts not` takes no lock
            news.alerts += raise_alerts(self._folder)
        return True

    def _loaded(self) -> Rounds | None:
        """The rounds that go on from what is published, unless that is outdated or a killed command has left work."""
        self._stop_fit()
        self._rounds, self._versions, folder = None, self._current_versions(), self._folder
        settings, sources = checked_settings(folder), folder.read_sources()
        if self._changes:
            self._changes.close()
        self._changes = Changes([source.path for source in sources], self._wake, folder.path)
        index = Index(folder) if folder.has_published() else None
        if index is None or not index.about.made_with or set(folder.segment_names()) - set(index.segment_names):
            return None
        asked = Feedback(folder, index.about)
        done = asked.first(index.about.feedback_lines)
        if (asked.forgotten(), asked.splits()) != (done.forgotten(), done.splits()):
            return None
        sweep(folder, index.segment_names)  # what a dropped fit wrote may show somebody who has been forgotten since
        rounds, self._told = Rounds(index, settings, sources, self._workers, self._on_progress), index.told_faults()
        # A model that is away makes every whole run end otherwise than it should.
        return rounds if rounds.made_with() == index.about.made_with or self._versions == self._built_versions else None

    def _whole_run(self, news: News) -> None:
        """As `reindex`. The next look follows at once, and finds what was written meanwhile."""
        self._stop_fit()
        self._rounds = None
        with writing(self._folder, "watch", self._workers, True, self._on_progress) as writer:
            build = writer.begin(self._folder.read_sources(), writer.published())
            build.run(writer.workers)
            summary = writer.with_alerts(writer.summarise(build, is_new_loss))
            self._built_versions = self._current_versions()
        news.took_in_footage = bool(summary.extracted_s or summary.new_clips)
        news.alerts += summary.alerts
        news.warnings += [*(f"{fault.path}: {fault.cause}" for fault in summary.faults), *summary.notes]

    def _adopt(self, fit: Fit, rounds: Rounds, news: News) -> bool:
        """Publish the ended fit's index, with the clips that came meanwhile. Returns False if it takes a whole run."""
        took_s = time.monotonic() - fit.started_s
        self._stop_fit()
        try:
            absorbed, self.fit_trouble = fit.absorbed(), ""
        except SurvidxError as error:
            self._fit_from_s, self.fit_trouble = time.monotonic() + FAILED_FIT_PAUSE_S, str(error)
            news.warnings.append(str(error))
            rounds.sweep()
            return True
        self._fit_from_s = time.monotonic() + max(FIT_PAUSE_S, FIT_PAUSE_FACTOR * took_s)
        if not self._folder.next_file.exists():  # another command has tidied up
            return True
        rounds.adopt_next(absorbed)
        self._tell(rounds.ledger.base.faults(), news)
        if rounds.publish(may_extract=False, is_being_read=False) is None:
            return False
        ended, count = datetime.now().astimezone().replace(microsecond=0), len(rounds.ledger.base)
        record_run(self._folder, Run("watch", ended, round(took_s, 1), "published", "learned anew", count))
        return True

    def _stop_fit(self) -> None:
        if self._fit:
            self._fit.stop()
        self._fit = None

    def _tell_of_alerting(self, news: News) -> None:
        """Warn once of each lookout or target that has got into trouble."""
        version = version_of(self._folder.lookouts_file) + version_of(self._folder.targets_file)
        if version != self._alerting_version:
            warnings = list(alerting_warnings(self._folder))
            news.warnings += [warning for warning in warnings if warning not in self._alerting_told]
            self._alerting_version, self._alerting_told = version, set(warnings)

    def _tell(self, faults: Iterable[Fault], news: News) -> None:
        """Warn of each fault once, but of none that only says that a file is still being written."""
        lost = [fault for fault in faults if fault.kind in ("missing", "unlisted", "damaged")]
        news.warnings += [f"{fault.path}: {fault.cause}" for fault in lost if fault not in self._told]
        self._told = {*lost, *(fault for fault in self._told if fault.kind == "damaged" and os.path.exists(fault.path))}
