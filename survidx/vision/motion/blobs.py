"""From a mask of changed pixels to boxes around things, without their shadows and one for each walker."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from survidx.vision import boxes
from survidx.vision.boxes import Rect
from survidx.vision.detections import STRIPES, Detection
from survidx.vision.motion import reflections
from survidx.vision.motion.planes import SQUARE, Plane, Planes

_MAX_BLOBS = 60  # more is a blizzard; the largest are kept
_FACE_ROWS = 0.06, 0.18  # from and to, as shares of a figure's height
_MID_GREY = 128
_EXPOSURE_STEP_PX = 8  # between the pixels that measure the scene's brightness: speed against steadiness
_DARK_LEVELS = 8  # added to that brightness: more amplifies a night scene's noise less, and corrects it less

# Things against light. Light and cloud shadows fade out, while things end at an edge.
_MIN_SHARP_OUTLINE = 0.4  # share of an outline off the picture's border: more drops faint people, less keeps light
_PLAINLY_SHARP_OUTLINE = 0.8  # share of a whole outline from which that test is skipped, for speed
_MIN_PATTERN_PIXELS = 200  # fewer match the background's pattern by chance; more lets small lights pass as things
_FAINT_SLOPE = 40  # Sobel units at which an edge counts half: less gives noise a say, more lets one edge decide
_SAME_PATTERN = 0.6  # correlation of gradients: less takes people for light, more takes light for people

# Ghosts: the marks of things that have left the background.
_MAX_GHOST_STIR = 0.1  # share of pixels that move: more risks slow people, less keeps ghosts in noisy pictures
_GHOST_EDGE_RATIO = 1.5  # the outline's contrast in the background over that in the picture: less erases faint people
_EDGE_REACH_PX = 2  # to each side of an outline: enough to span blur, too little to reach the next edge

# Stacking the pieces of one person. Looser values also join people who stand behind each other.
_MIN_STACK_OVERLAP = 0.6  # share of the narrower piece's width
_MAX_STUMP_ASPECT = 1.6  # height over width, below which a piece is no whole person
_MAX_STUMP_HEIGHT = 0.35  # likewise, as a share of the other piece's height
_MAX_STUMP_GAP = 0.15  # share of the joint height, if one piece is a stump
_MAX_SEAM_GAP = 0.04  # share of the joint height, between any two pieces
_MAX_STACK_ASPECT = 5  # height over width of a stack with a stump

# Trimming shadows. Stricter values cut off limbs; looser ones leave ground in the box.
_SHADOW_WEIGHT = 0.3  # what a pixel that may be shadow counts, against 1 for a solid one
_MIN_COLUMN_WEIGHT = 0.15  # share of the heaviest column's weight
_UPRIGHT_COLUMN = 0.6  # share of the tallest column's height from which a column stays, whatever its weight

# Splitting people who walk side by side. Looser values cut one person in two; stricter ones leave pairs whole.
_MAX_SPLIT_CLUTTER = 0.3  # share of a blob on restless ground, since leaves make valleys too
_MIN_PAIR_WIDTH = 0.55  # in heights of the tallest column
_MIN_PEAK_HEIGHT = 0.55  # of the lower figure, in heights of the tallest column
_MAX_VALLEY_HEIGHT = 0.6  # in heights of the lower figure
_MIN_FIGURE_WIDTH = 0.22  # in heights of the lower figure
_MAX_NOTCH_SPAN = 0.9  # the valley's reach from top to bottom, as a share of the lower figure's


@dataclass(frozen=True, eq=False)
class Clues:
    """A picture, its background, and masks of 0 and 255."""

    picture: Planes
    scene: Planes
    change: Plane  # by how many levels they differ
    mask: Plane  # changed
    solid: Plane  # changed in a way that a shadow cannot
    sharp: Plane  # the change has an edge here
    stirring: Plane  # differs from the picture before
    restless: Plane  # never keeps still, like leaves


@dataclass(frozen=True, eq=False)
class Blob(Detection):
    """A connected area of change. It is a detection unless nothing is there."""

    is_light: bool  # nothing is there: the background shows through
    has_left: bool  # nothing is there: the background holds something that has gone


def find_blobs(clues: Clues, min_height_px: float) -> dict[Blob, Plane]:
    """Return the blobs of at least this height, with their shapes: pieces stacked, shadows cut, neighbours split."""
    outlines, glows = _outlines(clues.mask, clues.sharp, min_height_px)
    if glows:  # somebody may stand in the light
        lit = cv2.drawContours(np.zeros_like(clues.mask), glows, -1, 255, cv2.FILLED)
        within, _ = _outlines(lit & clues.mask & clues.solid, clues.sharp, min_height_px)
        outlines += [o for o in within if np.ptp(o[..., 1]) > _MAX_STUMP_ASPECT * np.ptp(o[..., 0])]
    exposure = exposure_of(clues.scene)
    blobs: dict[Blob, Plane] = {}
    contrasts: dict[Rect, float] = {}
    for rect, stack in _stack(outlines):
        if boxes.stature(rect) < min_height_px:
            continue
        left, top, right, bottom = map(int, rect)
        where = np.s_[top:bottom, left:right]
        shape = np.zeros((bottom - top, right - left), np.uint8)
        cv2.drawContours(shape, stack, -1, 255, cv2.FILLED, offset=(-left, -top))
        stir, clutter = (cv2.mean(mask[where], shape)[0] / 255 for mask in (clues.stirring, clues.restless))
        is_light = _is_see_through(clues, where, shape)
        has_left = stir < _MAX_GHOST_STIR and _has_left(np.concatenate(stack)[:, 0], clues)
        shape[reflections.rows_above_reflection(shape, clues.change[where]) :] = 0
        filled = column_heights(shape)
        body = _without_shadow(filled, column_heights(shape & clues.solid[where]))
        for columns in _split(shape, filled, body) if clutter < _MAX_SPLIT_CLUTTER else [body]:
            _, first, _, rows = cv2.boundingRect(shape[:, columns])
            box = left + columns.start, top + first, left + columns.stop, top + first + rows
            if rows and boxes.stature(box) >= min_height_px:
                figure = shape[first : first + rows, columns]
                colour = stripe_colours(clues.picture[:, box[1] : box[3], box[0] : box[2]], figure) * exposure
                pixels, crown = cv2.countNonZero(figure), crown_of(figure)
                blob = Blob(box, rect, pixels, stir, clutter, colour, is_light, has_left, crown=crown)
                blobs[blob], contrasts[box] = figure, cv2.mean(clues.change[boxes.window(box)], figure)[0]
    return {
        blob: figure
        for blob, figure in blobs.items()
        if boxes.height(blob.rect) >= min_height_px or _is_alone(blob, blobs)
        if not any(reflections.is_reflection(blob.rect, contrasts[blob.rect], *other) for other in contrasts.items())
    }


def _is_alone(blob: Blob, blobs: Iterable[Blob]) -> bool:
    """Whether no other blob is within its length. Beside others, a flat blob is a shoulder or a shadow."""
    around = boxes.padded(blob.rect, boxes.width(blob.rect))
    return not any(boxes.overlap(around, other.rect) for other in blobs if other is not blob)


def _outlines(mask: Plane, sharp: Plane, min_length_px: float) -> tuple[list[NDArray[Any]], list[NDArray[Any]]]:
    """Return the outlines of things, and those of light. The longest come first."""
    things: list[NDArray[Any]] = []
    glows: list[NDArray[Any]] = []
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    for outline in sorted((o for o in outlines if len(o) >= min_length_px), key=len, reverse=True)[:_MAX_BLOBS]:
        (things if _is_sharp(outline, sharp) else glows).append(outline)
    return things, glows


def _is_sharp(outline: NDArray[Any], sharp: Plane) -> bool:
    """Whether enough of an outline lies on sharp edges for it to be a thing rather than light."""
    x, y = outline[:, 0].T
    if np.count_nonzero(sharp[y, x]) > _PLAINLY_SHARP_OUTLINE * len(outline):
        return True
    inner = (x > 0) & (y > 0) & (x < sharp.shape[1] - 1) & (y < sharp.shape[0] - 1)
    return bool(np.count_nonzero(sharp[y, x] & inner) >= _MIN_SHARP_OUTLINE * np.count_nonzero(inner))


def _stack(outlines: Sequence[NDArray[Any]]) -> list[tuple[Rect, list[NDArray[Any]]]]:
    """Gather outlines right above each other: clothes that match the background cut a person across."""
    stacks: list[tuple[Rect, list[NDArray[Any]]]] = []
    for outline in outlines:
        x, y, w, h = cv2.boundingRect(outline)
        rect = x, y, x + w, y + h
        for number, (other, members) in enumerate(stacks):
            across = min(rect[2], other[2]) - max(rect[0], other[0])
            if across < _MIN_STACK_OVERLAP * min(w, boxes.width(other)):
                continue
            both = boxes.union([rect, other])
            gap = boxes.height(both) - h - boxes.height(other)
            is_stump = min(h / w, boxes.height(other) / boxes.width(other)) < _MAX_STUMP_ASPECT
            is_stump |= h < _MAX_STUMP_HEIGHT * boxes.height(other)
            is_too_thin = boxes.height(both) >= _MAX_STACK_ASPECT * boxes.width(both)
            is_one = is_stump and gap < _MAX_STUMP_GAP * boxes.height(both) and not is_too_thin
            if is_one or 0 <= gap < _MAX_SEAM_GAP * boxes.height(both):
                stacks[number] = both, [*members, outline]
                break
        else:
            stacks.append((rect, [outline]))
    return stacks


def _is_see_through(clues: Clues, where: tuple[slice, slice], shape: NDArray[np.uint8]) -> bool:
    """Whether the background's own pattern still shows: a lamp lights the scene, while a thing hides it."""
    if shape.size < 2 * _MIN_PATTERN_PIXELS:
        return False
    inside = cv2.erode(shape & clues.mask[where], SQUARE, borderValue=(0,))
    if cv2.countNonZero(inside) < _MIN_PATTERN_PIXELS:
        return False
    both = np.array([cv2.spatialGradient(planes[1][where]) for planes in (clues.picture, clues.scene)])
    slopes = both.reshape(4, -1).compress(inside.ravel() > 0, axis=1).reshape(2, -1).astype(np.float32)
    # Strong edges are tamed, or one person would outweigh the wide pool of light that they stand in.
    now, before = slopes / (np.abs(slopes) + _FAINT_SLOPE)
    return bool(now @ before > _SAME_PATTERN * np.sqrt((now @ now) * (before @ before)))


