"""What the jobs that read an index share: opening it, and turning ids into rows and rows into clips."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta, timezone
from functools import cache, cached_property, lru_cache, wraps
from pathlib import Path
from typing import TYPE_CHECKING, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from survidx.errors import DamagedIndexError, SurvidxError
from survidx.records import Floats, Image, Method, PathLike, Rows
from survidx.results import Clip
from survidx.search.taught import Taught, row_in
from survidx.store.feedback import Feedback
from survidx.store.folder import IndexFolder
from survidx.store.hdf5 import StoredFile
from survidx.store.index import COVERAGE_STATES, TIME_SOURCES, CoverageState, Index

if TYPE_CHECKING:
    from survidx.model.record import Model
    from survidx.search.ranking import Ranker, Ranking
    from survidx.vision.appearance.describer import Describer

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

WITHDRAWN = (
    "a lesson that was taken back no longer links its clips, but scores and groups may lean its way until the next "
    "`survidx reindex`, as the last one learned from it"
)

log = logging.getLogger(__name__)


class OpenIndex(Index):
    """An open index that caches its ranker and its taught links."""

    _taught: tuple[str, Taught] | None = None

    @cached_property
    def model(self) -> "Model":
        from survidx.model.record import Model

        return Model.from_arrays(self._learned_arrays("model"), self.about.describer, self._describer)

    def _learned_arrays(self, group: str) -> Mapping[str, Rows]:
        if self.joined is None:
            return self.base.group(group)
        from survidx.model.recent import joined_context, joined_model

        join = joined_model if group == "model" else joined_context
        return join(self.base.group(group), self.joined.recent.group(group), self.joined.rows)

    def _describer(self, describer_id: str) -> "Describer":
        from survidx.pipeline.features import describer_of

        return describer_of(self.folder, describer_id)

    @cached_property
    def ranker(self) -> "Ranker":
        from survidx.model.context.record import Context
        from survidx.search.context import ContextTerm
        from survidx.search.ranking import Ranker

        term = None
        if "context/travel" in self.base:  # format 1 has none
            term = ContextTerm(Context.from_arrays(self._learned_arrays("context")), self.model, self.clips)
        return Ranker(self.model, self.has_label("group"), term, self.clips["is_person"][:])

    @cached_property
    def placements(self) -> NDArray[np.void]:
        if "placements" in self.arrays:
            return np.asarray(self.arrays["placements"][:])
        from survidx.pipeline.catalogue.coverage import placements  # format 1 has none
        from survidx.pipeline.scan.placing import checked_settings, place

        return placements(place(self.recordings(), checked_settings(self.folder)), self.about.cameras)

    def coverage(self, camera: int, *states: CoverageState) -> Floats:
        """(n, 2): a camera's spans of UTC seconds in these states. Damaged ones lie on top of the others."""
        spans = self.arrays["coverage"][:]
        spans = spans[(spans["camera"] == camera) & np.isin(spans["state"], list(map(COVERAGE_STATES.index, states)))]
        return np.column_stack([spans["from_utc_s"], spans["to_utc_s"]])

    def taught(self) -> Taught:
        """The taught links, read again whenever the feedback changes, so a lesson counts in the next query."""
        version = version_of(self.folder.feedback_file)
        if self._taught is None or self._taught[0] != version:
            lessons = Feedback(self.folder).lessons()
            self._taught = version, Taught.from_lessons(lessons, lambda anchor: row_in(self, anchor))
        return self._taught[1]

    def rank(
        self,
        images: Sequence[Image],
        rows: Sequence[int],
        from_camera: int | None,
        allowed: NDArray[np.bool_] | None,
        method: Method = "blend",
        *,
        top: int,
    ) -> "Ranking":
        """As `Ranker.rank`, with what has been taught of that person."""
        same, different = self.taught().about(rows)
        apart = None
        if self.holds_withdrawn_lessons():  # the model's cannot-links hold them too
            links = self.taught().with_inferred(self.arrays["cannot_links"][:])
            apart = links[:, ::-1][np.isin(links, [*rows, *same])]
        return self.ranker.rank(
            images=images,
            rows=rows,
            from_camera=from_camera,
            allowed=allowed,
            same=same,
            different=different,
            apart=apart,
            method=method,
            top=top,
        )

    def is_unsure(self) -> NDArray[np.bool_]:
        """A mask of the clips that no words make likely."""
        # A group's top may be one person's and its trousers another's. Night vision shows all clothes as grey.
        return np.asarray(self.has_label("group") | ~self.clips["is_person"][:] | ~self.clips["has_colour"][:])

    def holds_withdrawn_lessons(self) -> bool:
        """Whether the model has learned from a lesson that has since been taken back or overruled."""
        return bool(self.about.taught_rows) and not self._learned.follows_from(self.taught())

    @cached_property
    def _learned(self) -> Taught:
        lessons = Feedback(self.folder).first(self.about.feedback_lines).lessons()
        return Taught.from_lessons(lessons, lambda anchor: row_in(self, anchor))

    def lesson_notes(self) -> tuple[str, ...]:
        """What every answer that rests on the model has to say about the lessons."""
        return (WITHDRAWN,) if self.holds_withdrawn_lessons() else ()

    def rows_of(self, ids: Iterable[str] | str) -> list[int]:
        """The rows of the clips with these ids, or unique prefixes of ids."""
        rows = []
        for typed in [ids] if isinstance(ids, str) else ids:
            found = self.rows_with_prefix(typed.strip().lower()) if typed.strip() else []
            if not found:
                raise SurvidxError(f"{typed}: no clip in {self.folder.path} has this id; `survidx clips` lists them")
            if len(found) > 1:
                raise SurvidxError(f"{typed}: the ids of {len(found)} clips begin so; type more of it")
            rows += found
        return rows

    def clips_at(self, rows: Sequence[int] | NDArray[np.integer], boxes: bool = False) -> list[Clip]:
        names = "id camera recording start_utc_s utc_offset_s time_source offset_s duration_s is_person has_colour"
        columns = [self.clips[name][np.asarray(rows, np.int64)].tolist() for name in names.split()]
        recording_at = cache(self.recording)
        clips = []
        for row, label, *values in zip(rows, self.labels(rows), *columns, strict=True):
            clip_id, camera, number, start_utc_s, utc_offset_s, source, offset_s, duration_s, is_person, colour = values
            zone = timezone(timedelta(seconds=utc_offset_s))
            clips.append(
                Clip(
                    id=clip_id.decode(),
                    camera=self.about.cameras[camera],
                    video=recording_at(number).path,
                    start=datetime.fromtimestamp(round(start_utc_s, 3), zone) if source else None,
                    time_source=TIME_SOURCES[source],
                    offset_s=offset_s,
                    duration_s=round(duration_s, 3),
                    kind="person" if is_person else "other",
                    label=label,
                    has_colour=colour,
                    has_video=recording_at(number).is_present and not recording_at(number).is_crops,
                    boxes=self._rounded_boxes(int(row)) if boxes else None,
                )
            )
        return clips

    def _rounded_boxes(self, row: int) -> tuple[tuple[float, int, int, int, int], ...]:
        boxes = self.boxes(row).tolist()
        return tuple((max(0.0, round(s, 3)), round(x), round(y), round(w), round(h)) for s, x, y, w, h in boxes)


