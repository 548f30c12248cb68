"""The HTTP endpoints of the lecture editor. The lecture itself is stored in the browser."""

import json
from collections.abc import Callable
from threading import Lock

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from ..engine.errors import InputError
from ..formatting.notation import get_notation, parse_notation, use_notation
from ..lecture.draft import BUILTIN_LECTURES, from_draft, render_slides, to_draft
from ..lecture.file_format import format_lecture, parse_lecture
from ..lecture.site.builder import build_site_zip
from ..lecture.table_format import serialize_table
from . import upload_store
from .cookie import COOKIE_NAME

MAX_BODY_BYTES = 10_000_000
_export_lock = Lock()  # A site export takes minutes, so only one runs at a time.
_export_progress: dict[str, float] = {}  # The export's completed fraction, by browser id.


def _open_lecture(browser_id: str, text: str) -> str:
    lecture = parse_lecture(text)
    response = {
        "draft": to_draft(lecture),
        "show": render_slides(lecture, "default"),
        "paperShow": render_slides(lecture, "paper"),
        "problems": lecture.warnings,
    }
    for table in lecture.tables.values():
        upload_store.store_table(browser_id, table)
    return json.dumps(response)


def _export_table(browser_id: str, table_id: str) -> str:
    if not (table := upload_store.find_table(browser_id, table_id)):
        raise InputError("This table has expired on the server. Upload it again, and then add the scene.")
    return serialize_table(table)


def _export_site(browser_id: str, text: str) -> bytes:
    """Return a zipped site for the lecture file `text`, or for the whole course if `text` is empty."""
    if not _export_lock.acquire(blocking=False):
        raise InputError("The server is already exporting a website. Try again in a few minutes.")
    try:
        return build_site_zip(
            parse_lecture(text) if text else None,
            lambda fraction: _export_progress.update({browser_id: fraction}),
            get_notation(),
        )
    finally:
        _export_progress.clear()
        _export_lock.release()


_ACTIONS: dict[str, Callable[[str, str], str | bytes]] = {
    "site": _export_site,
    "site-progress": lambda browser_id, _: f"{_export_progress.get(browser_id, 0):.0%}",
    "open": _open_lecture,
    "shipped": lambda browser_id, name: _open_lecture(browser_id, BUILTIN_LECTURES[name]),
    "save": lambda browser_id, draft: format_lecture(from_draft(json.loads(draft))),
    "table": _export_table,
}


async def handle_request(request: Request) -> Response:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise InputError(f"A lecture must not exceed {MAX_BODY_BYTES // 10**6} MB.")
        action, browser_id = _ACTIONS[request.path_params["action"]], request.cookies.get(COOKIE_NAME, "")
        with use_notation(parse_notation(request.query_params.get("notation") or "default")):
            content = await run_in_threadpool(action, browser_id, body.decode(errors="replace"))
    except InputError as error:
        return PlainTextResponse(str(error), 400)
    except LookupError, TypeError, json.JSONDecodeError:
        return PlainTextResponse("The request has an unknown action or a malformed body.", 400)
    return PlainTextResponse(content if isinstance(content, bytes) else content.encode(errors="replace"))
