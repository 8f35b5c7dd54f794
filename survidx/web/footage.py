"""The routes that hand out footage. They take clips' ids, or a camera and a time, and never a path."""

import asyncio
import os
import threading
from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cachetools import LRUCache
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.types import Receive, Scope, Send

import survidx
from survidx.errors import SurvidxError, UsageError
from survidx.jobs.browse import overview, video_named
from survidx.jobs.common.reading import open_index, reads_segments
from survidx.jobs.export import cover_of, export_chosen
from survidx.jobs.play import footage_at, missing_from, playable, playable_footage
from survidx.web.messages import as_ids, as_json, cameras_in, index_of, object_in_body, ranged, unspelled

MAX_HELD_BYTES = 200 << 20


def crop(request: Request) -> Response:
    clip_id, number = request.path_params["id"], request.path_params["number"]
    crops = survidx.crops(clip_id, index=index_of(request))
    if number >= len(crops):
        raise HTTPException(404, f"{clip_id}: this clip has {len(crops)} crops, numbered from 0")
    return Response(crops[number], media_type="image/jpeg")


def cameras(request: Request) -> Response:
    at, clip_id, name = (request.query_params.get(name) or None for name in ("at", "clip", "video"))
    own, index = next(iter(cameras_in(request)), None), index_of(request)
    video = video_named(name, index=index) if name else None
    return as_json({"cameras": survidx.cameras_at(at, clip=clip_id, from_camera=own, video=video, index=index)})


def empty_cache() -> LRUCache[Hashable, bytes]:
    """Playable video by what it was made of, in memory. One past the limit displaces all others, and is still kept."""
    return LRUCache(MAX_HELD_BYTES, getsizeof=lambda video: min(len(video), MAX_HELD_BYTES))


class Videos:
    """Playable moments, made one at a time and held until the next index, which may have forgotten them."""

    def __init__(self) -> None:
        self._edition: str | None = None
        self._held = empty_cache()
        self._encoding = asyncio.Lock()

    async def clip(self, request: Request) -> Response:
        clip_id, index = request.path_params["id"], index_of(request)
        missing = await run_in_threadpool(missing_from, clip_id, index=index)  # a file that is back makes another video
        return await self._video(request, (clip_id, missing), partial(playable, clip_id, index=index))

    async def moment(self, request: Request) -> Response:
        names, at = await run_in_threadpool(cameras_in, request), request.query_params.get("at")
        if len(names) != 1 or not at:
            raise UsageError("a moment is one camera and a time; give `camera` and `at`")
        footage = await run_in_threadpool(footage_at, names[0], at, index=index_of(request))
        return await self._video(request, footage, partial(playable_footage, footage))

    async def _video(self, request: Request, key: Hashable, write: Callable[[Path], None]) -> Response:
        edition = (await run_in_threadpool(overview, index=index_of(request))).edition
        if edition != self._edition:
            self._edition, self._held = edition, empty_cache()
        held = self._held
        if (content := held.get(key)) is None:
            async with self._encoding:
                if await request.is_disconnected():  # the viewer has stepped on to another clip
                    raise ClientDisconnect
                content = held.get(key) or await run_in_threadpool(_written, write)
                held[key] = content
        return ranged(request, content, "video/mp4")


def _written(write: Callable[[Path], None]) -> bytes:
    with TemporaryDirectory(prefix="survidx-") as folder:
        path = Path(folder, "video.mp4")
        write(path)
        return path.read_bytes()


class ExportRoute:
    """Sends an export as a zip. An ASGI app, so that the temporary folder lasts until it has been sent."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        body = await object_in_body(request)
        with TemporaryDirectory(prefix="survidx-") as folder:
            path = os.path.join(folder, "evidence.zip")
            unwanted = threading.Event()  # when the viewer leaves, or the server stops
            (leaving := asyncio.ensure_future(receive())).add_done_callback(lambda _: unwanted.set())
            try:
                made, unknown = await run_in_threadpool(_export, request, body, path, unwanted)
            finally:
                leaving.cancel()
            incomplete = sum(bool(exhibit.missing) for exhibit in made.exhibits + made.spans)
            headers = {"survidx-incomplete-clips": str(incomplete), "survidx-unknown-clips": str(unknown)}
            await FileResponse(path, 200, headers, "application/zip", filename="evidence.zip")(scope, receive, send)


@reads_segments
def _export(request: Request, body: dict[str, Any], path: str, unwanted: threading.Event) -> tuple[survidx.Export, int]:
    """The export, and how many of its clips were left out, as the index has lost them since they were ticked."""
    case, note, camera, since, until = texts = [
        body.get(name, "") for name in ("case", "note", "camera", "since", "until")
    ]
    outline, scores, index = body.get("outline", True), body.get("unconfirmed", {}), index_of(request)
    is_span = bool(camera and since and until)
    if (
        not all(isinstance(text, str) for text in texts)
        or not isinstance(outline, bool)
        or not isinstance(scores, dict)
        or not all(isinstance(score, int | float) and 0 <= score <= 1 for score in scores.values())
        or is_span == ("clips" in body)
    ):
        raise UsageError('the request is not understood; send JSON with "clips", or with "camera", "since" and "until"')

    def go_on(_: survidx.Progress) -> None:
        if unwanted.is_set():
            raise ClientDisconnect

    if is_span:
        names = unspelled(request, [camera])
        return survidx.export_span(names, since, until, path, case=case, note=note, index=index, on_progress=go_on), 0
    ids, opened = set(as_ids(body["clips"])), open_index(index)
    known = sorted(clip_id for clip_id in ids if opened.rows_with_prefix(clip_id.strip().lower()))
    if ids and not known:
        raise SurvidxError("no clip with these ids is in the index; they may have been forgotten since")
    made = export_chosen(opened, known, scores, path, cover_of(case, note, outline), False, go_on)
    return made, len(ids) - len(known)
