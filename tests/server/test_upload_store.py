"""Expiry and eviction in the upload store."""

import weakref
from dataclasses import replace

import pytest

from xgb_edu.data import builtin
from xgb_edu.server import upload_store

MB = 1_000_000


@pytest.fixture(autouse=True)
def use_small_store(monkeypatch):
    for name, value in {
        "_entries": {},
        "_last_access_times": {},
        "MAX_TOTAL_BYTES": 10.5 * MB,
        "MAX_BYTES_PER_BROWSER": 6.5 * MB,
    }.items():
        monkeypatch.setattr(upload_store, name, value)


def test_table_is_private_and_expires_after_ttl(monkeypatch):
    def set_clock_and_expire(hours):
        monkeypatch.setattr(upload_store, "monotonic", lambda: hours * 3600)
        upload_store.expire()

    set_clock_and_expire(0)
    table_id = upload_store.store_table("ann", replace(builtin.load("moons")))
    upload_store.put_entry("ann", "file", b"x,y")
    table_reference = weakref.ref(upload_store.find_table("ann", table_id))
    assert (
        upload_store.find_table("bob", table_id)
        is upload_store.find_table("bob", "")
        is upload_store.find_table("ann", "other")
        is None
    )
    for hours in (1.5, 3):
        set_clock_and_expire(hours)
        assert (
            upload_store.find_table("ann", table_id)
            is upload_store.find_table("ann", "")
            is table_reference()
            is not None
        )
    assert upload_store.get_entry("ann", "file") == b"x,y"  # Access to the table also renews this entry.
    set_clock_and_expire(5.1)
    assert table_reference() is None


def test_repeated_uploads_evict_only_same_browser_entries():
    for student_index in range(6):
        upload_store.put_entry(f"student {student_index}", "table", bytes(MB))
    for index in range(30):
        upload_store.put_entry("busy", index, bytes(MB))
        assert upload_store.get_entry("busy", 0)  # This access marks entry 0 as recently used.
    assert all(upload_store.get_entry(f"student {student_index}", "table") for student_index in range(6))
    assert [index for index in range(30) if upload_store.get_entry("busy", index)] == [0, 27, 28, 29]


def test_eviction_targets_browser_with_highest_usage():
    upload_store.put_entry("modest", "table", bytes(4 * MB))
    for index in range(8):
        upload_store.put_entry("busy", index, bytes(MB))
    assert [index for index in range(8) if upload_store.get_entry("busy", index)] == [2, 3, 4, 5, 6, 7]
    upload_store.put_entry("new", "table", bytes(MB))
    assert [index for index in range(8) if upload_store.get_entry("busy", index)] == [3, 4, 5, 6, 7]
    assert upload_store.get_entry("modest", "table")


def test_oversized_entry_is_rejected_without_eviction():
    for browser_id in "abcdefgh":
        upload_store.put_entry(browser_id, "table", bytes(MB))
    with pytest.raises(ValueError, match="insufficient memory"):
        upload_store.put_entry("a", "large", bytes(5 * MB))
    assert all(upload_store.get_entry(browser_id, "table") for browser_id in "abcdefgh")
