"""Distribute the features among threads.

Rounds cannot overlap, as each needs the margins of the previous one. Within a level of a tree, though, each
feature's scan is independent, and compiled code releases the GIL.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# With fewer rows × features than this, waking a thread can cost more than it saves.
MIN_PARALLEL_CELL_COUNT = 40_000


class Job(NamedTuple):
    """The features that one thread scans at some nodes of one tree."""

    tree: int
    paths: tuple[str, ...]
    features: tuple[int, ...]
    run: Callable[[], object]


# Called instead of `job.run()`, on the thread that took the job. It must call `job.run()` once.
type ScanHook = Callable[[Job], object]


class FeatureExecutor:
    """Each task has its own features, so the number of threads cannot change the result."""

    def __init__(self, n_jobs: int = 1, around_scan: ScanHook | None = None) -> None:
        self.n_jobs, self.around_scan = n_jobs, around_scan
        self.pool = ThreadPoolExecutor(n_jobs - 1, thread_name_prefix="scan") if n_jobs > 1 else None

    def is_needed(self, cell_count: int) -> bool:
        """Return whether a search of `cell_count` rows × features would use a second thread or the hook."""
        return bool(self.around_scan) or self._is_parallel(cell_count)

    def map_features(self, function: Callable[[NDArray], object], features: NDArray, n_rows: int) -> None:
        """Call `function` on chunks of `features`."""
        self._run_tasks([partial(function, chunk) for chunk in self._split_features(features, n_rows)])

    def run_search(
        self,
        search: Callable[[NDArray, np.uint8], object],
        features: NDArray,
        n_rows: int,
        tree: int,
        paths: tuple[str, ...],
    ) -> None:
        """Call `search(chunk, worker)` on chunks of `features`, for the nodes at `paths`."""
        tasks: list[Callable[[], object]] = []
        for worker, chunk in enumerate(self._split_features(features, n_rows)):
            task = partial(search, chunk, np.uint8(worker))
            if self.around_scan and paths:
                task = partial(self.around_scan, Job(tree, paths, tuple(chunk.tolist()), task))
            tasks.append(task)
        self._run_tasks(tasks)

    def _is_parallel(self, cell_count: int) -> bool:
        return self.pool is not None and cell_count >= MIN_PARALLEL_CELL_COUNT

    def _split_features(self, features: NDArray, n_rows: int) -> list[NDArray]:
        size = -(-len(features) // (self.n_jobs if self._is_parallel(n_rows * len(features)) else 1))
        return [features[start : start + size] for start in range(0, len(features), size)]

    def _run_tasks(self, tasks: Sequence[Callable[[], object]]) -> None:
        futures = [self.pool.submit(task) for task in tasks[1:]] if self.pool else []
        tasks[0]()
        for future in futures:
            future.result()

    def close(self) -> None:
        if self.pool:
            self.pool.shutdown(cancel_futures=True)


SERIAL_EXECUTOR = FeatureExecutor()
