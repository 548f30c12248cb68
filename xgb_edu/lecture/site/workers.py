"""Worker processes that never outlive the command that started them."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager


@contextmanager
def map_in_processes[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], process_count: int
) -> Iterator[Iterator[Result]]:
    """Yield the results in order. An exception in the block, such as KeyboardInterrupt, kills the workers."""
    if process_count == 1:
        yield map(function, items)
        return
    with ProcessPoolExecutor(process_count, multiprocessing.get_context("spawn"), _initialize_worker) as pool:
        try:
            with _block_sigint():
                futures = [pool.submit(function, item) for item in items]
            yield (future.result() for future in futures)
        except BaseException:
            pool.kill_workers()
            raise


@contextmanager
def _block_sigint() -> Iterator[None]:
    """Block SIGINT. Workers inherit the mask, so Ctrl-C prints no traceback while they import modules."""
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _initialize_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """Exit when the parent does, since a parent that receives SIGTERM or SIGKILL cannot kill its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
