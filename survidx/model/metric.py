"""Learn the linear maps under which clips are compared."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from survidx.learning import RCA, Whitening
from survidx.model.pseudo_links import DIMENSIONS, sharpen
from survidx.model.thinning import Thinned, thin
from survidx.model.training_set import TrainingSet, chunklet_rows, links_among, training_rows
from survidx.records import Floats, Ints
from survidx.vision.appearance import augment
from survidx.vision.appearance.histograms import TRUST_CLIPS

MAX_CLIPS = 24_000  # that train; with the next two it bounds time and memory, whatever the index's size
MAX_CHUNKLETS = 1_500
SHRINKAGE = 0.2
FIRST_DIMENSIONS = 512
WHITENED_DIMENSIONS = 48
MIN_PEOPLE = 64  # fewer clips are made up to this with invented strangers
STRANGERS_TRUST_CLIPS = 2
MAX_REPEATED_SHARE = 0.4  # of the overall centre
PRETRAINED_SHRINKAGE = 0.5
PRETRAINED_WEIGHT = 1.5  # the variance of the pretrained features under their RCA, over that of the histograms
BATCH = 2048  # points that are added to a scatter at once
CHUNKLETS_PER_BATCH = 250


@dataclass(frozen=True, eq=False)
class Metric:
    """Linear maps from a descriptor's appearance columns, less its camera's centre, to the three spaces."""

    varied_rows: Ints  # of the clips that stand for the people who pass; a regular has few among them
    centres: Floats  # (cameras + 1, d): each camera's average clip, and last that of them all
    rca: Floats  # (d, k)
    first: Floats  # (d, k): before any guessed link, so it can bear witness on them
    whitened: Floats  # (d, k): the baseline that uses no links


def learn_metric(training_set: TrainingSet) -> Metric:
    """Learn RCA from each clip's crops, refine it on guessed and taught links, and learn the whitened baseline."""
    width = training_set.describer.appearance_width
    rows = training_rows(training_set, MAX_CLIPS)
    if not len(rows):
        nothing = np.zeros((width, 1), np.float32)
        return Metric(rows, np.zeros((len(training_set.casts) + 1, width), np.float32), nothing, nothing, nothing)
    camera, clips = training_set.camera[rows], _appearances(training_set, rows)
    strangers, apart = _strangers(training_set, rows), links_among(training_set.cannot_links, rows)
    colours = np.s_[:, : training_set.describer.histograms.appearance_width]
    thinned = thin(clips[colours], camera, training_set.lots[rows], apart, strangers[colours])
    centres = _centres(clips, camera, len(training_set.casts), strangers, thinned)

    teaches = thinned.teaches | np.isin(rows, training_set.must_links)
    varied_rows, with_chunklets = rows[thinned.is_varied], chunklet_rows(training_set, MAX_CHUNKLETS, rows[~teaches])
    if not teaches.all():  # spares a large copy
        rows, camera, clips = rows[teaches], camera[teaches], clips[teaches]
    strangers = strangers[: max(MIN_PEOPLE - len(rows), 0)]
    for number, centre in enumerate(centres[:-1]):
        clips[camera == number] -= centre
    points = np.vstack([clips, strangers - centres[-1]]) if len(strangers) else clips

    whitening = Whitening(dimensions=WHITENED_DIMENSIONS)
    for start in range(0, len(points), BATCH):
        whitening.partial_fit(points[start : start + BATCH])
    first = _first_map(training_set, points, centres, with_chunklets)
    taught, apart = links_among(training_set.must_links, rows), links_among(training_set.cannot_links, rows)
    second = sharpen(points @ first, camera, taught, apart)
    return Metric(varied_rows, centres, first @ second, first[:, :DIMENSIONS], whitening.components_.astype(np.float32))


