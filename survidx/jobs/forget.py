"""Remove clips for good."""

from collections.abc import Sequence

from survidx.jobs.common.alerting import drop_unwanted
from survidx.jobs.common.reading import open_index
from survidx.jobs.common.writing import Summary, workers_for, writing
from survidx.pipeline.catalogue.anchors import anchor_of
from survidx.records import OnProgress, PathLike
from survidx.store.feedback import Feedback
from survidx.store.folder import IndexFolder


def forget(
    ids: Sequence[str], *, wait: bool = False, index: PathLike | None = None, on_progress: OnProgress = lambda _: None
) -> Summary:
    """Delete these clips' crops and histograms, and keep reindexing from bringing them back. Footage is untouched."""
    folder = IndexFolder.at(index).require()
    with workers_for(None) as local, writing(folder, "forget", local, wait, on_progress) as writer:
        opened = open_index(folder.path)
        anchors = [anchor_of(opened, row) for row in sorted(set(opened.rows_of(ids)))]
        build = writer.begin(folder.read_sources(), opened)
        if anchors:
            # The wish is stored first: if this run is killed, the next one carries it out.
            with folder.appending():
                Feedback(folder, opened.about).forget(anchors)
            drop_unwanted(folder)
            build.publish()
        return writer.summarise(build, lambda *_: False)
