"""What ten times the clips cost."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from synthetic import camera, person, write_crowd

from benchmarks.meter import cost, size_bytes, survidx_cost

CAMERAS = 4


def tenfold(scratch: Path, options: Namespace) -> Iterator[str]:
    builds, queries_s = [], []
    for count in int(3000 * options.scale), int(30_000 * options.scale):
        crops, index = scratch / f"crops{count}", scratch / f"index{count}"
        folders = write_crowd(crops, list(map(person, range(count // CAMERAS))), list(map(camera, range(CAMERAS))))
        photo = next(iter(folders)) / "0.jpg"
        builds.append(survidx_cost(index, "ingest", crops, "--crops"))
        queries_s.append(min(survidx_cost(index, "query", photo).wall_s for _ in range(9)))
        sizes = ", ".join(
            f"{name} {size_bytes(index / name) / count:,.0f}" for name in ("index.h5", "segments", "cache")
        )
        yield (
            f"{count:,} clips of 3 crops: build {builds[-1].wall_s:.1f} s and {builds[-1].peak_mb:.0f} MB, "
            f"query {queries_s[-1]:.3f} s, nothing new {survidx_cost(index, 'reindex').wall_s:.1f} s; "
            f"bytes a clip: {sizes}"
        )
    few, many = builds
    yield (
        f"ten times the clips: {many.wall_s / few.wall_s:.1f} x the build, "
        f"{many.peak_mb / few.peak_mb:.1f} x the memory, "
        f"{queries_s[1] / queries_s[0]:.2f} x the query"
    )
    imports_s = min(cost(sys.executable, "-c", "import numpy, h5py, cv2, typer").wall_s for _ in range(9))
    yield f"a whole query is {queries_s[0] / imports_s:.2f} x importing numpy, h5py, cv2 and typer ({imports_s:.3f} s)"
