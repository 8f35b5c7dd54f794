"""Keep named areas and lookouts with their cameras when those are renamed."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from survidx.errors import DamagedIndexError
from survidx.pipeline.scan.placing import Placed
from survidx.store.areas import keep_area, read_areas
from survidx.store.folder import IndexFolder
from survidx.store.index import Index
from survidx.store.lookouts import read_lookouts, write_lookouts


def move_areas(folder: IndexFolder, placed: Mapping[str, Placed]) -> None:
    """Give each area the camera that its recording now has, and a newer recording once that one is overwritten."""
    if not folder.areas_file.exists():
        return
    present = (file for file in placed.values() if file.is_usable)
    latest = {file.camera: file.recording.id for file in sorted(present, key=lambda file: file.recording.mtime_ns)}
    with folder.appending(), suppress(DamagedIndexError):  # that must not stop a night; `check` and filters tell of it
        for area in read_areas(folder).values():
            file = placed.get(area.recording)
            followed = replace(area, camera=file.camera) if file else area
            if not (file and file.recording.is_present):
                followed = replace(followed, recording=latest.get(followed.camera, area.recording))
            if followed != area:
                keep_area(folder, followed)


def move_lookouts(before: Index, placed: Mapping[str, Placed]) -> None:
    """Where a camera's name is gone, give the lookouts the names that its recordings have now."""
    folder, names = before.folder, {file.camera for file in placed.values()}
    if names.issuperset(before.about.cameras) or not folder.lookouts_file.exists() or "placements" not in before.arrays:
        return
    heirs = defaultdict[str, set[str]](set)
    for recording, camera in zip(before.recordings(), before.arrays["placements"][:]["camera"].tolist(), strict=True):
        if camera >= 0 and before.about.cameras[camera] not in names and recording.id in placed:
            heirs[before.about.cameras[camera]].add(placed[recording.id].camera)
    with folder.alerting():
        lookouts = read_lookouts(folder)
        for lookout in lookouts:
            lookout.where["cameras"] = sorted({new for old in lookout.where["cameras"] for new in heirs[old] or [old]})
        write_lookouts(folder, lookouts)
