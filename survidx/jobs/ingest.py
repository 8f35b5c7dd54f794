"""Remember files and folders as sources, and index them."""

import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile

from survidx.errors import SurvidxError, UnreadableFileError, UsageError
from survidx.jobs.common.writing import Summary, after_delivery, is_new_loss, workers_for, writing
from survidx.media.discover import refuse_url
from survidx.media.zones import find_zone
from survidx.pipeline.scan.listing import first_footage, lies_within, nearest_source
from survidx.pipeline.scan.placing import checked_settings
from survidx.records import OnProgress, PathLike, Source
from survidx.search.filters import Moment, span_of
from survidx.store.folder import IndexFolder
from survidx.store.index import Fault
from survidx.system import absolute


def ingest(
    paths: Iterable[PathLike] | PathLike,
    *,
    camera: str | None = None,
    timezone: str | None = None,
    crops: bool = False,
    thorough: bool = False,
    neural: bool | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    wait: bool = False,
    index: PathLike | None = None,
    on_progress: OnProgress = lambda _: None,
) -> Summary:
    """Index the videos at `paths`, or with `crops` the images laid out `camera/clip/*`. Creates the index.

    The options are remembered for `reindex`. Ingesting a path again replaces them, but keeps its `camera` and
    `timezone` unless new ones are given. Files that cannot be read end up in the summary's `faults`.

    `neural` turns the detector and the pretrained features on or off for the whole index, until it is given again.
    True downloads the models that this machine lacks.
    """
    folder = IndexFolder.at(index)
    settings = checked_settings(folder)
    if camera is not None and not camera.strip():
        raise UsageError("--camera is empty; give the camera a name")
    if crops and (since or until):
        raise UsageError("ready-made crops have no time; leave out --since and --until")
    start, end = (
        moment and moment.isoformat() for moment in span_of(since, until, find_zone(timezone or settings.timezone))
    )
    typed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not typed:
        raise UsageError("there is nothing to ingest; give a video or a folder")
    roots = dict.fromkeys(existing_path(path) for path in typed)
    asked = [Source(root, camera, timezone, crops, thorough, start or None, end or None) for root in roots]

    with workers_for(workers) as local:
        # Before anything is written, so that paths with nothing to index leave the index as it was.
        refusals = list(takewhile(bool, (first_footage(source, settings, local) for source in asked)))
        if len(refusals) == len(asked):
            others = f" (nor can the other {len(asked) - 1} paths be indexed)" if len(asked) > 1 else ""
            raise SurvidxError(f"{refusals[0]}{others}")
        if neural:
            from survidx.pipeline.detector import prepare_detector
            from survidx.pipeline.features import prepare_features

            if not all(source.crops for source in (*asked, *folder.read_sources())):
                prepare_detector(settings.neural, on_progress, is_remote=bool(scheduler))
            prepare_features(settings.neural, on_progress, is_remote=bool(scheduler))
        with writing(folder, "ingest", local, wait, on_progress) as writer:
            previous = writer.published()
            sources = _merged(folder.read_sources(), asked)
            build = writer.begin(sources, previous, neural)
            folder.write_sources(sources, neural)
            build.run(writer.workers, scheduler=scheduler)

            def is_reported(fault: Fault, is_new: bool) -> bool:
                # Another source's disk may be unplugged on purpose.
                is_asked = any(lies_within(fault.path, root) for root in roots)
                return is_asked or (fault.kind != "missing" and is_new_loss(fault, is_new))

            summary = writer.with_alerts(writer.summarise(build, is_reported))
    return after_delivery(folder, summary)


def _merged(known: list[Source], asked: list[Source]) -> list[Source]:
    """A path at or within a source keeps that source's camera and zone, and is no new one unless it differs."""
    sources = {source.path: source for source in known}
    for source in asked:
        if around := nearest_source(source.path, (other for other in known if other.crops == source.crops)):
            source = replace(source, camera=source.camera or around.camera, timezone=source.timezone or around.timezone)
            if replace(source, path=around.path) == around:
                continue
        sources[source.path] = source
    return list(sources.values())


def existing_path(typed: PathLike) -> str:
    """The absolute path, with links unresolved, since their names may be what tells the camera."""
    text = os.fsdecode(typed)
    refuse_url(text)
    path = absolute(text)
    try:
        os.stat(path if text else "")
    except (FileNotFoundError, NotADirectoryError):
        raise UnreadableFileError(
            text, "no such file or folder; check the path, and that its disk is mounted"
        ) from None
    except OSError as error:
        raise UnreadableFileError(text, f"{error.strerror}; check its disk and its folders' permissions") from None
    return path
