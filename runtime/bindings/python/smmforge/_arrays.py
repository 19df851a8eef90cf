"""Callers' arrays, checked before the library sees their addresses."""

import math
from typing import Any, Protocol, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core


class Array(Protocol):
    """A NumPy array, a CuPy array, a PyTorch tensor, or anything else with DLPack."""

    def __dlpack__(self, *args: Any, **kwargs: Any) -> Any: ...
    def __dlpack_device__(self) -> Any: ...


AnyArray = TypeVar("AnyArray", bound=Array)
Indices = NDArray[np.int32]

TYPES: list[np.dtype[Any]] = [np.dtype(name) for name in ("f8", "f4", "c8", "c16")]
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}  # DLPack's codes
_ON_HOST = (1, 3)
_ON_GPU = (2, 13)


def type_code(dtype: DTypeLike, name: str) -> int:
    """As smmforge_type."""
    if np.dtype(dtype) not in TYPES:
        raise TypeError(f"{name} is {dtype}, but must be float32, float64, complex64 or complex128")
    return TYPES.index(np.dtype(dtype))


def choice(word: str, words: tuple[str, ...], name: str) -> int:
    if word not in words:
        raise ValueError(f"{name} is {word!r}, but must be one of {', '.join(words)}")
    return words.index(word)


def gpu_of(array: Array, name: str) -> int | None:
    """None for host memory."""
    if not hasattr(array, "__dlpack_device__"):
        raise TypeError(f"{name} is a {type(array).__name__}, but must be an array with DLPack")
    kind, ordinal = array.__dlpack_device__()
    if kind not in _ON_HOST + _ON_GPU:
        raise ValueError(f"{name} is neither in host memory nor on a CUDA device")
    return int(ordinal) if kind in _ON_GPU else None


class View:
    """A dense array. It keeps the memory alive, and ready for work on the stream."""

    def __init__(self, array: Array, name: str, stream: int, written: bool = False) -> None:
        self.name = name
        self.gpu = gpu_of(array, name)
        if getattr(array, "is_neg", bool)():
            raise ValueError(f"{name} is a lazily negated tensor; call resolve_neg first")
        if isinstance(array, np.ndarray):
            if written and not array.flags.writeable:
                raise ValueError(f"{name} is read-only")
            if array.dtype.kind not in "iufc" or not array.dtype.isnative:
                raise TypeError(f"{name} is {array.dtype}, which is no native number")
            if not array.flags.forc:
                raise ValueError(f"{name} is not contiguous")
            self._memory = _core.Memory(array)
        elif self.gpu is None:
            self._memory = _core.Memory(array.__dlpack__())
        else:
            self._memory = _core.Memory(array.__dlpack__(stream=stream or 1))
        self.address = self._memory.address
        self.shape = tuple(self._memory.shape)
        self.size = math.prod(self.shape)
        self.dtype = f"{_KINDS.get(self._memory.code, 'unknown')}{self._memory.bits}"
        self.by_rows = self._is_dense(reversed(range(len(self.shape))))
        if not (self.by_rows or self._is_dense(range(len(self.shape)))):
            raise ValueError(f"{name} is not contiguous")

    def _is_dense(self, axes: Any) -> bool:
        step = 1
        for axis in axes:
            if self.shape[axis] > 1 and self._memory.strides[axis] != step:
                return self.size == 0
            step *= self.shape[axis]
        return True

    @property
    def code(self) -> int:
        """As smmforge_type."""
        if self.dtype not in map(str, TYPES):
            raise TypeError(
                f"{self.name} is {self.dtype}, but must be real or complex, of 32 or 64 bits"
            )
        return type_code(self.dtype, self.name)

    def expect(self, dtype: object, size: int | None = None) -> int:
        """Returns the address."""
        if self.dtype != str(dtype):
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
    if not np.array_equal(narrow, given):
        raise ValueError(f"{name} has a number that does not fit 32 bits")
    return narrow


def scalar(value: complex, code: int, name: str) -> NDArray[Any]:
    number = complex(value)
    if TYPES[code].kind == "c":
        return np.array(number, TYPES[code])
    if number.imag != 0:
        raise TypeError(f"{name} is complex, but the arrays are real")
    return np.array(number.real, TYPES[code])


def address(array: NDArray[Any]) -> int:
    return array.ctypes.data


def empty_like(model: AnyArray, size: int, dtype: str) -> AnyArray:
    """A flat array of the model's library, on its device."""
    given: Any = model
    library = __import__(type(model).__module__.partition(".")[0])
    if isinstance(model, np.ndarray):
        made: Any = np.empty(size, dtype)
    elif library.__name__ == "torch":
        made = given.new_empty(size, dtype=getattr(library, dtype))
    elif library.__name__ == "cupy":
        with given.device:
            made = library.empty(size, dtype)
    else:
        raise TypeError(f"cannot make an array like a {type(model).__name__}; pass out")
    return cast(AnyArray, made)
