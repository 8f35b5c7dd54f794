"""The log of runs, for `status` and for monitoring."""

import json
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Literal

from survidx.store.files import append_line, read_lines
from survidx.store.folder import IndexFolder

Outcome = Literal["published", "unchanged", "failed", "interrupted"]
ENDED_WELL = ("published", "unchanged")


@dataclass(frozen=True)
class Run:
    """One ingest, reindex or other change of the index."""

    job: str
    ended: datetime
    took_s: float
    outcome: Outcome
    detail: str
    clips: int | None = None  # in the index after a run that ended well
    missing: tuple[str, ...] = ()  # the sources and folders that it could not look at


def record_run(folder: IndexFolder, run: Run) -> None:
    append_line(folder.runs_file, asdict(run) | {"ended": run.ended.isoformat()})


def read_runs(folder: IndexFolder) -> list[Run]:
    """The logged runs, oldest first. Damaged lines are skipped, and left to `check`."""
    runs = map(json.loads, read_lines(folder.runs_file)[0])
    return [
        Run(
            run["job"],
            datetime.fromisoformat(run["ended"]),
            run["took_s"],
            run["outcome"],
            run["detail"],
            run["clips"],
            tuple(run.get("missing", ())),
        )
        for run in runs
    ]
