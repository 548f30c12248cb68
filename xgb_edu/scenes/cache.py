"""A thread-safe cache with a size limit in bytes."""

import itertools
import sys
import threading
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import TTLCache

from ..analysis import Lesson
from ..data.dataset import Dataset
from ..engine.record import TrainingRecord
from ..training.cost import estimate_run_bytes
from .progress import (
    ComputationCancelled,
    Requester,
    check_cancellation,
    combine_requesters,
    get_requester,
    use_requester,
)

# An entry counts for at most this fraction of the capacity. Any two runs within the cost limit therefore stay
# cached together with their frames: the player needs two when a split is forced.
MAX_ENTRY_FRACTION = 0.4


class _CacheEntry(NamedTuple):
    value: Any
    size: float  # in bytes


class _Computation(NamedTuple):
    future: Future
    requesters: list[Requester]


class Cache:
    """An LRU cache whose entries also expire `seconds` after their last access."""

    def __init__(self, max_bytes: float, ttl_seconds: float) -> None:
        self._entries: TTLCache[Hashable, _CacheEntry] = TTLCache(
            max_bytes, ttl_seconds, getsizeof=lambda entry: entry.size
        )
        self._pending: dict[Hashable, _Computation] = {}
        self._lock = threading.RLock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            entry = self._entries.get(key)
            if entry:
                self._entries[key] = entry  # Reinsertion restarts the entry's TTL.
        return entry.value if entry else None

    def put(self, key: Hashable, value: object) -> None:
        entry = _CacheEntry(
            value, min(estimate_size(value, set()), MAX_ENTRY_FRACTION * self._entries.maxsize)
        )
        with self._lock:
            self._entries[key] = entry

    def get_or_compute[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return the value for `key`, calling `compute` on a miss.

        Concurrent callers share one computation, which is cancelled once all of their requesters have disconnected.
        """
        while True:
            with self._lock:
                if key in self._entries:
                    return self.get(key)
                check_cancellation()
                is_owner = key not in self._pending
                computation = self._pending.setdefault(key, _Computation(Future(), []))
                computation.requesters.append(get_requester())
            if is_owner:
                return self._run_computation(key, compute, computation)
            with suppress(CancelledError):  # This caller may have joined after the last check, so it retries.
                return computation.future.result()

    def _run_computation[T](self, key: Hashable, compute: Callable[[], T], computation: _Computation) -> T:
        try:
            try:
                with use_requester(combine_requesters(computation.requesters)):
                    self.put(key, value := compute())
            finally:
                with self._lock:  # This precedes the future's completion, so that no retry joins it again.
                    del self._pending[key]
        except ComputationCancelled:
            computation.future.cancel()
            raise
        except BaseException as error:
            computation.future.set_exception(error)
            raise
        computation.future.set_result(value)
        return value

    def expire(self) -> None:
        with self._lock:
            self._entries.expire()


def estimate_size(value: object, visited_ids: set[int]) -> float:
    if id(value) in visited_ids or callable(value):
        return 0
    visited_ids.add(id(value))
    if isinstance(value, TrainingRecord):
        return estimate_run_bytes(value)
    if isinstance(value, np.ndarray):
        return value.nbytes
    fields = value if isinstance(value, Mapping) else getattr(value, "__dict__", {})
    parts = value if isinstance(value, list | tuple) else list(fields.values())
    return sys.getsizeof(value) + sum(estimate_size(part, visited_ids) for part in parts)


_run_ids: WeakKeyDictionary[TrainingRecord, int] = WeakKeyDictionary()
_run_id_counter = itertools.count()


def make_cache_key(value: Any) -> Hashable:
    """Return a hashable key that references no dataset or run, so that both can be garbage-collected."""
    if isinstance(value, Lesson):
        return make_cache_key(value.run), value.dataset.digest, value.followed_row
    if isinstance(value, TrainingRecord):
        return "run", _run_ids.setdefault(value, next(_run_id_counter))
    if isinstance(value, Dataset):
        return value.digest
    if isinstance(value, Mapping):
        return tuple(map(make_cache_key, sorted(value.items())))
    return tuple(map(make_cache_key, value)) if isinstance(value, list | tuple) else value
