"""The routes for lookouts and their alerts."""

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

import survidx
from survidx.errors import UsageError
from survidx.jobs.inbox import page_of_alerts
from survidx.web.api import MAX_LISTED
from survidx.web.messages import as_json, box_in, filter_in, index_of, number_in, object_in_body
from survidx.web.pictures import held_picture


def listed(request: Request) -> Response:
    return as_json({"lookouts": survidx.lookouts(index=index_of(request))})


async def add(request: Request) -> Response:
    images = [held_picture(request, picture_id).content for picture_id in request.query_params.getlist("picture")]
    return await run_in_threadpool(_added, request, images)


def _added(request: Request, images: list[bytes]) -> Response:
    lookout = survidx.add_lookout(
        _name_in(request),
        images,
        clips=request.query_params.getlist("clip"),
        wearing=request.query_params.get("wearing"),
        box=box_in(request),
        where=filter_in(request),
        index=index_of(request),
    )
    return as_json(lookout, 201)


def remove(request: Request) -> Response:
    return as_json(survidx.remove_lookout(_name_in(request), index=index_of(request)))


def picture(request: Request) -> Response:
    if not (pictures := survidx.lookout_pictures(_name_in(request), index=index_of(request))):
        raise HTTPException(404, f"{_name_in(request)}: this lookout holds no picture")
    return Response(pictures[0], media_type="image/jpeg")


def alerts(request: Request) -> Response:
    skip, count = number_in(request, "skip", 0, 0, 10**9), number_in(request, "count", 60, 1, MAX_LISTED)
    lookout, unjudged = request.query_params.get("lookout") or None, bool(number_in(request, "unjudged", 0, 0, 1))
    return as_json(page_of_alerts(lookout, unjudged=unjudged, skip=skip, count=count, index=index_of(request)))


async def answer(request: Request) -> Response:
    if (verdict := (await object_in_body(request)).get("verdict", "")) not in ("same", "not", None):
        raise UsageError('the request is not understood; send {"verdict": "same"}, or "not", or null to take it back')
    number = request.path_params["number"]
    return as_json(await run_in_threadpool(survidx.answer_alert, number, verdict, index=index_of(request)))


def _name_in(request: Request) -> str:
    return request.query_params.get("name", "")
