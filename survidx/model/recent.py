"""Clips that came after the fit: put into the standing model, and read as part of it.

They lie in one more cell, which every query scans, and hang in the dendrogram beside the clip that is most like them.
"""

from collections.abc import Mapping
from dataclasses import fields
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from survidx.learning.dendrogram import Dendrogram, dendrogram_of
from survidx.model.projection import Projected
from survidx.model.space import unit
from survidx.records import Floats, Ints, Rows
from survidx.store.splice import Deferred, Splice

SPACES = "rca", "first", "whitened"
DENDROGRAM_ARRAYS = [field.name.lstrip("_") for field in fields(Dendrogram)]
BLOCK = 256  # recent clips that are compared with the others at once

Arrays = dict[str, NDArray[Any]]


def recent_arrays(
    clips: Projected, hosts: tuple[Ints, Floats], camera: Ints, trains: NDArray[np.bool_], casts: Floats, apart: Ints
) -> Arrays:
    """What recent.h5 stores of the model.

    `hosts` has the row of the fitted clip most like each, and its cosine. `casts` goes on with those of new cameras.
    `apart` is pairs of rows.
    """
    host_rows, cosines = hosts
    leaders = leaders_of(unit(clips.rca), cosines)
    return {
        **{f"{space}_packed": getattr(clips, space) for space in SPACES},
        "casts": casts,
        "camera_at": camera.astype(np.min_scalar_type(len(casts))),
        "trains_at": trains,
        "shades": clips.shades,
        "hosts": host_rows[leaders].astype(np.int32),
        "leaders": leaders.astype(np.int32),
        "apart": apart,
    }


def leaders_of(vectors: Floats, host_cosines: Floats) -> Ints:
    """For each clip, the first of its chain of earlier recent clips that are nearer than their hosts. Or itself."""
    leaders = np.arange(len(vectors))
    for start in range(0, len(vectors), BLOCK):
        cosines = np.tril(vectors[start : start + BLOCK] @ vectors[: start + BLOCK].T + 1, start - 1) - 1
        for own in np.flatnonzero(cosines.max(axis=1) > host_cosines[start : start + BLOCK]).tolist():
            leaders[start + own] = leaders[cosines[own].argmax()]
    return leaders


def joined_model(old: Mapping[str, Rows], recent: Mapping[str, Rows], rows: Splice) -> dict[str, Rows]:
    """The arrays of a model with the recent clips in it. The larger ones are made only when they are read."""
    places = Splice.appending(rows.count, len(rows.added_at), np.sort(old["place_of"][rows.dropped]))
    bounds, centroids = old["cell_bounds"][:], old["cell_centroids"][:]
    row_at = Deferred(lambda: places.whole(rows.moved[old["row_at"][:]], rows.added_at.astype(np.int32)))
    apart = cache(lambda: joined_lists(old["apart_bounds"][:], old["apart_rows"][:], rows, recent["apart"][:]))
    dendrogram = cache(lambda: hung(Dendrogram.from_arrays(old, "dendrogram_"), recent, rows).to_arrays())
    new_cameras = len(recent["casts"]) - len(old["casts"])

    def dendrogram_array(name: str) -> Ints:
        return dendrogram()[name]

    def shades() -> NDArray[np.uint8]:
        added = recent["shades"][:].T
        columns = zip(old["shades"][:].reshape(len(added), rows.count), added, strict=True)
        return np.concatenate([rows.whole(*column) for column in columns])

    return {
        **{name: old[name] for name in ("calibration", *(f"{space}_projection" for space in SPACES))},
        # A new camera's average clip is taken to be that of them all.
        **{f"{s}_centres": np.pad(old[f"{s}_centres"][:], ((0, new_cameras), (0, 0)), "edge") for s in SPACES},
        **{n: places.of(old[n], recent[n][:]) for n in ("camera_at", "trains_at", *(f"{s}_packed" for s in SPACES))},
        **{f"dendrogram_{name}": Deferred(partial(dendrogram_array, name)) for name in DENDROGRAM_ARRAYS},
        "casts": recent["casts"],
        "cell_bounds": np.append(bounds - places.dropped.searchsorted(bounds), len(rows)),
        "cell_centroids": np.pad(centroids, ((0, 1), (0, 0)), constant_values=np.nan),
        "row_at": row_at,
        "place_of": Deferred(lambda: rows.whole(places.moved[old["place_of"][:]], places.added_at.astype(np.int32))),
        "apart_bounds": Deferred(lambda: apart()[0]),
        "apart_rows": Deferred(lambda: apart()[1]),
        "shades": Deferred(shades),
    }


def joined_context(old: Mapping[str, Rows], recent: Mapping[str, Rows], rows: Splice) -> dict[str, Rows]:
    """The same for the context. Travel times stay as they were learned."""
    lists = cache(lambda: joined_lists(old["handover_bounds"][:], old["handover_rows"][:], rows, recent["pairs"][:]))
    chances = Deferred(lambda: np.concatenate([old["handover_chances"][:], *[recent["chances"][:]] * 2])[lists()[2]])
    return {
        "handover_bounds": Deferred(lambda: lists()[0]),
        "handover_rows": Deferred(lambda: lists()[1]),
        "handover_chances": chances,
        "travel": old["travel"],
    }


def joined_lists(bounds: Ints, others: Ints, rows: Splice, pairs: Ints) -> tuple[Ints, Ints, Ints]:
    """Each row's list of other rows, renumbered, and with `pairs` entered at both ends.

    Returns the bounds, the entries, and where each entry stood among the old ones, `pairs` and `pairs` reversed.
    """
    owners = np.concatenate([rows.moved.repeat(np.diff(bounds)), pairs[:, 0], pairs[:, 1]])
    others = np.concatenate([rows.moved[others], pairs[:, 1], pairs[:, 0]])
    kept = np.flatnonzero((owners >= 0) & (others >= 0))
    kept = kept[np.argsort(owners[kept], kind="stable")]  # quick, as nearly all are in order
    return np.cumsum(np.bincount(owners[kept] + 1, minlength=len(rows) + 1)), others[kept], kept


def hung(old: Dendrogram, recent: Mapping[str, Rows], rows: Splice) -> Dendrogram:
    """Put each recent clip after its host's chunklet, at the level where that first meets another clip."""
    order, levels, steps, top = old.order[:], old.levels[:], old.steps[:], old.top_level
    place_of = np.empty(len(order), np.int64)
    place_of[order] = np.arange(len(order))
    starts = np.append(np.flatnonzero(levels < top), len(order))  # of the chunklets
    chunklet = starts.searchsorted(place_of[recent["hosts"][:]], "right") - 1
    padded, leaders = np.append(levels, 0), recent["leaders"][:]
    level = np.maximum(padded[starts[chunklet]], padded[starts[chunklet + 1]])
    level[leaders != np.arange(len(leaders))] = top - 1
    own = np.lexsort((leaders, chunklet))
    at = starts[chunklet[own] + 1]

    order = np.insert(rows.moved[order], at, rows.added_at[own])
    levels, steps = np.insert(levels, at, level[own]), np.insert(steps, at, level[own] > 0)
    # Two leaves meet at the lowest level between them, also that of a dropped one.
    kept = np.flatnonzero(order >= 0)
    levels = np.minimum.reduceat(levels[: kept[-1] + 1], np.append(0, kept[:-1] + 1)) if len(kept) else levels[:0]
    return dendrogram_of(order[kept], levels, steps[kept], top)
