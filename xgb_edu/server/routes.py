"""Serve frames and downloads over plain HTTP, so that navigation needs no Streamlit rerun.

Each request carries the complete URL state, so the server stores only a client's uploads.
"""

import json
import logging
from collections.abc import Awaitable, Callable
from functools import partial

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from ..course import COURSE
from ..course.resources import RESOURCE_BUILDERS, render_resource
from ..engine.errors import InputError
from ..scenes import SceneContext, assets
from ..scenes.client import ClientContext
from ..scenes.frame import build_download, create_context, render_frame
from ..scenes.frame_json import get_frame_json
from . import lecture_routes, upload_store
from .active_requests import get_progress_message, run_cancellable
from .cookie import COOKIE_NAME

INTERNAL_ERROR_MESSAGE = "An internal error in xgb_edu prevented rendering. The server's log has the details."
SCENE_PAGES = {chapter.page for chapter in COURSE if chapter.scenes}
_HEADERS = {
    "Cache-Control": "no-store",  # A frame can contain a user's private data.
    "Connection": "close",  # Streamlit's socket lacks TCP_NODELAY, so reuse delays a body by 40 ms.
}


def _create_request_context(request: Request) -> SceneContext:
    query, browser_id = request.query_params, request.cookies.get(COOKIE_NAME, "")
    client = ClientContext(
        browser_id,
        lambda table_id: upload_store.find_table(browser_id, table_id),
        is_narrow=bool(query.get("_narrow")),
    )
    return create_context(
        COURSE, query["_page"], {name: text for name, text in query.items() if name[:1] != "_"}, client
    )


def render_frame_json(context: SceneContext) -> bytes:
    return get_frame_json(context, COURSE)


def _serve_frame(request: Request) -> Response:
    if request.query_params.get("_page") not in SCENE_PAGES:
        return PlainTextResponse("There is no such page.", 404)
    try:
        content = render_frame_json(_create_request_context(request))
    except Exception:
        logging.getLogger("xgb_edu").exception("A scene failed")
        content = json.dumps(
            render_frame(_create_request_context(request), COURSE, INTERNAL_ERROR_MESSAGE)
        ).encode()
    return Response(content, headers=_HEADERS, media_type="application/json")


def _serve_download(request: Request) -> Response:
    if request.query_params.get("_page") not in SCENE_PAGES:
        return PlainTextResponse("There is no such page.", 404)
    try:
        content = build_download(_create_request_context(request), request.query_params.get("_file", ""))
    except InputError as error:
        return PlainTextResponse(str(error), 400)
    chunks = [content] if isinstance(content, str | bytes) else content
    headers = _HEADERS | {"Content-Disposition": "attachment"}
    return StreamingResponse(chunks, headers=headers, media_type="application/octet-stream")


async def _serve_progress(request: Request) -> Response:
    return PlainTextResponse(get_progress_message(request.cookies.get(COOKIE_NAME, "")), headers=_HEADERS)


async def _serve_font(request: Request) -> Response:
    return Response(
        assets.FONT_PATH.read_bytes(), headers={"Cache-Control": "max-age=86400"}, media_type="font/woff2"
    )


async def _serve_course_resource(name: str, request: Request) -> Response:
    script = await run_in_threadpool(render_resource, name)
    return Response(script, headers={"Cache-Control": "max-age=3600"}, media_type="text/javascript")


def create_routes() -> list[Route]:
    prefix = f"/{st.get_option('server.baseUrlPath').strip('/')}/stage".replace("//", "/")
    handlers: dict[str, Callable[[Request], Awaitable[Response]]] = {
        "frame": partial(run_cancellable, _serve_frame),
        "file": partial(run_cancellable, _serve_download),
        "progress": _serve_progress,
        "math.woff2": _serve_font,
    }
    for name in RESOURCE_BUILDERS:
        handlers[f"{name}.js"] = partial(_serve_course_resource, name)
    lecture_route = Route(f"{prefix}/lecture/{{action}}", lecture_routes.handle_request, methods=["POST"])
    return [*(Route(f"{prefix}/{name}", handler) for name, handler in handlers.items()), lecture_route]
