"""Contact sheets: rows of labelled crops in one picture."""

import io
import textwrap
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont, ImageOps

from survidx.errors import UsageError
from survidx.records import Box, Image, PathLike
from survidx.render.outputs import writable, write_output
from survidx.render.text import counted, printable, start_time, what_it_shows
from survidx.results import Clip, Match, Person

CropOf = Callable[[Clip], bytes]  # the JPEG that stands for a clip
COLUMNS, MAX_ROWS, MAX_MATCHES = 11, 100, 950
MAX_PEOPLE, CLIPS_PER_PERSON = 200, 6
ASPECT = 1.5  # the width that a sheet of people aims at, in heights
_THUMB_PX, _THUMB_TILE_PX, _CARD_PADDING_PX, _CARD_HEADING_PX = (100, 160), (104, 212), 8, 36
_CARD_HEIGHT_PX = _CARD_HEADING_PX + _THUMB_TILE_PX[1] + _CARD_PADDING_PX
_PICTURE_PX, _TILE_PX, _MARGIN_PX, _LINE_PX = (112, 200), (126, 282), 14, 16
_PAPER, _PANEL, _INK, _FAINT = "#16191e", "#242932", "#e9ecf1", "#98a1b0"
_LIKELY, _POSSIBLE, _ASKED = "#4cd38a", "#f0b849", "#6cb2ff"


class Tile(NamedTuple):
    picture: Pillow.Image | None
    lines: Sequence[str]
    accent: str = ""


def sheet_path(path: PathLike, inputs: Sequence[PathLike] = ()) -> Path:
    if Path(path).suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise UsageError(f"{path}: a sheet is a picture; end its name in .png or .jpg")
    return writable(path, inputs)


def query_rows(
    pictures: Sequence[Image], clips: Sequence[Clip], words: str | None, matches: Sequence[Match], crop_of: CropOf
) -> list[list[Tile]]:
    """Tiles of the query's pictures, clips and words, then of its matches, wrapped into rows."""
    tiles = [Tile(Pillow.fromarray(picture[..., ::-1]), ["query"], _ASKED) for picture in pictures]
    tiles += [_tile(clip, "query", _ASKED, crop_of) for clip in clips]
    tiles += [Tile(None, ["query", *textwrap.wrap(words, 20, max_lines=10)], _ASKED)] if words else []
    for rank, match in enumerate(matches[:MAX_MATCHES], 1):
        verdict, accent = (
            ("likely", _LIKELY) if match.likely else ("possible", _POSSIBLE) if match.possible else ("", "")
        )
        tiles.append(_tile(match, f"{rank}.  {match.score:.2f}  {verdict}".strip(), accent, crop_of))
    return _wrapped(tiles, len(matches) - MAX_MATCHES)


def clip_rows(clips: Sequence[Clip], crop_of: CropOf) -> list[list[Tile]]:
    """Tiles of the first clips, numbered from 1, wrapped into rows."""
    tiles = [_tile(clip, f"{number}.", "", crop_of) for number, clip in enumerate(clips[:MAX_MATCHES], 1)]
    return _wrapped(tiles or [Tile(None, ["no clips"])], len(clips) - MAX_MATCHES)


def box_rows(picture: Image, boxes: Sequence[Box]) -> list[list[Tile]]:
    """Tiles of what these boxes hold of a picture, numbered from 1, wrapped into rows."""
    whole = Pillow.fromarray(picture[..., ::-1])
    return _wrapped(
        [
            Tile(whole.crop((x, y, x + width, y + height)), [f"{number}.", f"{x},{y},{width},{height}"])
            for number, (x, y, width, height) in enumerate(boxes, 1)
        ]
    )


def _wrapped(tiles: list[Tile], left_out: int = 0) -> list[list[Tile]]:
    if left_out > 0:
        tiles = [*tiles, Tile(None, [f"{left_out:,} more", "not drawn"])]
    return [tiles[first : first + COLUMNS] for first in range(0, len(tiles), COLUMNS)]


