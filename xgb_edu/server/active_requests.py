"""Run HTTP handlers in worker threads, track their progress, and cancel them when the client disconnects."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from ..scenes.progress import ComputationCancelled, Requester, use_requester
from .cookie import COOKIE_NAME

CLIENT_CLOSED_REQUEST = 499  # nginx's status code. No client receives it.


@dataclass(eq=False)
class _ActiveRequest:
    browser_id: str
    disconnection: asyncio.Task[None]
    progress_message: str = ""

    def set_progress(self, message: str) -> None:
        self.progress_message = message


_active_requests: list[_ActiveRequest] = []  # Oldest first. Only the event loop's thread accesses the list.


async def _wait_for_disconnection(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def run_cancellable(handler: Callable[[Request], Response], request: Request) -> Response:
    """Return `handler(request)`, computed in a worker thread. `handler` must not read the request's body."""
    disconnection = asyncio.create_task(_wait_for_disconnection(request))
    active_request = _ActiveRequest(request.cookies.get(COOKIE_NAME, ""), disconnection)

    def run_handler() -> Response:
        try:
            with use_requester(Requester(disconnection.done, active_request.set_progress)):
                return handler(request)
        except ComputationCancelled:
            return Response(status_code=CLIENT_CLOSED_REQUEST)

    _active_requests.append(active_request)
    try:
        return await run_in_threadpool(run_handler)
    finally:
        _active_requests.remove(active_request)
        disconnection.cancel()


def get_progress_message(browser_id: str) -> str:
    """Return the message of the browser's newest connected request that has reported progress, or ""."""
    messages = (
        request.progress_message
        for request in reversed(_active_requests)
        if request.browser_id == browser_id and not request.disconnection.done()
    )
    return next(filter(None, messages), "")
