"""The nightly job."""

from survidx.jobs.common.writing import Summary, after_delivery, is_new_loss, workers_for, writing
from survidx.records import OnProgress, PathLike
from survidx.store.folder import IndexFolder


def reindex(
    *,
    full: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    wait: bool = False,
    index: PathLike | None = None,
    on_progress: OnProgress = lambda _: None,
) -> Summary:
    """Look at every source again, extract what is new or changed, and learn again if anything did change.

    `full` extracts all footage that still exists again, and keeps the clips of the rest.
    """
    folder = IndexFolder.at(index).require()
    with workers_for(workers) as local, writing(folder, "reindex", local, wait, on_progress) as writer:
        previous = writer.published()
        build = writer.begin(folder.read_sources(), previous)
        build.run(writer.workers, full, scheduler)
        summary = writer.with_alerts(writer.summarise(build, is_new_loss))
    return after_delivery(folder, summary)