def person_card(number: int, person: Person, shown: Sequence[Clip], crop_of: CropOf) -> Pillow.Image:
    """A panel with the person's number and counts, and under them the clips `shown`."""
    width_px = len(shown) * _THUMB_TILE_PX[0] - (_THUMB_TILE_PX[0] - _THUMB_PX[0])
    card = Pillow.new("RGB", (width_px + 2 * _CARD_PADDING_PX, _CARD_HEIGHT_PX), _PANEL)
    pen = ImageDraw.Draw(card)
    counts = [f"{len(shown)} of " * (len(shown) < len(person.clips)) + counted(len(person.clips), "clip")]
    counts += [counted(person.visits, "visit"), counted(len(person.cameras), "camera")] if len(shown) > 1 else []
    _write(pen, (_CARD_PADDING_PX, 4), [f"person {number}", ", ".join(counts)], width_px, _ASKED)
    for column, clip in enumerate(shown):
        left = _CARD_PADDING_PX + column * _THUMB_TILE_PX[0]
        picture = ImageOps.pad(Pillow.open(io.BytesIO(crop_of(clip))), _THUMB_PX, color=_PANEL)
        card.paste(picture, (left, _CARD_HEADING_PX + 2))
        lines = [f"{clip.camera}  {what_it_shows(clip)}", start_time(clip).rpartition(":")[0], clip.id]
        _write(pen, (left, _CARD_HEADING_PX + _THUMB_PX[1] + 6), list(filter(None, lines)), _THUMB_PX[0], _INK)
    return card


def write_cards(path: Path, cards: Sequence[Pillow.Image], heading: str) -> None:
    """Lay the cards out like words on a page about `ASPECT` times as wide as high, under a line of text."""
    row_px, widths_px = _CARD_HEIGHT_PX + _MARGIN_PX, [card.width + _MARGIN_PX for card in cards]
    page_px = max((ASPECT * row_px * sum(widths_px)) ** 0.5, 2 * max(widths_px, default=0))
    corners, left, top, right = [], 0, 0, round(_font().getlength(heading)) + _MARGIN_PX
    for width_px in widths_px:
        if left + width_px > page_px:
            left, top = 0, top + row_px
        corners.append((_MARGIN_PX + left, 2 * _MARGIN_PX + _LINE_PX + top))
        left += width_px
        right = max(right, left)
    sheet = Pillow.new("RGB", (_MARGIN_PX + right, 2 * _MARGIN_PX + _LINE_PX + top + row_px * bool(cards)), _PAPER)
    ImageDraw.Draw(sheet).text((_MARGIN_PX, _MARGIN_PX), heading, _INK, _font())
    for card, corner in zip(cards, corners, strict=True):
        sheet.paste(card, corner)
    _save(sheet, path)


def _tile(clip: Clip, heading: str, accent: str, crop_of: CropOf) -> Tile:
    lines = [f"{heading}  {what_it_shows(clip)}".strip(), clip.camera, start_time(clip), clip.id]
    return Tile(Pillow.open(io.BytesIO(crop_of(clip))), list(dict.fromkeys(lines)), accent)


def write_sheet(path: Path, rows: Sequence[Sequence[Tile]]) -> None:
    if len(rows) > MAX_ROWS:
        rows = [*rows[:MAX_ROWS], [Tile(None, [counted(len(rows) - MAX_ROWS, "more row"), "not drawn"])]]
    size = _TILE_PX[0] * max(map(len, rows)) + _MARGIN_PX, _TILE_PX[1] * len(rows) + _MARGIN_PX
    sheet = Pillow.new("RGB", size, _PAPER)
    pen = ImageDraw.Draw(sheet)
    for row, tiles in enumerate(rows):
        for column, tile in enumerate(tiles):
            left, top = _MARGIN_PX + column * _TILE_PX[0], _MARGIN_PX + row * _TILE_PX[1]
            if tile.picture:
                sheet.paste(ImageOps.pad(tile.picture, _PICTURE_PX, color=_PANEL), (left, top))
                if tile.accent:
                    pen.rectangle(
                        (left, top, left + _PICTURE_PX[0] - 1, top + _PICTURE_PX[1] - 1), None, tile.accent, 3
                    )
            text_top = top + (_PICTURE_PX[1] + 5 if tile.picture else _PICTURE_PX[1] // 3)
            _write(pen, (left, text_top), tile.lines, _TILE_PX[0] - 6, tile.accent or _INK)
    _save(sheet, path)


def _save(sheet: Pillow.Image, path: Path) -> None:
    content = io.BytesIO()
    sheet.save(content, Pillow.registered_extensions()[path.suffix.lower()])
    write_output(path, content.getvalue())


def _write(pen: ImageDraw.ImageDraw, corner: tuple[int, int], lines: Sequence[str], width_px: int, ink: str) -> None:
    """Write the first line in `ink` and the others faintly, each cut to the width."""
    for number, line in enumerate(printable(line.strip())[:60] for line in lines):
        while _font().getlength(line) > width_px:
            line = line[:-2] + "…"
        pen.text((corner[0], corner[1] + number * _LINE_PX), line, _FAINT if number else ink, _font())


@cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(11)
