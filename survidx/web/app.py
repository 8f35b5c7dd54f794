"""Every route, and what becomes of a failure."""

import logging
from collections.abc import Collection
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from survidx.errors import DamagedIndexError, SurvidxError, UsageError, in_one_line
from survidx.render.text import disk_failure
from survidx.trouble import OUT_OF_MEMORY, is_out_of_memory
from survidx.web import api, areas, footage, lookouts, pictures
from survidx.web.guard import Guard
from survidx.web.messages import as_json

STATIC = Path(__file__).with_name("static")
VIEWS = ("/", "/area", "/picture", "/moment", "/search", "/browse", "/people", "/lessons", "/alerts")
# Named here, since some systems call JavaScript plain text, which a browser then will not run.
MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

log = logging.getLogger(__name__)


def make_app(index: str, names: Collection[str], token: str | None) -> ASGIApp:
    static = [path for path in sorted(STATIC.iterdir()) if path.suffix in MEDIA_TYPES]
    videos = footage.Videos()
    routes = [
        *(_file(view, STATIC / "index.html") for view in VIEWS),
        *(_file(f"/static/{path.name}", path) for path in static),
        Route("/api/overview", api.overview),
        Route("/api/timeline", api.timeline),
        Route("/api/clips", api.clips),
        Route("/api/clips/{id}", api.clip),
        Route("/api/clips/{id}/crops/{number:int}", footage.crop),
        Route("/api/clips/{id}/split", api.split, methods=["POST"]),
        Route("/api/areas", areas.listed),
        Route("/api/areas", areas.add, methods=["POST"]),
        Route("/api/areas", areas.remove, methods=["DELETE"]),
        Route("/api/view", areas.view),
        Route("/api/clips/{id}/video", videos.clip),
        Route("/api/cameras", footage.cameras),
        Route("/api/video", videos.moment),
        Route("/api/moment", api.moment),
        Route("/api/pictures", pictures.upload, methods=["POST"]),
        Route("/api/pictures/{id}", pictures.describe),
        Route("/api/pictures/{id}/image", pictures.image),
        Route("/api/query", api.query),
        Route("/api/people", api.people),
        Route("/api/people/merge", api.merge, methods=["POST"]),
        Route("/api/people/move-out", api.move_out, methods=["POST"]),
        Route("/api/lessons", api.lessons),
        Route("/api/lessons", api.teach, methods=["POST"]),
        Route("/api/lessons/{number:int}", api.undo, methods=["DELETE"]),
        Route("/api/lookouts", lookouts.listed),
        Route("/api/lookouts", lookouts.add, methods=["POST"]),
        Route("/api/lookouts", lookouts.remove, methods=["DELETE"]),
        Route("/api/lookouts/picture", lookouts.picture),
        Route("/api/alerts", lookouts.alerts),
        Route("/api/alerts/{number:int}", lookouts.answer, methods=["POST"]),
        Route("/api/export", footage.ExportRoute(), methods=["POST"]),
    ]
    failures = (SurvidxError, HTTPException, ClientDisconnect, OSError, Exception)
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys(failures, _failure))
    app.state.index, app.state.pictures = index, pictures.empty_cache()
    return Guard(app, names, token)


def _file(route: str, path: Path) -> Route:
    async def send(_: Request) -> Response:
        return FileResponse(path, media_type=MEDIA_TYPES[path.suffix])

    return Route(route, send)


async def _failure(_: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            message, status = error.detail, error.status_code
        case UsageError() | ClientDisconnect():
            message, status = str(error), 400
        case SurvidxError():
            message, status = str(error), 500 if isinstance(error, DamagedIndexError) else 422
        case OSError():
            message, status = disk_failure(error), 500
        case _ if is_out_of_memory(error):
            message, status = OUT_OF_MEMORY, 500
        case _:
            log.error("a request failed (%s)", in_one_line(error), exc_info=error)
            message, status = "survidx failed here, which is a bug; its terminal names a file to report", 500
    return as_json({"error": message}, status)
