"""The one place that wraps Numba.

A *kernel* is a function that only compiled code calls. An *entry* is where Python calls in.
Neither may allocate: that lets Numba drop its reference counting, which would cost more than a
whole round. Scratch space therefore lives in the state that is passed in.
"""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, ClassVar, Self, TypeVar, cast

import llvmlite.binding
import numba
import numpy as np
from numba.extending import get_cython_function_address, intrinsic, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy"}

#: An item read from an unsigned array, as the one integer type that kernels pass around.
signed = cast(Callable[[Any], int], np.int64)


class Record:
    """Named numbers that kernels may change. A subclass annotates them; those not given are 0."""

    _layout: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        fields = np.dtype(list(inspect.get_annotations(cls).items()), align=True)
        cls._layout = np.dtype((np.record, fields))

    def __new__(cls, *values: float) -> Self:
        row = values + (0,) * (len(cls._layout) - len(values))
        return cast(Self, np.array([row], cls._layout)[0])


def kernel(function: Function) -> Function:
    """A kernel that is merged into its callers."""
    return cast(Function, register_jitable(forceinline=True, fastmath=False, **_OPTIONS)(function))


def rare_kernel(function: Function) -> Function:
    """A kernel off the hot path, left as a call to keep compiling short."""
    return cast(Function, register_jitable(forceinline=False, fastmath=False, **_OPTIONS)(function))


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they run on vector units."""
    options = {"forceinline": True, "fastmath": {"reassoc", "contract", "nsz"}, **_OPTIONS}
    return cast(Function, register_jitable(**options)(function))


def entry(function: Function) -> Function:
    """Compile on first call, without the GIL, and keep the result on disk where that works."""
    return cast(Function, _Entry(cast(FunctionType, function)))


class _Entry:
    def __init__(self, function: FunctionType) -> None:
        self._function = function
        self._compiled: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        if self._compiled is None:
            self._compiled = self._compile(tuple(map(numba.typeof, arguments)))
        return self._compiled(*arguments)

    def _compile(self, signature: tuple[Any, ...]) -> Callable[..., Any]:
        function = self._function
        # Numba notices edits to the entry's own file only, and names cache files by this name.
        function.__qualname__ = f"{function.__name__}_{source_digest(function)}"
        for flush_first in (False, True):
            try:
                cached = numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
                if flush_first:
                    cached.recompile()
                cached.compile(signature)
                return cast(Callable[..., Any], cached)
            except numba.core.errors.NumbaError:
                raise
            except Exception:  # a damaged, full or read-only cache can raise anything
                continue
        return cast(Callable[..., Any], numba.njit(nogil=True, **_OPTIONS)(function))


def source_digest(function: FunctionType) -> str:
    """A digest of all the source and constants that `function` is compiled from."""
    parts = {f"{numba.config.BOUNDSCHECK}", _file_digest(__file__)}
    seen, waiting = set(), [function]
    while waiting:
        if (current := waiting.pop()) in seen:
            continue
        seen.add(current)
        parts |= {
            f"{current.__module__}.{current.__name__}",
            _file_digest(inspect.getfile(current)),
        }
        used = inspect.getclosurevars(current)
        for name, value in {**used.globals, **used.nonlocals}.items():
            if isinstance(value, FunctionType):
                waiting.append(value)
            elif isinstance(value, int | float):
                parts.add(f"{name}={value}")
    return hashlib.sha256(repr(sorted(parts)).encode()).hexdigest()[:16]


@cache
def _file_digest(path: str) -> str:
    try:
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()
    except OSError:  # installed without source, where Numba caches nothing either
        return path


def _popcount(context: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


popcount: Callable[[np.uint64], int] = intrinsic(_popcount)


def lapack(name: str, arguments: int) -> Callable[..., None]:
    """One of SciPy's LAPACK routines, for kernels. It takes every argument as `array.ctypes`.

    It is linked by name, since code that holds an address cannot be cached.
    """
    symbol = f"wakeduel_{name}"
    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    llvmlite.binding.add_symbol(symbol, address)
    signature = numba.void(*[numba.types.voidptr] * arguments)
    return cast(Callable[..., None], numba.types.ExternalFunction(symbol, signature))
