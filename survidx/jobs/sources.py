"""List the remembered sources, drop one, or follow one to another path."""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from survidx.errors import SurvidxError, suggest
from survidx.jobs.common.writing import Summary, is_new_loss, workers_for, writing
from survidx.jobs.ingest import existing_path
from survidx.pipeline.scan.listing import lies_within
from survidx.pipeline.scan.placing import place
from survidx.records import OnProgress, PathLike, Recording, Source
from survidx.settings import Settings
from survidx.store.folder import IndexFolder
from survidx.system import absolute


def sources(*, index: PathLike | None = None) -> list[Source]:
    """The files and folders that `reindex` looks at."""
    return IndexFolder.at(index).require().read_sources()


def remove_source(path: PathLike, *, wait: bool = False, index: PathLike | None = None) -> list[Source]:
    """Stop looking at the source at `path`, or else those under it, and return them. Their clips stay."""
    folder = IndexFolder.at(index).require()
    with folder.writing("sources remove", wait):
        known = folder.read_sources()
        removed = _sources_at(absolute(path), known)
        folder.write_sources([source for source in known if source not in removed])
    return removed


def move_source(
    old: PathLike,
    new: PathLike,
    *,
    wait: bool = False,
    index: PathLike | None = None,
    on_progress: OnProgress = lambda _: None,
) -> Summary:
    """Point the sources at or under `old` at `new`. Clips keep their ids, and nothing is decoded again."""
    folder, old_root, new_root = IndexFolder.at(index).require(), absolute(old), existing_path(new)

    def moved(path: str) -> str:
        return os.path.normpath(os.path.join(new_root, os.path.relpath(path, old_root)))

    def followed(recording: Recording) -> Recording:
        recording = replace(recording, path=moved(recording.path), root=moved(recording.root))
        with suppress(OSError):
            # Copying gives a file a new date, which is no reason to decode it again.
            if (status := os.stat(recording.path)).st_size == recording.size_bytes and not recording.is_crops:
                first_mtime_ns = recording.first_mtime_ns or recording.mtime_ns
                return replace(recording, mtime_ns=status.st_mtime_ns, first_mtime_ns=first_mtime_ns)
        return recording

    with workers_for(None) as local, writing(folder, "sources move", local, wait, on_progress) as writer:
        known = folder.read_sources()
        _sources_at(old_root, known)
        build = writer.begin(known, writer.published())
        before = build.recordings
        build.recordings = [followed(r) if lies_within(r.root, old_root) else r for r in before]
        renamed = _cameras_to_keep(before, build.recordings, writer.settings)
        build.recordings = [
            replace(new, camera=renamed[old.root]) if old.root in renamed else new
            for old, new in zip(before, build.recordings, strict=True)
        ]
        after = {source.path: source for source in known if not lies_within(source.path, old_root)}
        for source in (source for source in known if lies_within(source.path, old_root)):
            after[moved(source.path)] = replace(
                source, path=moved(source.path), camera=renamed.get(source.path, source.camera)
            )
        build.sources = list(after.values())
        folder.write_sources(list(after.values()))
        build.run(writer.workers)
        return writer.summarise(build, is_new_loss)


def _cameras_to_keep(before: list[Recording], after: list[Recording], settings: Settings) -> dict[str, str]:
    """By source: the name of its only camera, where that came from a folder that is now called otherwise."""
    names = defaultdict(set)
    for old, new in zip(place(before, settings).values(), place(after, settings).values(), strict=True):
        names[old.recording.root].add((old.found_camera, new.found_camera))
    only = {root: pairs.pop() for root, pairs in names.items() if len(pairs) == 1}
    return {root: old for root, (old, new) in only.items() if old != new}


def _sources_at(root: str, known: list[Source]) -> list[Source]:
    exact = [source for source in known if source.path == root]
    if found := exact or [source for source in known if lies_within(source.path, root)]:
        return found
    raise SurvidxError(f"{root}: not a source of this index; {suggest(root, (source.path for source in known))}")
