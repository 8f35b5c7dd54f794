"""The routes that answer in JSON: each reads its request and calls a job."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

import survidx
from survidx.errors import UsageError
from survidx.jobs import browse
from survidx.jobs.inbox import tally
from survidx.jobs.play import LONGEST_S, lead_s_of, missing_from
from survidx.render.text import to_json
from survidx.web.messages import (
    as_ids,
    as_json,
    box_in,
    cameras_in,
    filter_in,
    index_of,
    list_in_body,
    number_in,
    object_in_body,
)
from survidx.web.pictures import held_picture

MAX_LISTED = 1000


def overview(request: Request) -> Response:
    seen, index = number_in(request, "seen", 0, 0, 10**9), index_of(request)
    return as_json({**vars(browse.overview(index=index)), "alerts": tally(seen, index=index)})


def timeline(request: Request) -> Response:
    bins = number_in(request, "bins", 120, 1, MAX_LISTED)
    return as_json(browse.timeline(where=filter_in(request), bins=bins, index=index_of(request)))


def clips(request: Request) -> Response:
    where, index = filter_in(request), index_of(request)
    if ids := request.query_params.getlist("id"):
        found = survidx.clips(ids, where=where, index=index)
        return as_json(browse.Page(total=len(found), clips=tuple(found)))
    order = request.query_params.get("order", "oldest")
    if order not in ("oldest", "newest"):
        raise UsageError(f"order={order}: choose oldest or newest")
    skip, count = number_in(request, "skip", 0, 0, 10**9), number_in(request, "count", 60, 1, MAX_LISTED)
    return as_json(
        browse.page_of_clips(where=where, skip=skip, count=count, newest_first=order == "newest", index=index)
    )


def clip(request: Request) -> Response:
    clip_id, index = request.path_params["id"], index_of(request)
    (found,) = survidx.clips([clip_id], index=index)
    crops = len(survidx.crops(found.id, index=index))
    played = {"played_s": min(found.duration_s, LONGEST_S), "missing": missing_from(found.id, index=index)}
    return as_json({**to_json(found), "crops": crops, "lead_s": lead_s_of(found.id, index=index), **played})


def moment(request: Request) -> Response:
    at, name, cameras = request.query_params.get("at"), request.query_params.get("video"), cameras_in(request)
    if not at or len(cameras) > 1:
        raise UsageError("a moment is a time, with one camera or video at most; give `at`")
    index = index_of(request)
    video = browse.video_named(name, index=index) if name else None
    return as_json({"clips": survidx.clips_at(at, camera=next(iter(cameras), None), video=video, index=index)})


async def query(request: Request) -> Response:
    images = [held_picture(request, picture_id).content for picture_id in request.query_params.getlist("picture")]
    return await run_in_threadpool(_answer, request, images)


def _answer(request: Request, images: list[bytes]) -> Response:
    ids, index = request.query_params.getlist("clip"), index_of(request)
    answer = survidx.query(
        images,
        clips=ids,
        wearing=request.query_params.get("wearing"),
        box=box_in(request),
        where=filter_in(request),
        top=number_in(request, "top", 10, 1, MAX_LISTED),
        index=index,
    )
    same, different = browse.taught_about(ids, index=index)
    return as_json({**vars(answer), "same": same, "different": different})


def people(request: Request) -> Response:
    found = survidx.people(where=filter_in(request), index=index_of(request))
    return as_json({"people": found, "notes": browse.lesson_notes(index=index_of(request))})


async def merge(request: Request) -> Response:
    groups = [as_ids(group) for group in await list_in_body(request, "groups")]
    return as_json(await run_in_threadpool(survidx.merge_people, groups, index=index_of(request)), 201)


async def move_out(request: Request) -> Response:
    match [as_ids(group) for group in await list_in_body(request, "groups")]:
        case [[clip_id], group]:
            return as_json(await run_in_threadpool(survidx.move_out, clip_id, group, index=index_of(request)), 201)
    raise UsageError('the request is not understood; send {"groups": [[the clip], [the clips of its group]]}')


def lessons(request: Request) -> Response:
    return as_json({"lessons": survidx.lessons(index=index_of(request))})


async def teach(request: Request) -> Response:
    groups = [as_ids(group) for group in await list_in_body(request, "groups")]
    return as_json(await run_in_threadpool(survidx.teach, groups, index=index_of(request)), 201)


async def split(request: Request) -> Response:
    at_s = (await object_in_body(request)).get("at_s")
    if not isinstance(at_s, int | float) or isinstance(at_s, bool):
        raise UsageError('the request is not understood; send JSON such as {"at_s": 4.5}')
    return as_json(
        await run_in_threadpool(survidx.split, request.path_params["id"], at_s, index=index_of(request)), 201
    )


def undo(request: Request) -> Response:
    return as_json(survidx.undo_lesson(request.path_params["number"], index=index_of(request)))
