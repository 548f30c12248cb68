"""Progress reporting and cooperative cancellation for the request that the current thread serves."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class ComputationCancelled(BaseException):
    """Every requester has disconnected. As with `asyncio.CancelledError`, `except Exception` does not catch it."""


class Requester(NamedTuple):
    """The consumer of a result: a client's request, or a shared computation that needs the result."""

    is_disconnected: Callable[[], bool] = lambda: False
    receive_progress: Callable[[str], object] = lambda message: None


_DEFAULT_REQUESTER = Requester()  # Outside a request, nothing is cancelled.
_current_requester = ContextVar("requester", default=_DEFAULT_REQUESTER)


def get_requester() -> Requester:
    return _current_requester.get()


@contextmanager
def use_requester(requester: Requester) -> Iterator[None]:
    """Attribute the block's work to `requester`. If it has already disconnected, the block does not run."""
    with _current_requester.set(requester):
        check_cancellation()
        yield


def combine_requesters(requesters: list[Requester]) -> Requester:
    """Return a requester that is connected while any of `requesters` is, including those appended later."""

    def forward_progress(message: str) -> None:
        for requester in requesters:
            requester.receive_progress(message)

    return Requester(lambda: all(requester.is_disconnected() for requester in requesters), forward_progress)


def check_cancellation() -> None:
    """Raise ComputationCancelled if the current requester has disconnected."""
    if get_requester().is_disconnected():
        raise ComputationCancelled


def report_progress(message: str) -> None:
    """Send `message` to the current requester, or raise ComputationCancelled if it has disconnected."""
    check_cancellation()
    get_requester().receive_progress(message)
