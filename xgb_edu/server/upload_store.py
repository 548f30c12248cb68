"""An in-memory store of uploads. Each entry is accessible only to the browser that created it."""

import threading
from collections import Counter
from collections.abc import Hashable
from time import monotonic
from typing import Any, NamedTuple

from ..data.dataset import Dataset
from ..engine.errors import InputError
from ..scenes.cache import estimate_size
from ..scenes.client import get_upload_id

TTL_SECONDS = 2 * 3600
MAX_TOTAL_BYTES = 600e6
MAX_BYTES_PER_BROWSER = 300e6  # This fits the largest table plus the largest file.
MIN_ENTRY_BYTES = 10e3  # Each entry counts as at least this size, which bounds the entry count.


class _Key(NamedTuple):
    browser_id: str
    name: Hashable


class _Entry(NamedTuple):
    value: object
    size: float  # In bytes.


_entries: dict[_Key, _Entry] = {}  # Ordered from least to most recently used.
_last_access_times: dict[str, float] = {}
_lock = threading.Lock()


def put_entry(browser_id: str, name: Hashable, value: object) -> None:
    """Store `value`, evicting the least recently used entries of whichever browser uses the most memory.

    Raise InputError, and evict nothing, if the new entry itself would have to be evicted.
    """
    new_key = _Key(browser_id, name)
    new_entry = _Entry(value, max(estimate_size(value, set()), MIN_ENTRY_BYTES))
    with _lock:
        sizes = {key: entry.size for key, entry in _entries.items() if key != new_key}
        sizes[new_key] = new_entry.size
        bytes_by_browser: Counter[str] = Counter()
        for key, size in sizes.items():
            bytes_by_browser[key.browser_id] += int(size)
        while (
            bytes_by_browser[browser_id] > MAX_BYTES_PER_BROWSER or bytes_by_browser.total() > MAX_TOTAL_BYTES
        ):
            [(largest_browser_id, _)] = bytes_by_browser.most_common(1)
            oldest_key = next(key for key in sizes if key.browser_id == largest_browser_id)
            if oldest_key == new_key:
                raise InputError(
                    "The server has insufficient memory for this table. Upload a sample of its rows."
                )
            bytes_by_browser[largest_browser_id] -= int(sizes.pop(oldest_key))
        for key in (_entries.keys() - sizes.keys()) | {new_key}:
            _entries.pop(key, None)
        _entries[new_key], _last_access_times[browser_id] = new_entry, monotonic()


def get_entry(browser_id: str, name: Hashable) -> Any:
    key = _Key(browser_id, name)
    with _lock:
        if key not in _entries:
            return None
        _entries[key], _last_access_times[browser_id] = _entries.pop(key), monotonic()
        return _entries[key].value


def store_table(browser_id: str, dataset: Dataset) -> str:
    """Store `dataset` and return its id, the value of the URL key `table`."""
    table_id = get_upload_id(dataset)
    put_entry(browser_id, ("table", table_id), dataset)
    put_entry(browser_id, "latest table", table_id)
    return table_id


def find_table(browser_id: str, table_id: str) -> Dataset | None:
    """Return the table with `table_id` or, if that is empty, the browser's latest table."""
    return (
        get_entry(browser_id, ("table", table_id or get_entry(browser_id, "latest table")))
        if browser_id
        else None
    )


def expire() -> None:
    with _lock:
        for browser_id in [
            browser_id
            for browser_id, access_time in _last_access_times.items()
            if monotonic() - access_time > TTL_SECONDS
        ]:
            del _last_access_times[browser_id]
        for key in [key for key in _entries if key.browser_id not in _last_access_times]:
            del _entries[key]
