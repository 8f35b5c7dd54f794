"""Keep, list and remove lookouts: somebody, or something, to be told about."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from survidx.errors import SurvidxError, UsageError, suggest
from survidx.jobs.common.alerting import trouble_of
from survidx.jobs.common.judging import filter_of
from survidx.jobs.common.reading import OpenIndex, open_index, reads_segments
from survidx.jobs.common.subject import ImageSource, listed, person_in
from survidx.jobs.common.visits import seen_at
from survidx.records import Box, PathLike
from survidx.search.filters import Filter, camera_number, chosen_cameras, min_stay_s, span_of, zone_of
from survidx.store.folder import IndexFolder
from survidx.store.lookouts import Example, KeptLookout, read_alerts, read_lookouts, write_alerts, write_lookouts
from survidx.vision.crops import encode_crop, has_colour

LONGEST_NAME = 60
MAX_LOOKOUTS = 50  # each costs a query for every round of new footage
MAX_EXAMPLES = 20  # that a lookout begins with; it also keeps as many of its latest Sames
CROPS_KEPT = 6  # of a clip, for when that has gone


@dataclass(frozen=True, kw_only=True)
class Lookout:
    """Somebody to be told about. With neither a person nor words, it tells of every clip that `where` keeps."""

    name: str
    added: datetime
    is_of_person: bool  # shown by photos or clips; only then do its alerts take a verdict
    photos: int
    clips: tuple[str, ...]  # the ids that they had when they were added, those of its Sames too
    wearing: str | None
    where: Filter
    trouble: str | None  # why it may not tell of all that it should
    notes: tuple[str, ...] = ()  # from `add_lookout`: what to know before trusting it


def lookouts(*, index: PathLike | None = None) -> list[Lookout]:
    """The lookouts, oldest first."""
    return [_public(open_index(index), lookout) for lookout in read_lookouts(IndexFolder.at(index).require())]


@reads_segments
def add_lookout(
    name: str,
    images: Sequence[ImageSource] | ImageSource = (),
    *,
    clips: Sequence[str] = (),
    wearing: str | None = None,
    box: Box | None = None,
    from_camera: str | None = None,
    where: Filter | None = None,
    index: PathLike | None = None,
) -> Lookout:
    """Raise an alert for each likely visit among the clips that are indexed from now on.

    The arguments are those of `query`, but `where` alone is enough. The lookout keeps its own copy of the pictures.
    """
    name, sources, where = " ".join(name.split()), listed(images), where or Filter()
    opened = open_index(index)
    rows = list(dict.fromkeys(opened.rows_of(clips)))
    _check_request(name, len(sources), len(rows), wearing, box, where)
    camera = None if from_camera is None else camera_number(opened, from_camera)
    subjects = [person_in(opened, source, box, camera) for source in sources]
    cameras = opened.about.cameras
    examples = [Example([encode_crop(s.image)], None if s.camera is None else cameras[s.camera]) for s in subjects]
    examples += [example_at(opened, row) for row in rows]
    notes = [subject.note for subject in subjects if subject.note]
    if subjects:  # a model that is away is better refused now than found out later
        opened.rank([subjects[0].image], (), subjects[0].camera, None, top=1)
    if wearing is not None:
        from survidx.search.description import read_description

        notes.append(read_description(wearing).note)
    elif not examples and not (where.kind or where.label):
        notes.append("it tells of all that moves, vehicles and animals too; --kind person keeps to people")
    elif examples and not (any(has_colour([s.image]) for s in subjects) or opened.clips["has_colour"][:][rows].any()):
        notes.append("its pictures have no colour (night vision or grey), so it cannot know the person by day")
    lookout = KeptLookout(
        key=secrets.token_hex(6),
        name=name,
        added=datetime.now().astimezone().isoformat("T", "seconds"),
        where=_settled(opened, where),
        wearing=wearing,
        is_of_person=bool(examples),
        examples=examples,
    )
    with opened.folder.alerting():
        kept = read_lookouts(opened.folder)
        if any(other.name.casefold() == name.casefold() for other in kept):
            raise SurvidxError(f"{name}: a lookout has this name; choose another, or remove that first")
        if len(kept) >= MAX_LOOKOUTS:
            raise SurvidxError(f"{name}: an index holds up to {MAX_LOOKOUTS} lookouts; remove one first")
        write_lookouts(opened.folder, [*kept, lookout])
    return replace(_public(opened, lookout), notes=tuple(notes))


def remove_lookout(name: str, *, index: PathLike | None = None) -> Lookout:
    """Remove a lookout with its pictures and alerts, and return it. What its verdicts taught stays."""
    folder = IndexFolder.at(index).require()
    with folder.alerting():
        lookout = lookout_named(kept := read_lookouts(folder), name)
        others, alerts = [other for other in kept if other is not lookout], read_alerts(folder)
        keys = {other.key for other in others}
        write_alerts(folder, replace(alerts, kept=[alert for alert in alerts.kept if alert.lookout in keys]))
        write_lookouts(folder, others)
    return _public(open_index(index), lookout)


def lookout_pictures(name: str, *, index: PathLike | None = None) -> list[bytes]:
    """One JPEG for each photo and clip that a lookout holds."""
    lookout = lookout_named(read_lookouts(IndexFolder.at(index).require()), name)
    return [example.pictures[0] for example in lookout.examples]


def lookout_named(kept: Sequence[KeptLookout], name: str) -> KeptLookout:
    """The lookout with this name, in any case."""
    for lookout in kept:
        if lookout.name.casefold() == " ".join(name.split()).casefold():
            return lookout
    raise SurvidxError(f"{name}: no lookout has this name; {suggest(name, (lookout.name for lookout in kept))}")


def example_at(opened: OpenIndex, row: int, alert: int | None = None) -> Example:
    seen = seen_at(opened, row)
    if seen.anchor.label == "group":
        raise SurvidxError(f"{seen.anchor.id}: this clip shows a group; choose a clip or a picture of the one person")
    return Example(opened.crops_jpeg(row)[:CROPS_KEPT], seen.camera, seen, alert)


def _check_request(name: str, images: int, clips: int, wearing: str | None, box: Box | None, where: Filter) -> None:
    if not name or len(name) > LONGEST_NAME or not name.isprintable():
        raise UsageError(f"{name!r} cannot be a lookout's name; give up to {LONGEST_NAME} characters, such as red-coat")
    if wearing is not None and images + clips:
        raise UsageError("--wearing looks out by words alone; leave out the images and clips")
    if wearing is None and not images + clips and where == Filter():
        raise UsageError(
            f"{name}: there is nothing to look out for; after the name, give an image, --clip ID, --wearing WORDS or "
            "a filter such as --camera"
        )
    if images + clips > MAX_EXAMPLES:
        raise UsageError(f"a lookout takes up to {MAX_EXAMPLES} images and clips; give the clearest")
    if box is not None and images != 1:
        raise UsageError("--box cuts the person out of one image; give exactly one")


def _settled(opened: OpenIndex, where: Filter) -> dict[str, object]:
    """The filter's fields as they are meant now: `today` stays this day, and an area's shares keep their camera."""
    cameras = chosen_cameras(opened, where)
    since, until = span_of(where.since, where.until, zone_of(opened, cameras))
    is_named = isinstance(where.area, str)  # such an area follows its camera to another name
    return vars(where) | {
        "cameras": [] if is_named else [opened.about.cameras[camera] for camera in cameras],
        "since": since and since.isoformat(),
        "until": until and until.isoformat(),
        "min_stay": min_stay_s(where) or None,
    }


def _public(opened: OpenIndex, lookout: KeptLookout) -> Lookout:
    return Lookout(
        name=lookout.name,
        added=datetime.fromisoformat(lookout.added),
        is_of_person=lookout.is_of_person,
        photos=sum(example.clip is None for example in lookout.examples),
        clips=tuple(example.clip.anchor.id for example in lookout.examples if example.clip),
        wearing=lookout.wearing,
        where=filter_of(lookout),
        trouble=trouble_of(opened, lookout),
    )
