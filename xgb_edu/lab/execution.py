"""Call a student's code with a timeout and without a console, on any platform and in a notebook."""

import builtins
import ctypes
import io
import linecache
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from .values import shorten_text

THREAD_NAME = "student code"
STOP_ATTEMPT_COUNT, STOP_INTERVAL_SECONDS = 20, 0.02


class CallTimeout(BaseException):
    """Stops the student's thread. `except Exception` does not catch it."""


class InputRequest(BaseException):
    """The student's code called input()."""


class Outcome(NamedTuple):
    value: Any = None
    error: BaseException | None = None
    location: str = ""  # The student's innermost line, as "line 3 of lab.py: return G / H".
    function_name: str = ""  # The function that holds that line.

    def describe_error(self) -> str:
        """Return a predicate, such as "raised KeyError: 'left' at line 3 of lab.py: ..."."""
        if isinstance(self.error, CallTimeout):
            text = "did not finish in time, and may have an endless loop. It was stopped"
        elif isinstance(self.error, InputRequest):
            text = "called input(), which nobody can answer during a check,"
        elif isinstance(self.error, SystemExit):
            text = "called exit()"
        elif isinstance(self.error, RecursionError):
            text = "recursed without end (RecursionError)"
        else:
            description = traceback.format_exception_only(type(self.error), self.error)[-1].strip()
            text = f"raised {shorten_text(description)}"
        return f"{text} at {self.location}" if self.location else text


class _NullOutput(io.TextIOWrapper):
    """Discards text, so that an endless loop that prints uses no memory."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO(), "utf-8")

    def write(self, text: str) -> int:
        return len(text)


def _reject_input(*_: object, **__: object) -> str:
    raise InputRequest


@contextmanager
def replace_items(mappings: Iterable[dict], replacements: dict[str, Any]) -> Iterator[None]:
    """Set `replacements` in each of `mappings`, and restore only those keys afterwards."""
    originals = [
        (mapping, {key: mapping[key] for key in replacements if key in mapping}) for mapping in mappings
    ]
    try:
        for mapping, _ in originals:
            mapping.update(replacements)
        yield
    finally:
        for mapping, original in originals:
            for key in replacements.keys() - original.keys():
                mapping.pop(key, None)
            mapping.update(original)


def _create_failure(
    error: BaseException, frames: Iterable[tuple[FrameType, int]], namespaces: list[dict]
) -> Outcome:
    """`frames` are ordered from the innermost. Those whose globals are in `namespaces` are the student's."""
    for frame, line_number in frames:
        if any(frame.f_globals is namespace for namespace in namespaces):
            code = frame.f_code
            line_number = line_number or code.co_firstlineno
            line = shorten_text(linecache.getline(code.co_filename, line_number).strip())
            cell = "" if not code.co_filename.startswith("<cell ") else f" of {code.co_filename[1:-1]}"
            return Outcome(None, error, f"line {line_number}{cell}: {line}", code.co_name)
    return Outcome(error=error)


def _stop_thread(thread: threading.Thread) -> None:
    """Raise CallTimeout in `thread`. One that blocks or keeps catching it is left to run as a daemon."""
    for _ in range(STOP_ATTEMPT_COUNT):
        if not thread.is_alive():
            return
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(thread.ident or 0), ctypes.py_object(CallTimeout)
        )
        thread.join(STOP_INTERVAL_SECONDS)


def has_running_call() -> bool:
    return any(thread.name == THREAD_NAME for thread in threading.enumerate())


def call_with_timeout(function: Callable[[], Any], timeout: float, namespaces: list[dict]) -> Outcome:
    """Call `function` in a thread for at most `timeout` seconds. `namespaces` are the student's globals."""
    outcomes: list[Outcome] = []

    def run_function() -> None:
        try:
            with np.errstate(all="ignore"):
                outcomes.append(Outcome(function()))
        except BaseException as error:
            frames = list(traceback.walk_tb(error.__traceback__))[::-1]
            if isinstance(
                error, RecursionError
            ):  # Only the frames in the middle are sure to be in the cycle.
                frames = frames[len(frames) // 2 :]
            outcomes.append(_create_failure(error, frames, namespaces))

    thread, output = threading.Thread(target=run_function, name=THREAD_NAME, daemon=True), _NullOutput()
    with (
        replace_items([vars(sys)], {"stdout": output, "stderr": output, "stdin": io.StringIO()}),
        replace_items([vars(builtins)], {"input": _reject_input, "breakpoint": lambda: None}),
    ):
        thread.start()
        try:
            thread.join(max(timeout, 0))
            frame = sys._current_frames().get(thread.ident or 0) if thread.is_alive() else None
            if outcomes:
                thread.join()
                return outcomes[0]
            return _create_failure(CallTimeout(), traceback.walk_stack(frame) if frame else (), namespaces)
        finally:
            _stop_thread(thread)  # Also after KeyboardInterrupt.