def _has_left(outline: NDArray[Any], clues: Clues) -> bool:
    """Whether the outline is an edge of the background rather than of the picture."""
    rows, columns = clues.mask.shape
    x, y = outline.T
    reach = _EDGE_REACH_PX
    inner = (x >= reach) & (y >= reach) & (x < columns - reach) & (y < rows - reach)
    x, y = x[inner], y[inner]

    def edge(planes: Planes) -> float:
        across = np.abs(planes[:, y, x + reach].astype(np.int16) - planes[:, y, x - reach])
        down = np.abs(planes[:, y + reach, x].astype(np.int16) - planes[:, y - reach, x])
        return float(np.maximum(across, down).max(axis=0, initial=0).sum())

    return edge(clues.scene) > _GHOST_EDGE_RATIO * edge(clues.picture)


def column_heights(mask: Plane) -> NDArray[Any]:
    """The number of set pixels in each column."""
    return np.asarray(cv2.reduce(mask, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32F)[0] / 255)


def _without_shadow(filled: NDArray[Any], firm: NDArray[Any]) -> slice:
    """The columns in which something stands upright. A shadow lies flat."""
    weight = firm + _SHADOW_WEIGHT * (filled - firm)
    (kept,) = ((weight >= _MIN_COLUMN_WEIGHT * weight.max()) | (filled >= _UPRIGHT_COLUMN * filled.max())).nonzero()
    return slice(int(kept[0]), int(kept[-1]) + 1)


