"""Recordings -> their camera and true time. Nothing here is stored with the clips, so it is free to change."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from functools import cache

from survidx.errors import SurvidxError
from survidx.media.clock import HINT_WITHIN_S, to_utc
from survidx.media.naming import stamp
from survidx.media.patterns import compile_pattern
from survidx.media.zones import find_zone
from survidx.pipeline.scan.spans import covered_s, merged
from survidx.records import MotionSettings, Recording, Repeat, Stamp
from survidx.settings import Settings, load_settings
from survidx.store.folder import IndexFolder

# A file that repeats its camera's recordings is passed over if they lack at most this share of it, and these seconds.
MAY_LACK: dict[Repeat, tuple[float, float]] = {
    "a sub stream": (0.2, math.inf),
    "an event clip": (0.2, math.inf),
    "an export": (0.2, 3.0),  # somebody chose to keep it
    "a preview": (1.0, math.inf),  # too small and too sparse to be worth a search
}


@dataclass(frozen=True, slots=True)
class Placed:
    """A recording with its camera, its true time and the motion settings that apply to it."""

    recording: Recording
    found_camera: str  # before renaming
    camera: str
    motion: MotionSettings
    timezone: str | None
    zone: tzinfo
    stamp: Stamp | None = None  # crops have none
    start_utc_s: float = math.nan
    time_warning: str = ""
    passed_over: str = ""  # why another file is indexed in its place
    former_camera: str = ""  # `found_camera` as release 1.0.0 read it, if otherwise
    correction_s: float = 0.0  # included in `start_utc_s`
    table: str = ""  # the name under which its camera's settings stand, or would

    @property
    def end_utc_s(self) -> float:
        return self.start_utc_s + self.recording.probe.duration_s

    @property
    def is_time_known(self) -> bool:
        return self.stamp is not None and self.stamp.source != "file-date"

    @property
    def is_usable(self) -> bool:
        return self.recording.is_present and not self.recording.unreadable and not self.passed_over


def checked_settings(folder: IndexFolder) -> Settings:
    """Load the settings, and also check their time zones and name patterns, which takes `media`."""
    settings = load_settings(folder.settings_file)
    try:
        for pattern in settings.patterns:
            compile_pattern(pattern)
        for name in filter(None, (settings.timezone, *(camera.timezone for camera in settings.cameras.values()))):
            find_zone(name)
    except SurvidxError as error:
        raise SurvidxError(f"{folder.settings_file}: {error}") from None
    return settings


def stamp_of(recording: Recording, settings: Settings) -> Stamp:
    """The camera and clock time that a recording's path, container or file date tells."""
    return stamp(recording.path, recording.probe, _written_s(recording), settings.patterns)


def _written_s(recording: Recording) -> float:
    return (recording.first_mtime_ns or recording.mtime_ns) / 1e9


def begun_s(recording: Recording) -> float:
    """When the recording began by its file's date, in seconds since the epoch."""
    return _written_s(recording) - recording.probe.duration_s


def place(recordings: Sequence[Recording], settings: Settings) -> dict[str, Placed]:
    """Give each recording its camera and true time. The result is keyed by id, in the order given."""
    zone_named, camera_named = cache(find_zone), cache(settings.of_camera)

    def placed_by(recording: Recording, told: Stamp | None, former: str) -> Placed:
        found = recording.camera or (told.camera if told else os.path.basename(os.path.dirname(recording.path)))
        former = "" if recording.camera else former
        table = former if former and former in settings.cameras and found not in settings.cameras else found
        camera = camera_named(table)
        timezone = camera.timezone or recording.timezone or settings.timezone
        zone, start_utc_s, warning = zone_named(timezone), math.nan, ""
        if told:
            if camera.named_at_end and told.source == "name":
                told = replace(told, marks_end=True)
            before_s = recording.probe.duration_s * told.marks_end
            named_utc_s, warning = to_utc(told, zone, hint_utc_s=begun_s(recording) + before_s)
            start_utc_s = named_utc_s - before_s
        return Placed(
            recording,
            found,
            camera.name or found,
            camera.motion,
            timezone,
            zone,
            told,
            start_utc_s + camera.clock_correction_s,
            warning,
            recording.copy_of and f"a copy of {recording.copy_of}",
            former,
            camera.clock_correction_s,
            table,
        )

    placed = {}
    for recording in recordings:
        told = None if recording.is_crops else stamp_of(recording, settings)
        former = told.former_camera if told else ""
        file = placed_by(recording, told, former)
        if told and told.rival:
            file = _settled(file, placed_by(recording, told.rival, former))
        placed[recording.id] = file
    for file, what in _doubles(list(placed.values())):
        indexed = "its main stream is" if what == "a sub stream" else "its camera's recordings are"
        placed[file.recording.id] = replace(file, passed_over=f"{what}; {indexed} indexed")
    return placed


def _settled(first: Placed, rival: Placed) -> Placed:
    """Of two readings of a name, the one that the file's date bears out; else the first, with a warning."""
    dated_s = begun_s(first.recording)
    nearest = min(first, rival, key=lambda file: abs(file.start_utc_s - dated_s))
    if abs(nearest.start_utc_s - dated_s) < HINT_WITHIN_S or first.start_utc_s == rival.start_utc_s:
        return nearest
    taken, other = (datetime.fromtimestamp(file.start_utc_s, file.zone) for file in (first, rival))
    doubt = f"its name may mean {taken:%H:%M:%S} or {other:%H:%M:%S}; taken as the first, add a pattern to say which"
    return replace(first, time_warning=doubt)


def _doubles(placed: Sequence[Placed]) -> Iterator[tuple[Placed, Repeat]]:
    """Yield the files that only repeat their camera's recordings, each with what it is."""
    repeats: list[tuple[Placed, Repeat]] = []
    spans = defaultdict(list)
    for file in placed:
        if file.stamp and file.is_time_known and not file.recording.unreadable and not file.passed_over:
            if file.stamp.repeats:
                repeats.append((file, file.stamp.repeats))
            else:
                spans[file.found_camera].append((file.start_utc_s, file.end_utc_s))
    recorded = {camera: merged(spans[camera]) for camera in {file.found_camera for file, _ in repeats}}
    for file, what in repeats:
        (share, most_s), length_s = MAY_LACK[what], file.recording.probe.duration_s
        lacking_s = length_s - covered_s(recorded[file.found_camera], file.start_utc_s, file.end_utc_s)
        if recorded[file.found_camera] and lacking_s <= min(share * length_s, most_s):
            yield file, what
