"""The stages that turn stored stretches into a new index.h5. `Build.publish` calls them in turn."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from survidx.model.context.record import Context, fit_context
from survidx.model.context.sightings import Sightings
from survidx.model.record import MODEL_VERSION, Model
from survidx.model.training_set import TrainingSet
from survidx.pipeline.catalogue.coverage import coverage, placements
from survidx.pipeline.catalogue.stitch import stitch
from survidx.pipeline.catalogue.tables import Catalogue, catalogue, is_group, numbered
from survidx.pipeline.catalogue.taught import find_taught
from survidx.pipeline.catalogue.tracks import segment_opener
from survidx.pipeline.describe import StoredCrops, track_cameras
from survidx.pipeline.features import feature_set
from survidx.pipeline.scan.placing import Placed
from survidx.pipeline.scan.stretches import Planned
from survidx.pipeline.views import KEY_PREFIX, StoredViews
from survidx.pipeline.workers.pool import Workers
from survidx.records import FeaturesChoice, OnProgress
from survidx.search.footprints import trace_all
from survidx.search.taught import Taught
from survidx.settings import Settings
from survidx.store.cache import Cache
from survidx.store.feedback import Feedback, sha256_of
from survidx.store.folder import IndexFolder
from survidx.store.hdf5 import Arrays
from survidx.store.index import About, Contents, Fault, Index, has_true_time
from survidx.store.segments import StoredStretch
from survidx.version import VERSION
from survidx.vision.appearance.colour_names import VERSION as SHADES_VERSION
from survidx.vision.appearance.describer import Describer, describer_for


@dataclass(frozen=True)
class Edition:
    """What one publication is made from."""

    stretches: Sequence[StoredStretch]
    waiting: Sequence[Planned]
    placed: Mapping[str, Placed]
    feedback: Feedback
    faults: Sequence[Fault]
    untold_faults: list[int]
    built_from: str
    made_with: str
    generation: int


@dataclass(frozen=True, eq=False)
class Catalogued:
    """An edition's clips, with all else that the model depends on."""

    listed: Catalogue
    taught: Taught
    taught_rows: dict[str, int | None]  # as in `About`
    describer: Describer  # of the histograms
    features: FeaturesChoice | None
    described_by: str  # the id of both together
    learned_from: str


def catalogue_clips(
    folder: IndexFolder, edition: Edition, settings: Settings, features: FeaturesChoice | None
) -> Catalogued:
    """Stitch the edition's tracks into clips, and find the taught clips among them."""
    stretches, placed, open_segment = edition.stretches, edition.placed, segment_opener(folder)
    listed = catalogue(stitch(stretches, open_segment), stretches, placed, settings.no_overlap, open_segment)

    lessons = edition.feedback.lessons()
    taught_rows = find_taught(edition.feedback, listed, stretches, open_segment)
    taught = Taught.from_lessons(lessons, lambda anchor: taught_rows[anchor.key])

    described_by = describer_id(settings, features)
    learned_from = _learned_from(listed, taught, described_by)
    return Catalogued(
        listed, taught, taught_rows, describer_for(settings.histogram), features, described_by, learned_from
    )


def describer_id(settings: Settings, features: FeaturesChoice | None) -> str:
    plain = describer_for(settings.histogram)
    return (plain.beside(feature_set(features)) if features else plain).id


def reusable_model(previous: Index | None, clips: Catalogued) -> Model | None:
    """The previous index's model if it was fitted to the same clips and links, else None."""
    if previous is None or previous.about.learned_from != clips.learned_from:
        return None
    return Model.from_arrays(previous.model_arrays, previous.about.describer)