def open_index(path: PathLike | None) -> OpenIndex:
    """The index as last published. It stays open for the next call, until a newer one replaces it."""
    folder = IndexFolder.at(path)
    return _opened(folder, edition_of(folder))


def edition_of(folder: IndexFolder) -> str:
    """A token that changes with every publication."""
    return version_of(folder.index_file) + version_of(folder.recent_file)


def version_of(path: Path) -> str:
    """A token that changes whenever the file is replaced or grows. Empty if there is no file."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return ""
    return f"{status.st_ino:x}-{status.st_size:x}-{status.st_mtime_ns:x}"


@lru_cache(maxsize=1)
def _opened(folder: IndexFolder, _edition: str) -> OpenIndex:
    log.debug("opening %s", folder.index_file)
    return OpenIndex(folder, open_base=lambda path: _opened_base(path, version_of(path)))


@lru_cache(maxsize=1)
def _opened_base(path: Path, _version: str) -> StoredFile:
    """What has been read of index.h5 outlasts the rounds of `watch`."""
    return StoredFile.open(path)


def reads_segments(job: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Retry a job once on `DamagedIndexError`: readers take no lock, so a writer may have replaced a segment."""

    @wraps(job)
    def again_if_overtaken(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return job(*args, **kwargs)
        except DamagedIndexError:
            _opened.cache_clear()
            _opened_base.cache_clear()
            return job(*args, **kwargs)

    return again_if_overtaken