def _first_map(training_set: TrainingSet, points: Floats, centres: Floats, rows: Ints) -> Floats:
    """(d, k): RCA on the chunklets of the clips `rows`, with the columns that vary most first.

    Histograms and pretrained features get one each. So a network need not describe every copy that the histograms
    learn from, and the scale of its numbers does not matter.
    """

    def rca(columns: slice, chunklets: Iterable[tuple[Floats, Ints]], shrinkage: float) -> Floats:
        centred = ((batch - centres[training_set.camera[owners], columns], owners) for batch, owners in chunklets)
        return _rca(points[:, columns], centred, shrinkage, FIRST_DIMENSIONS)

    plain = training_set.describer.histograms
    colours, pretrained = np.s_[: plain.appearance_width], np.s_[plain.appearance_width :]
    by_colour = rca(colours, _batches(training_set.chunklets(rows)), SHRINKAGE)
    if training_set.views is None:
        return by_colour
    by_network = rca(pretrained, _batches(training_set.views(rows)), PRETRAINED_SHRINKAGE)
    one, other = points[:, colours] @ by_colour, points[:, pretrained] @ by_network
    gain = np.float32(np.sqrt(PRETRAINED_WEIGHT * one.var(axis=0).sum() / max(other.var(axis=0).sum(), 1e-12)))
    axes = _rca(np.hstack([one, gain * other]), (), SHRINKAGE, 2 * FIRST_DIMENSIONS)  # without chunklets, it is PCA
    return np.vstack([by_colour @ axes[: one.shape[1]], gain * by_network @ axes[one.shape[1] :]])


def _rca(points: Floats, chunklets: Iterable[tuple[Floats, Ints]], shrinkage: float, dimensions: int) -> Floats:
    rca = RCA(shrinkage, dimensions)
    for start in range(0, len(points), BATCH):
        batch = points[start : start + BATCH]
        rca.partial_fit(batch, np.arange(len(batch)))
    for batch, owners in chunklets:
        rca.partial_fit(batch, owners)
    return rca.components_.astype(np.float32)


def _appearances(training_set: TrainingSet, rows: Ints) -> Floats:
    """The appearance columns of these clips' descriptors."""
    place = np.full(len(training_set.camera), -1)
    place[rows] = np.arange(len(rows))
    descriptors = np.empty((len(rows), training_set.describer.appearance_width), np.float32)
    for batch_rows, batch in training_set.clip_descriptors():
        places = place[batch_rows]
        descriptors[places[places >= 0]] = training_set.describer.appearance(batch[places >= 0])
    return descriptors


def _strangers(training_set: TrainingSet, rows: Ints) -> Floats:
    """Appearance columns of `MIN_PEOPLE` invented people.

    A handful of real people span too few directions to tell an outsider from them.
    """
    originals, random = np.resize(rows, MIN_PEOPLE), np.random.default_rng(0)
    crops = dict(training_set.crops(rows[:MIN_PEOPLE]))
    pictures = [augment.stranger(crops[row][0], random) for row in originals.tolist()]
    return training_set.describer.describe_appearance(pictures, training_set.casts[training_set.camera[originals]])


def _centres(clips: Floats, camera: Ints, camera_count: int, strangers: Floats, thinned: Thinned) -> Floats:
    """(cameras + 1, d): the mean of each camera's varied clips, and last the overall mean.

    A camera's mean holds its background and what is left of its cast. With few clips it mostly holds those people's
    clothes, so it is drawn towards the overall mean.
    """
    camera = np.where(thinned.is_varied, camera, -1)
    sums = np.array([clips[camera == number].sum(axis=0, dtype=np.float64) for number in range(camera_count)])
    counts = np.bincount(camera[camera >= 0], minlength=camera_count)[:, None]
    # Where regulars have the site to themselves, invented people must outweigh them.
    weight = max(STRANGERS_TRUST_CLIPS, thinned.repeated_count / MAX_REPEATED_SHARE - counts.sum()) / MIN_PEOPLE
    strangers = strangers[: max(MIN_PEOPLE - counts.sum(), 0)]
    overall = (sums.sum(axis=0) + weight * strangers.sum(axis=0)) / (counts.sum() + weight * len(strangers))
    return np.vstack([(sums + TRUST_CLIPS * overall) / (counts + TRUST_CLIPS), overall], dtype=np.float32)


def _batches(chunklets: Iterable[tuple[int, Floats]]) -> Iterator[tuple[Floats, Ints]]:
    """Yield clips' chunklets in batches and in the order of their rows: their points, and the row of each."""
    of_row = dict(chunklets)
    for batch in np.array_split(sorted(of_row), -(-len(of_row) // CHUNKLETS_PER_BATCH)):
        points = np.vstack([of_row[row] for row in batch], dtype=np.float32)
        yield points, batch.repeat([len(of_row[row]) for row in batch])