@contextmanager
def describe_clips(
    folder: IndexFolder, edition: Edition, clips: Catalogued, cores: int, workers: Workers, on_progress: OnProgress
) -> Iterator[TrainingSet]:
    """Describe the clips and yield the training set, then drop unused cache files. Fit within the block."""
    cannot_links = clips.taught.with_inferred(clips.listed.cannot_links)
    cache, cameras_in = Cache(folder), track_cameras(edition.stretches, edition.placed, clips.listed.cameras)
    views, describer = views_for(folder, cache, clips, workers)
    with ThreadPoolExecutor(cores) as threads:
        crops = StoredCrops(folder, clips.listed, cameras_in, cache, views, threads, on_progress)
        yield crops.training_set(describer, clips.taught.must_links, cannot_links)
    # Features take long to compute, so they are kept while their model is only away.
    cache.drop_unused(KEY_PREFIX if not views and folder.is_neural() else None)


def views_for(
    folder: IndexFolder, cache: Cache, clips: Catalogued, workers: Workers, fixed_segments: Set[str] = frozenset()
) -> tuple[StoredViews | None, Describer]:
    """The clips' pretrained features, if they have any, and the describer of those and the histograms together."""
    if not clips.features:
        return None, clips.describer
    views = StoredViews(folder, cache, clips.features, workers, fixed_segments)
    return views, clips.describer.beside(feature_set(clips.features, views.embed))


def learn_context(clips: Catalogued, model: Model) -> Context:
    """Find the clips' handovers and travel times. It is quick, so every publication does it anew."""
    seen = sightings(clips.listed.clips)
    return fit_context(seen, lambda rows: model.rca.vectors(model.place_of[rows]), clips.taught.successive())


def sightings(table: NDArray[np.void]) -> Sightings:
    return Sightings(
        camera=table["camera"],
        recording=table["recording"],
        start_s=table["start_utc_s"],
        end_s=table["start_utc_s"] + table["duration_s"],
        is_guessed=~has_true_time(table["time_source"]),
        is_single=table["is_person"] & ~is_group(table),
        first_place=table["first_place"].astype(np.float32),
        last_place=table["last_place"].astype(np.float32),
    )


def index_contents(
    folder: IndexFolder, edition: Edition, clips: Catalogued, model: Arrays, context: Arrays
) -> Contents:
    """The edition's tables, beside the arrays of its model and its context."""
    stretches, placed, listed = edition.stretches, edition.placed, clips.listed
    timezone_of = {file.camera: file.timezone for file in placed.values()}
    timezones = [timezone_of.get(camera) for camera in listed.cameras]
    frames_px = np.array([(file.recording.probe.width, file.recording.probe.height) for file in placed.values()])
    open_segment, number_of = segment_opener(folder), numbered(placed) | numbered(listed.segments)
    return Contents(
        About(
            listed.cameras,
            timezones,
            clips.described_by,
            clips.taught_rows,
            len(edition.feedback.lines),
            edition.built_from,
            clips.learned_from,
            edition.untold_faults,
            sha256_of(edition.feedback.lines),
            edition.made_with,
            edition.generation,
        ),
        listed.segments,
        [file.recording for file in placed.values()],
        listed.next_recording,
        listed.clips,
        listed.pieces,
        listed.cannot_links,
        coverage(stretches, edition.waiting, placed, listed.cameras),
        listed.backdrops,
        edition.faults,
        model,
        context,
        trace_all(listed.clips, listed.pieces, frames_px, lambda number: open_segment(listed.segments[number])),
        placements(placed, listed.cameras),
        sorted({(number_of[slot.recording_id], number_of[s.segment]) for s in stretches for slot in s.head.own_slots}),
    )


def _learned_from(listed: Catalogue, taught: Taught, described_by: str) -> str:
    """A digest of all that fitting depends on. While it stays the same, the previous model is kept."""
    shown = listed.pieces[listed.clips["shown_piece"]]
    total = hashlib.sha256(ascii((VERSION, MODEL_VERSION, SHADES_VERSION, described_by, len(listed.cameras))).encode())
    used = np.unique(shown["segment"])
    total.update("".join(listed.segments[number] for number in used).encode())
    links = listed.cannot_links, taught.must_links, taught.cannot_links
    for array in (used.searchsorted(shown["segment"]), shown["track"], listed.clips["camera"], *links):
        total.update(b"%d:" % array.size + array.tobytes())
    return total.hexdigest()
