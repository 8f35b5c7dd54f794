from .errors import DamagedIndexError, IndexBusyError, SurvidxError, UnreadableFileError, UsageError
from .jobs.alerts import alerts, answer_alert, send_test_alert
from .jobs.areas import Area, add_area, areas, camera_view, remove_area
from .jobs.cameras import cameras_at
from .jobs.check import Checked, check
from .jobs.clips import clips, crops
from .jobs.common.subject import Screenshot, SeveralPeopleError, clips_at, find_people
from .jobs.common.watcher import Watcher
from .jobs.common.writing import Summary
from .jobs.evaluate import evaluate
from .jobs.export import Export, export, export_matches, export_span
from .jobs.forget import forget
from .jobs.ingest import ingest
from .jobs.lookouts import Lookout, add_lookout, lookout_pictures, lookouts, remove_lookout
from .jobs.people import people
from .jobs.query import query
from .jobs.regroup import merge_people, move_out
from .jobs.reindex import reindex
from .jobs.sources import move_source, remove_source, sources
from .jobs.split import split
from .jobs.status import Camera, Span, Status, status
from .jobs.teach import Lesson, lessons, teach, undo_lesson
from .jobs.watch import WatchEvent, watch
from .records import Progress, Source
from .results import (
    Alert,
    Answer,
    CameraSpan,
    Choice,
    Clip,
    Evaluation,
    Exhibit,
    Match,
    Person,
    Reliability,
    ScoreBin,
    Scores,
    SpanExhibit,
    TruthRow,
)
from .search.filters import Filter
from .store.index import Fault
from .store.runs import Run

__version__: str

__all__ = [
    "Alert",
    "Answer",
    "Area",
    "Camera",
    "CameraSpan",
    "Checked",
    "Choice",
    "Clip",
    "DamagedIndexError",
    "Evaluation",
    "Exhibit",
    "Export",
    "Fault",
    "Filter",
    "IndexBusyError",
    "Lesson",
    "Lookout",
    "Match",
    "Person",
    "Progress",
    "Reliability",
    "Run",
    "ScoreBin",
    "Scores",
    "Screenshot",
    "SeveralPeopleError",
    "Source",
    "Span",
    "SpanExhibit",
    "Status",
    "Summary",
    "SurvidxError",
    "TruthRow",
    "UnreadableFileError",
    "UsageError",
    "WatchEvent",
    "Watcher",
    "add_area",
    "add_lookout",
    "alerts",
    "answer_alert",
    "areas",
    "camera_view",
    "cameras_at",
    "check",
    "clips",
    "clips_at",
    "crops",
    "evaluate",
    "export",
    "export_matches",
    "export_span",
    "find_people",
    "forget",
    "ingest",
    "lessons",
    "lookout_pictures",
    "lookouts",
    "merge_people",
    "move_out",
    "move_source",
    "people",
    "query",
    "reindex",
    "remove_area",
    "remove_lookout",
    "remove_source",
    "send_test_alert",
    "sources",
    "split",
    "status",
    "teach",
    "undo_lesson",
    "watch",
]
