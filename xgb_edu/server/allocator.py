"""Control glibc's allocator, which retains freed memory until the heap is trimmed."""

import ctypes
import sys

M_ARENA_MAX = -8


def _call_libc(function_name: str, *arguments: int) -> None:
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), function_name):
        getattr(libc, function_name)(*arguments)


def use_single_arena() -> None:
    """Disable per-thread arenas, which cannot be fully trimmed. Running threads keep their arenas."""
    _call_libc("mallopt", M_ARENA_MAX, 1)


def trim_heap() -> None:
    _call_libc("malloc_trim", 0)
