"""Draw what extraction sees in a video, for tuning its settings."""

import os
from dataclasses import dataclass, replace

from survidx.errors import SurvidxError, UsageError
from survidx.jobs.ingest import existing_path
from survidx.media.probe import probe
from survidx.pipeline.detector import lazy_detector, prepare_detector
from survidx.pipeline.features import prepare_features
from survidx.pipeline.scan.listing import nearest_source
from survidx.pipeline.scan.placing import checked_settings, place
from survidx.records import OnProgress, Part, PathLike, Recording, Source, Stretch
from survidx.render import preview as drawing
from survidx.render.outputs import writable
from survidx.render.text import position
from survidx.store.folder import IndexFolder
from survidx.system import usable_cores

PREVIEW_S = 120.0


@dataclass(frozen=True, kw_only=True)
class Preview:
    file: str
    camera: str  # whose settings were used
    from_s: float
    to_s: float
    clips: int
    neural: bool


def preview(
    video: PathLike,
    out: PathLike,
    *,
    camera: str | None = None,
    from_s: float = 0.0,
    neural: bool | None = None,
    index: PathLike | None = None,
    on_progress: OnProgress = lambda _: None,
) -> Preview:
    """Up to two minutes from `from_s`, under the settings that an ingest would use. Needs no index.

    `neural` overrides the index's choice, for this preview only. True downloads the model if this machine lacks it.
    """
    folder, path = IndexFolder.at(index), existing_path(video)
    target = writable(out, [path])
    if os.path.isdir(path):
        raise UsageError(f"{video}: is a folder; give one of its videos")
    if target.exists() and target.suffix.lower() == ".mp4":
        raise SurvidxError(f"{target}: exists, and may be footage; delete it or choose another name")
    source = nearest_source(path, folder.read_sources()) or Source(path)
    told, status = probe(path), os.stat(path)
    if not 0 <= from_s < told.duration_s:
        raise SurvidxError(f"{video}: it ends at {position(told.duration_s)}; give an earlier --at")
    found = path, status.st_size, status.st_mtime_ns, told
    recording = Recording("", "", *found, source.path, camera or source.camera, source.timezone, is_crops=False)
    settings = checked_settings(folder)
    (file,) = place([recording], settings).values()
    detect = None
    if folder.is_neural() if neural is None else neural:
        choice = prepare_detector(settings.neural, on_progress if neural else None)
        if neural:  # so that one preview fetches all that a machine needs as a cluster's worker
            prepare_features(settings.neural, on_progress)
        detect = lazy_detector(replace(choice, threads=usable_cores()))
    to_s = min(told.duration_s, from_s + PREVIEW_S)
    extraction = drawing.preview(Stretch((Part(path, told, from_s, to_s, 0.0),), file.motion), target, detect)
    return Preview(
        file=str(target),
        camera=file.found_camera,
        from_s=from_s,
        to_s=to_s,
        clips=len(extraction.tracks),
        neural=detect is not None,
    )
