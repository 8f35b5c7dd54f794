"""Fit the model to the clips' descriptors and links."""

import numpy as np

from survidx.learning import Constraints, Neighbours, TypicalCut, nearest_neighbours
from survidx.learning.cells import build_cells
from survidx.model.calibration import Calibration, calibrate, camera_pull
from survidx.model.metric import Metric, learn_metric
from survidx.model.projection import Projected, Projector
from survidx.model.record import Model
from survidx.model.space import Space, unit
from survidx.model.training_set import TrainingSet, training_rows
from survidx.records import Floats, Ints

NEIGHBOURS = 10  # of a clip in the dendrogram's graph
CALIBRATION_CLIPS = 4_000


def fit(training_set: TrainingSet) -> Model:
    """Learn the metric, project every clip into it, and build the calibration, cells and dendrogram on the result."""
    count, metric = len(training_set.camera), learn_metric(training_set)
    clips = _project_all(training_set, metric)
    vectors = unit(clips.rca)
    cells = build_cells(vectors)
    places = np.empty(count, np.int32)
    places[cells.members] = np.arange(count)

    constraints = Constraints(count, training_set.must_links, training_set.cannot_links)
    neighbours = _neighbours(vectors, training_set.camera, constraints, camera_pull(len(training_set.casts)))
    del vectors
    dendrogram = TypicalCut().fit_neighbours(neighbours, constraints).dendrogram_

    apart = np.vstack([constraints.cannot_links, constraints.cannot_links[:, ::-1]])
    return Model(
        describer_id=training_set.describer.id,
        rca=Space(metric.rca, metric.centres @ metric.rca, clips.rca[cells.members]),
        first=Space(metric.first, metric.centres @ metric.first, clips.first[cells.members]),
        whitened=Space(metric.whitened, metric.centres @ metric.whitened, clips.whitened[cells.members]),
        calibration=_calibrate(clips, training_set, metric.varied_rows),
        dendrogram=dendrogram,
        casts=training_set.casts,
        cell_centroids=cells.centroids.astype(np.float16),
        cell_bounds=cells.bounds,
        row_at=cells.members.astype(np.int32),
        place_of=places,
        camera_at=training_set.camera[cells.members].astype(np.min_scalar_type(len(training_set.casts))),
        trains_at=(training_set.trains | ~training_set.trains.any())[cells.members],
        apart_bounds=np.cumsum(np.bincount(apart[:, 0] + 1, minlength=count + 1)).astype(np.int32),
        apart_rows=apart[np.lexsort(apart.T[::-1]), 1].astype(np.int32),
        shades=clips.shades.ravel(order="F"),
    )


def _project_all(training_set: TrainingSet, metric: Metric) -> Projected:
    """Project every clip, a batch at a time."""
    count, describer = len(training_set.camera), training_set.describer
    maps = metric.rca, metric.first, metric.whitened
    projection, widths = np.hstack(maps, dtype=np.float64), [part.shape[1] for part in maps]
    projector = Projector(describer, projection, metric.centres @ projection, widths)
    rca, first, whitened = (np.empty((count, width), np.int8) for width in widths)
    shades = np.empty((count, describer.shades_width), np.uint8, order="F")  # as it is stored
    for rows, descriptors in training_set.clip_descriptors():
        batch = projector.project(descriptors, training_set.camera[rows])
        rca[rows], first[rows], whitened[rows], shades[rows] = batch.rca, batch.first, batch.whitened, batch.shades
    return Projected(rca, first, whitened, shades)


def _calibrate(clips: Projected, training_set: TrainingSet, varied_rows: Ints) -> Calibration:
    """Calibrate on samples of the clips that train and of those that do not."""
    rows = training_rows(training_set, CALIBRATION_CLIPS, varied_rows)
    others = np.flatnonzero(~training_set.trains & training_set.trains.any())
    others = np.random.default_rng(0).permutation(others)[:CALIBRATION_CLIPS]
    final, first = unit(clips.rca[rows]), unit(clips.first[rows])
    return calibrate(final, first, training_set.camera[rows], unit(clips.rca[others]))


def _neighbours(vectors: Floats, camera: Ints, constraints: Constraints, pull: float) -> Neighbours:
    """Each clip's nearest neighbours, with pairs from one camera moved apart by the cosine `pull`."""
    found = nearest_neighbours(vectors, 2 * NEIGHBOURS, constraints.chunklet_of)
    shares_camera = camera[found.indices] == camera[:, None]
    distances = np.sqrt(found.distances**2 + np.float32(2 * pull) * shares_camera)
    best = np.argsort(distances, axis=1, kind="stable")[:, :NEIGHBOURS]
    return Neighbours(np.take_along_axis(found.indices, best, axis=1), np.take_along_axis(distances, best, axis=1))
