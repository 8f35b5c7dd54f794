"""Where else, and when, was this person?"""

import logging
from collections.abc import Iterator, Sequence
from typing import get_args

import numpy as np

from survidx.errors import UsageError, suggest
from survidx.jobs.common.reading import OpenIndex, open_index, reads_segments
from survidx.jobs.common.subject import ImageSource, listed, person_in
from survidx.records import Box, Image, Method, PathLike
from survidx.results import Answer, Match
from survidx.search.filters import STAY_NOTE, Filter, allowed, camera_number, chosen_cameras, span_utc_s
from survidx.search.possible import possible
from survidx.search.ranking import Ranking
from survidx.vision.crops import has_colour

MAX_EXAMPLES = 100
UNSEEN_SHARE = 0.05  # of the asked time; more than this without footage is worth a note
OLD_MODEL = "release 1.0.0 made this index, so right matches may score too low until the next `survidx reindex`"

log = logging.getLogger(__name__)


@reads_segments
def query(
    images: Sequence[ImageSource] | ImageSource = (),
    *,
    clips: Sequence[str] = (),
    wearing: str | None = None,
    box: Box | None = None,
    from_camera: str | None = None,
    where: Filter | None = None,
    method: Method = "blend",
    top: int = 10,
    index: PathLike | None = None,
) -> Answer:
    """Rank the clips that `where` keeps by how much they look like one person.

    Show that person by `images` (paths, files' bytes or BGR arrays) and `clips` (ids), in any mix, or describe
    them by `wearing`; the first note then says how the words were read. `box` cuts the person out of a single
    image. A clip never matches itself.
    """
    sources = listed(images)
    _check_request(len(sources), 1 if isinstance(clips, str) else len(clips), wearing, box, method, top)
    opened = open_index(index)
    mask = allowed(opened, where)
    log.info("searching %s, which holds %d clips", opened.folder.path, len(opened))
    if wearing is not None:
        from survidx.search.description import read_description
        from survidx.search.wearing import rank_wearing

        said = read_description(wearing)
        ranking = rank_wearing(opened.model, said.wanted, mask, top, opened.is_unsure())
        return _answer(opened, ranking, [said.note], True, where)

    rows = opened.rows_of(clips)
    camera = None if from_camera is None else camera_number(opened, from_camera)
    pictures: list[Image] = []
    notes = [
        f"the clip {clip.id} shows a group, whose colours are mixed, so its matches say little about any one of them; "
        "search with a picture of that person instead"
        for clip in opened.clips_at(rows)
        if clip.label == "group"
    ]
    for source in sources:
        subject = person_in(opened, source, box, camera)
        pictures.append(subject.image)
        notes += [subject.note] if subject.note else []
        camera = subject.camera if len(sources) == 1 else camera
    notes += opened.lesson_notes()
    notes += [OLD_MODEL] * (opened.model.first is opened.model.whitened)
    ranking = opened.rank(pictures, rows, camera, mask, method, top=top)
    log.debug("ranked by %s from %d pictures and %d clips", method, len(pictures), len(rows))
    in_colour = (bool(pictures) and has_colour(pictures)) or any(opened.clips["has_colour"][row] for row in rows)
    return _answer(opened, ranking, notes, in_colour, where, opened.taught().about(rows)[0])


def _check_request(images: int, clips: int, wearing: str | None, box: Box | None, method: str, top: int) -> None:
    if wearing is not None and images + clips:
        raise UsageError("--wearing searches by words alone; leave out the images and clips")
    if wearing is None and not images + clips:
        raise UsageError("there is nobody to look for; give an image, --clip ID, --at TIME or --wearing WORDS")
    if images + clips > MAX_EXAMPLES:
        raise UsageError(f"one query takes up to {MAX_EXAMPLES} images and clips; for one query each, add --each")
    if box is not None and images != 1:
        raise UsageError("--box cuts the person out of one image; give exactly one, or add --each")
    if method not in get_args(Method):
        raise UsageError(f"{method}: no such method; {suggest(method, get_args(Method))}")
    if top < 1:
        raise UsageError(f"--top {top}: ask for at least one match")


def _answer(
    opened: OpenIndex,
    ranking: Ranking,
    notes: list[str],
    in_colour: bool,
    where: Filter | None,
    same: Sequence[int] = (),
) -> Answer:
    verdicts = ranking.scores, ranking.likely, possible(ranking), np.isin(ranking.rows, same)
    clips = opened.clips_at(ranking.rows)
    matches = tuple(
        Match(**vars(clip), score=round(score, 4), likely=is_likely, possible=is_possible, taught=is_taught)
        for clip, score, is_likely, is_possible, is_taught in zip(clips, *(v.tolist() for v in verdicts), strict=True)
    )
    if not in_colour:
        notes.append("the query has no colour (night vision or grey), so colour cannot match it to clips by day")
    elif not all(match.has_colour for match in matches):
        notes.append("some matches were filmed without colour (night vision), so colour cannot match them by day")
    return Answer(matches=matches, notes=(*notes, *not_looked_at(opened, where)))


def not_looked_at(opened: OpenIndex, where: Filter | None) -> Iterator[str]:
    """Notes on why a search with this filter may miss somebody."""
    if not opened.about.built_from:
        yield "some footage has not been looked at yet; `survidx status` shows which"
    if where is not None and where.min_stay is not None:
        yield STAY_NOTE
    if where is None or (where.since is None and where.until is None):
        return
    since_s, until_s = span_utc_s(opened, where)
    asked_s = until_s - since_s if np.isfinite(until_s - since_s) else 0

    def seen_s(camera: int) -> float:
        read, damaged = opened.coverage(camera, "decoded", "skimmed"), opened.coverage(camera, "damaged")
        return float(np.diff(read.clip(since_s, until_s)).sum() - np.diff(damaged.clip(since_s, until_s)).sum())

    cameras = chosen_cameras(opened, where) or range(len(opened.about.cameras))
    unseen = [camera for camera in cameras if seen_s(camera) <= (1 - UNSEEN_SHARE) * asked_s]
    if unseen:
        names = ", ".join(opened.about.cameras[camera] for camera in unseen)
        yield f"the index lacks footage for some or all of that time from: {names}; `survidx status` shows the gaps"
