"""Numba turns the engine's plain loops into machine code. Set NUMBA_DISABLE_JIT=1 to run them as Python."""

import os
import sys
import zlib
from collections.abc import Callable
from functools import wraps
from inspect import isfunction
from pathlib import Path
from typing import Any

import numba
from numba.extending import overload_method, register_jitable
from platformdirs import user_cache_path

from . import constraints, formulas, node_params

# Numba detects changes only in the file that defines a function, so each engine checksum gets its own directory.
_sources = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
_source_checksum = zlib.crc32(_sources + f"{numba.__version__} {sys.version} {__file__}".encode())
CACHE_DIRECTORY = (
    Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("xgb_edu")) / f"engine-{_source_checksum:08x}"
)

if not (numba.config.DISABLE_JIT or any(CACHE_DIRECTORY.glob("*/*.nbi"))):  # type: ignore[attr-defined]
    print("xgb_edu: compiling the engine. This takes about 15 seconds, once.", file=sys.stderr, flush=True)

_OPTIONS: Any = {"error_model": "numpy", "no_cfunc_wrapper": True}
# Without its runtime, Numba cannot allocate arrays, and does not count references to them. Counting those
# of a workspace at every call would take longer than searching a small node.
_KERNEL_OPTIONS: Any = _OPTIONS | {"_nrt": False}
_method_names: set[str] = set()


def _compile_with_cache(function: Callable[..., Any], options: Any) -> Callable[..., Any]:
    config: Any = numba.config
    previous_directory, config.CACHE_DIR = config.CACHE_DIR, str(CACHE_DIRECTORY)
    try:
        return numba.njit(cache=True, nogil=True, **options)(function)
    except RuntimeError:  # no cache directory is writable, so compile at every start
        return numba.njit(nogil=True, **options)(function)
    finally:
        config.CACHE_DIR = previous_directory


def jit(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function`, which may allocate arrays."""
    return _compile_with_cache(function, _OPTIONS | {"_nrt": True})


def jit_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function`, which must not allocate arrays."""
    return _compile_with_cache(function, _KERNEL_OPTIONS)


def jit_inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` into the compiled functions that call it. Called from Python, it is interpreted."""
    register_jitable(forceinline=True, **_KERNEL_OPTIONS)(function)
    return function


def jit_methods[Class: type](cls: Class) -> Class:
    """Let compiled functions call the methods of the named tuple `cls`."""
    for name, method in vars(cls).items():
        if isfunction(method) and not name.startswith("_") and name not in _method_names:
            _method_names.add(name)
            _register_method(name, method)
    return cls


def _register_method(name: str, prototype: Callable[..., Any]) -> None:
    """Numba takes one overload for each name, which then selects the method by the tuple's class."""

    @overload_method(numba.types.BaseNamedTuple, name, jit_options=_KERNEL_OPTIONS)  # type: ignore[call-arg]
    @wraps(prototype)  # Numba reads the signature
    def resolve_method(instance: Any, *_: Any) -> Any:
        return getattr(instance.instance_class, name, None)


def get_python_function(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return the interpreted version of a compiled `function`."""
    return getattr(function, "py_func", function)


# These modules do not import Numba, as plots and pages call the same functions without it.
for _function in (*formulas.JITABLE_FORMULAS, *constraints.JITABLE_FUNCTIONS, node_params.replace_bounds):
    jit_inline(_function)
