"""Figure 3 of the first paper: RCA's reconstruction cancels the lighting. The faces are rendered masks."""

import numpy as np
from common import panels, parser_for, print_table, save

from survidx.learning import RCA

SIDE_PX, PEOPLE, LIGHTS, COEFFICIENTS = 48, 30, 24, 60


def render_person(random):
    """A matte mask with features of its own, under `LIGHTS` lamps."""
    y, x = np.mgrid[-1 : 1 : SIDE_PX * 1j, -1 : 1 : SIDE_PX * 1j]

    def spot(across, down, width, height):
        across, down = np.array([across, down]) + random.normal(0, 0.04, 2) * [across > 0, 1]
        width, height = np.array([width, height]) * random.uniform(0.7, 1.3, 2)
        return np.exp(-(((np.abs(x) - across) / width) ** 2 + ((y - down) / height) ** 2))

    depth = 0.8 * np.sqrt((1 - (x / 0.8) ** 2 - (y / 0.98) ** 2).clip(0))
    albedo = (depth > 0) * (1 - 0.9 * spot(0.32, -0.2, 0.13, 0.07)) * (1 - 0.8 * spot(0.32, -0.42, 0.2, 0.04))
    albedo *= 1 - 0.8 * spot(0, 0.52, 0.28, 0.07)
    down, across = np.gradient(depth + 0.2 * spot(0, 0.12, 0.12, 0.2), 2 / SIDE_PX)
    normals = np.stack([-across, -down, np.ones_like(x)], axis=-1)
    lamps = np.column_stack([np.linspace(-2, 2, LIGHTS), random.normal(0, 0.6, LIGHTS), np.ones(LIGHTS)])
    normals, lamps = (rows / np.linalg.norm(rows, axis=-1, keepdims=True) for rows in (normals, lamps))
    return (albedo[..., None] * (0.05 + (normals @ lamps.T).clip(0))).reshape(-1, LIGHTS).T


def lighting_share(images, people):
    """How much of the variance lies within one person's images."""
    return float(np.mean([images[people == p].var(axis=0).sum() for p in set(people)]) / images.var(axis=0).sum())


def main():
    arguments = parser_for(__doc__, "reconstruction.png").parse_args()
    random = np.random.default_rng(0)
    images = np.vstack([render_person(random) for _ in range(PEOPLE)])
    people = np.repeat(np.arange(PEOPLE), LIGHTS)
    known = people >= 10  # the others are never fitted
    mean = images[known].mean(axis=0)
    axes = np.linalg.svd(images[known] - mean, full_matrices=False)[2][:COEFFICIENTS]
    coefficients = (images - mean) @ axes.T
    rca = RCA().fit(coefficients[known], people[known])
    versions = {
        "Original": images,
        "PCA": mean + coefficients @ axes,
        "RCA": mean + rca.reconstruct(coefficients) @ axes,
    }

    figure, grid = panels(1, len(versions), size=(7.2, 1))
    shown = [person * LIGHTS + light for person in (0, 1) for light in (0, LIGHTS // 3, 2 * LIGHTS // 3, LIGHTS - 1)]
    for plot, (name, version) in zip(grid.flat, versions.items(), strict=True):
        plot.imshow(np.hstack(version[shown].reshape(-1, SIDE_PX, SIDE_PX)), cmap="gray", vmin=0, vmax=1)
        plot.set(ylabel=name, xticks=[], yticks=[])
    save(figure, arguments.out)
    shares = [lighting_share(version[~known], people[~known]) for version in versions.values()]
    print_table(["", *versions], [["Share of the variance due to lighting", *shares]])


if __name__ == "__main__":
    main()