def _split(shape: Plane, filled: NDArray[Any], columns: slice) -> Iterator[slice]:
    """The columns of each figure, told apart by the valley between two walkers."""
    start, stop, profile = columns.start, columns.stop, filled[columns]
    tallest = float(profile.max())
    if stop - start > _MIN_PAIR_WIDTH * tallest:
        peak = np.minimum(np.maximum.accumulate(profile), np.maximum.accumulate(profile[::-1])[::-1])
        depth = np.where(peak > _MIN_PEAK_HEIGHT * tallest, profile / np.maximum(peak, 1), 1)
        cut = int(depth.argmin())
        are_both_wide = min(cut, len(profile) - cut) > _MIN_FIGURE_WIDTH * peak[cut]
        if depth[cut] < _MAX_VALLEY_HEIGHT and are_both_wide and _is_notched(shape[:, columns], cut):
            yield from _split(shape, filled, slice(start, start + cut))
            yield from _split(shape, filled, slice(start + cut, stop))
            return
    yield columns


def _is_notched(shape: Plane, cut: int) -> bool:
    """Whether both sides of a column reach well beyond it. The gap between an arm and its body leaves no notch."""
    spans = len(shape) - shape.argmax(axis=0) - shape[::-1].argmax(axis=0)
    return bool(not shape[:, cut].any() or spans[cut] < _MAX_NOTCH_SPAN * min(spans[:cut].max(), spans[cut:].max()))


def exposure_of(scene: Planes) -> float:
    """Return the gain that brings a scene to mid grey, so that colours outlast a change of light."""
    return _MID_GREY / (float(scene[1, ::_EXPOSURE_STEP_PX, ::_EXPOSURE_STEP_PX].mean()) + _DARK_LEVELS)


def crown_of(figure: Plane) -> float:
    """Return the share of a figure's width that it fills near its top: little for a head, most for a car."""
    top, bottom = (int(share * len(figure)) for share in _FACE_ROWS)
    return float(cv2.mean(figure[top : bottom + 1])[0] / 255)


def stripe_colours(patch: Planes, figure: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The figure's mean colour in each horizontal stripe; grey where a stripe is empty."""
    masked = cv2.merge([*(patch * (figure / np.float32(255))), figure.astype(np.float32)])
    means = cv2.resize(masked, (1, STRIPES), interpolation=cv2.INTER_AREA)[:, 0]
    return np.asarray((255 * means[:, :3] + _MID_GREY) / (means[:, 3:] + 1), np.float32)
