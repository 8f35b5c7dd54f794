"""How the person to look for is named: the options that `query`, `export` and `lookout add` share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, NamedTuple, TypeVar

from typer import Argument, Option

import survidx
from survidx.cli.output import CLIP_COLUMNS, clip_cells, print_json, print_table, warn
from survidx.errors import SurvidxError, UsageError
from survidx.records import Box, Method
from survidx.render.text import clock_time, parse_box, what_it_shows

Offer = TypeVar("Offer")

Images = Annotated[list[str] | None, Argument(metavar="IMAGE", help="Pictures of the person, or a screenshot.")]
Video = Annotated[str | None, Option("--video", metavar="FILE", help="The indexed video that --at is in.")]
Ranking = Annotated[Method, Option("--method", help="How to rank; blend does best.")]


class Who(NamedTuple):
    """The options that point a person out, beside images and clips."""

    box: Annotated[
        str | None, Option("--box", metavar="X,Y,W,H", help="Where the person is in the image, in pixels.")
    ] = None
    from_camera: Annotated[
        str | None, Option("--from-camera", metavar="NAME", help="The camera that the image or --at is from.")
    ] = None
    at: Annotated[
        str | None,
        Option("--at", metavar="TIME", help="The person in view then; with --video, a position such as 1:23."),
    ] = None
    video: Video = None
    person: Annotated[
        int | None, Option("--person", metavar="N", help="Which of the people offered for a screenshot or for --at.")
    ] = None
    wearing: Annotated[
        str | None, Option("--wearing", metavar="WORDS", help="Such as 'man in a red top and jeans'.")
    ] = None

    def pointed_out(self, images: Sequence[str], index: str | None) -> tuple[Box | None, list[str]]:
        """The box in the image, if any, and the one clip that --at means, if it was given. --person chooses either."""
        if self.video and not self.at:
            raise UsageError("--video needs a position; add --at, such as --at 1:23")
        box = None if self.box is None else parse_box(self.box, "--box ")
        if self.at:
            return box, [_clip_at(self.at, self.from_camera, self.video, self.person, index).id]
        if self.person is None:
            return box, []
        if len(images) != 1 or box:
            raise UsageError(
                "--person chooses among those in one screenshot, or in view --at a moment; leave out the rest"
            )
        found = survidx.find_people(images[0], from_camera=self.from_camera, index=index)
        if not found or not found.boxes:
            raise SurvidxError(f"{images[0]}: no people were found in it to choose from; mark one with --box X,Y,W,H")
        return _numbered(found.boxes, self.person), []


def _clip_at(at: str, camera: str | None, video: str | None, person: int | None, index: str | None) -> "survidx.Clip":
    found = survidx.clips_at(at, camera=camera, video=video, index=index)
    found = [clip for clip in found if clip.kind == "person"] or found
    if not found:
        raise SurvidxError(
            f"--at {at}: no clip was found within a minute of then; `survidx status` shows what is indexed"
        )
    if person is None and len(found) > 1:
        choices = [survidx.Choice(number=number, clip=clip) for number, clip in enumerate(found, 1)]
        anywhere = "" if camera or video else ", under any camera unless --from-camera names one"
        raise survidx.SeveralPeopleError(f"--at {at}: {len(found)} clips are from about then{anywhere}", choices)
    clip = found[0] if person is None else _numbered(found, person)
    told = ", ".join(filter(None, (clip.camera, clock_time(clip.start), what_it_shows(clip))))
    warn(f"searching with --clip {clip.id} ({told})", "note")
    return clip


def _numbered(offered: Sequence[Offer], person: int) -> Offer:
    if not 1 <= person <= len(offered):
        raise UsageError(f"--person {person}: choose from 1 to {len(offered)}; leave it out to have them listed")
    return offered[person - 1]


@contextmanager
def offering(as_json: bool, sheet: Path | None, index: str | None) -> Iterator[None]:
    """If the block finds several people where one is needed, print them by number, draw them, and fail."""
    try:
        yield
    except survidx.SeveralPeopleError as several:
        choices = several.choices
        if as_json:
            print_json({"error": str(several), "image": several.image, "choices": choices})
        elif several.image is None:
            print_table(("person", *CLIP_COLUMNS), [(it.number, *clip_cells(it.clip)) for it in choices if it.clip])
        else:
            print_table(("person", "--box"), [(it.number, ",".join(map(str, it.box))) for it in choices if it.box])
        if sheet:
            from survidx.jobs import draw

            draw.choices_sheet(sheet, several, index)
        warn(f"{sheet} shows them" if sheet else "`survidx query` with --sheet FILE.png shows them", "note")
        raise
