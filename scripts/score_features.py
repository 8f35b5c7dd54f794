"""Print what the pretrained features add to the histograms, on sites made of public pictures.

python scripts/score_features.py DATA

Each cell is without / with them. The scores' weights are the shipped ones, which were fitted without them.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from ablation import print_row, training_set_of
from scoring.chances import figures, trials
from scoring.sites import FOLDERS, make_site, recipes

from survidx.model.fit import fit
from survidx.pipeline.features import feature_set, prepare_features
from survidx.records import NeuralSettings
from survidx.vision.appearance import augment
from survidx.vision.crops import decode_crop, encode_crop


def with_features(plain, clips, features):
    """The training set `plain` of these clips, with the feature set beside its histograms."""
    views = [features.compute(augment.views(clip.crops), None) for clip in clips]
    ((rows, descriptors),) = plain.clip_descriptors()
    descriptors = np.hstack([descriptors, [own[:-1].mean(axis=0) for own in views]])
    return replace(
        plain,
        describer=plain.describer.beside(features),
        clip_descriptors=lambda: iter([(rows, descriptors)]),
        views=lambda chosen: ((row, views[row]) for row in chosen),
    )


def scored(training_set, clips):
    """A query by one clip of each person, with its matches' log-odds."""
    person = np.array([clip.person for clip in clips])
    rows = np.unique(person, return_index=True)[1]
    return [trial.scored() for trial in trials(fit(training_set), person, [], rows=rows)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="laid out as docs/methods/accuracy.md says")
    data = parser.parse_args().data
    features = feature_set(prepare_features(NeuralSettings(), download=lambda _: None))
    largest = {source: [next(recipe for recipe in recipes() if recipe.source == source)] for source in FOLDERS}
    homes = [recipe for recipe in recipes() if recipe.people == 12]

    print_row("Sites", "Queries", "Rank-1", "Likely, right", "Found", "False alarms")
    print_row(*["---"] * 6)
    for name, own in (*largest.items(), ("Twelve people", homes)):
        without, beside = [], []
        for recipe in own:
            shots = make_site(data, recipe).clips
            clips = [shot._replace(crops=[decode_crop(encode_crop(crop)) for crop in shot.crops]) for shot in shots]
            plain = training_set_of(clips)
            without += scored(plain, clips)
            beside += scored(with_features(plain, clips, features), clips)
        cells = zip(figures(without).values(), figures(beside).values(), strict=True)
        print_row(name, len(beside), *(f"{one:.2f} / {other:.2f}" for one, other in cells))


if __name__ == "__main__":
    main()
