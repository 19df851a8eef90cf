"""Callers' arrays, checked before the library sees their addresses."""

import sys
import warnings
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._libraries import library_of


class Array(Protocol):
    """A NumPy array, a CuPy array, a PyTorch tensor, or anything else with DLPack."""

    def __dlpack__(self, *args: Any, **kwargs: Any) -> Any: ...
    def __dlpack_device__(self) -> Any: ...


AnyArray = TypeVar("AnyArray", bound=Array)
Indices = NDArray[np.int32]

TYPE_NAMES = "float64", "float32", "complex64", "complex128"  # in the order of smmforge_type
TYPES: list[np.dtype[Any]] = [np.dtype(name) for name in TYPE_NAMES]
address = _core.address


def warn(message: str) -> None:
    """At the caller's line, for what may be right but looks like a mistake."""
    level = 2
    while sys._getframe(level - 1).f_globals.get("__package__") == __package__:
        level += 1
    warnings.warn(message, stacklevel=level)


def type_code(dtype: DTypeLike, name: str) -> int:
    """As smmforge_type."""
    if np.dtype(dtype) not in TYPES:
        raise TypeError(f"{name} is {dtype}, but must be float32, float64, complex64 or complex128")
    return TYPES.index(np.dtype(dtype))


def choice(word: str, words: tuple[str, ...], name: str) -> int:
    if word not in words:
        raise ValueError(f"{name} is {word!r}, but must be one of {', '.join(words)}")
    return words.index(word)


def gpu_of(array: object, name: str) -> int | None:
    """None for host memory, which includes lists."""
    return library_of(array).gpu(array, name) if hasattr(array, "__dlpack_device__") else None


class View:
    """An array's memory, which it keeps alive. Strides count elements."""

    __slots__ = "_export", "address", "dtype", "frozen", "name", "order", "shape", "size", "strides"

    def __init__(self, export: object, name: str) -> None:
        self._export = export
        self.name = name
        self.address, self.dtype, self.shape, self.strides, self.size, self.order, self.frozen = (
            _core.describe(export, name)
        )

    @property
    def code(self) -> int:
        """As smmforge_type."""
        if self.dtype not in TYPE_NAMES:
            raise TypeError(
                f"{self.name} is {self.dtype}, but must be real or complex, of 32 or 64 bits"
            )
        return TYPE_NAMES.index(self.dtype)

    @property
    def axes(self) -> tuple[int, ...]:
        """Of a contiguous array, the lengths over 1, fastest first."""
        lengths = tuple(length for length in self.shape if length > 1)
        return lengths[::-1] if self.order == "C" else lengths

    def expect(self, dtype: str, size: int | None = None) -> int:
        """Returns the address."""
        if self.dtype != dtype:
            raise TypeError(f"{self.name} is {self.dtype}, but must be {dtype}")
        if size is not None and self.size != size:
            raise ValueError(f"{self.name} has {self.size} elements, but must have {size}")
        return self.address


def indices(values: ArrayLike, name: str) -> Indices:
    """A copy of whole numbers in host memory."""
    given = np.asarray(values)
    if given.size > 0 and given.dtype.kind not in "iu":
        raise TypeError(f"{name} is {given.dtype}, but must be whole numbers")
    narrow = given.astype(np.int32, order="C")
    if given.dtype != narrow.dtype and (narrow != given).any():
        raise ValueError(f"{name} has a number that does not fit 32 bits")
    return narrow


def number(value: complex, code: int, name: str) -> complex:
    checked = complex(value)
    if checked.imag != 0 and TYPES[code].kind != "c":
        raise TypeError(f"{name} is complex, but the arrays are real")
    return checked


def empty_like(model: AnyArray, shape: tuple[int, ...], dtype: str) -> AnyArray:
    """A row-major array of the model's library, on its device."""
    made: AnyArray = library_of(model).empty(model, shape, dtype)
    return made
