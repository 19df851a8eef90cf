"""The arguments of a user's kernel. kernels.cpp asks here for whatever it cannot read quickly."""

import ctypes
import math
import sys
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import View
from ._calls import _context, _stream_handle
from ._libraries import library_of

_OTHER, _CUPY, _TORCH, _SCALAR = range(4)  # as Reader in kernels.cpp
_VALUE, _ARRAY, _CONST_ARRAY = range(3)  # as smmforge_passing
_NUMBERS = {"int": 1, "uint": 2, "float": 3, "bfloat": 4, "complex": 5, "bool": 6}


class Reader(NamedTuple):
    kind: int = _OTHER
    number: int = 0
    width: int = 0
    current_stream: object = None


class Argument(NamedTuple):
    passing: int
    number: int
    element_bytes: int
    address: int
    length: int  # in bytes
    gpu: int = -1
    owner: object = None


def context() -> int:
    return _context(True)


def stream_handle(stream: object) -> int:
    return _stream_handle(stream, 0, None)


def _number(type_name: str) -> int:
    """Returns the smmforge_number for a name such as float32."""
    return _NUMBERS.get(type_name.rstrip("0123456789"), 0)


def reader_of_class(kind: type) -> Reader:
    if issubclass(kind, np.number | np.bool_) and not issubclass(kind, np.timedelta64):
        dtype = np.dtype(kind)
        if dtype.itemsize <= 16:
            return Reader(_SCALAR, _number(dtype.name), dtype.itemsize)
    cupy, torch = sys.modules.get("cupy"), sys.modules.get("torch")
    if cupy is not None and issubclass(kind, cupy.ndarray):
        return Reader(_CUPY, current_stream=cupy.cuda.get_current_stream)
    if torch is not None and issubclass(kind, torch.Tensor):
        return Reader(_TORCH, current_stream=getattr(torch._C, "_cuda_getCurrentRawStream", None))
    return Reader()


def reader_of_dtype(dtype: Any) -> Reader:
    name = str(dtype)
    # A complex tensor may be conjugated lazily, and an old PyTorch does not give the size.
    if name.startswith("torch.complex") or not hasattr(dtype, "itemsize"):
        return Reader()
    return Reader(_SCALAR, _number(name.removeprefix("torch.")), dtype.itemsize)


def _from_dlpack(array: Any, name: str, stream: int) -> Argument:
    library = library_of(array)
    gpu = library.gpu(array, name)
    if gpu is None:
        raise TypeError(f"{name} is in host memory, but a kernel's arrays must be on a GPU")
    view = View(library.export(array, name, gpu, stream), name)
    if not view.order:
        raise ValueError(f"{name} is not contiguous")
    width = int(view.dtype.lstrip("abcdefghijklmnopqrstuvwxyz")) // 8
    passing = _CONST_ARRAY if view.frozen or library.immutable else _ARRAY
    return Argument(passing, _number(view.dtype), width, view.address, view.size * width, gpu, view)


def _from_interface(interface: dict[str, Any], name: str, stream: int) -> Argument:
    dtype, shape = np.dtype(interface["typestr"]), interface["shape"]
    step = dtype.itemsize
    for stride, length in sorted(zip(interface.get("strides") or (), shape, strict=False)):
        if length > 1 and stride != step:
            raise ValueError(f"{name} is not contiguous")
        step *= length
    # The interface's stream 1 is the default stream, which is 0 here.
    if interface.get("stream") not in (None, stream or 1):
        _core.synchronize(context(), interface["stream"])
    address, read_only = interface["data"]
    passing = _CONST_ARRAY if read_only else _ARRAY
    length = math.prod(shape) * dtype.itemsize
    return Argument(passing, _number(dtype.name), dtype.itemsize, address, length)


def describe(value: Any, position: int, stream: int) -> Argument:
    name = f"argument {position}"
    if value is None or isinstance(value, ctypes.c_void_p):
        return Argument(_ARRAY, 0, 0, 0 if value is None else value.value or 0, 0)
    if isinstance(value, int):
        raise ValueError(f"{name} is {value}, which does not fit int64; pass a NumPy uint64")
    if isinstance(value, np.void | ctypes.Structure):
        copy = np.frombuffer(bytes(value) if not isinstance(value, np.void) else value.data, "u1")
        return Argument(_VALUE, 0, copy.size, _core.address(copy), copy.size, owner=copy)
    if hasattr(value, "__dlpack_device__"):
        return _from_dlpack(value, name, stream)
    if hasattr(value, "__cuda_array_interface__"):
        return _from_interface(value.__cuda_array_interface__, name, stream)
    raise TypeError(
        f"{name} is a {type(value).__name__}, but must be an array on a GPU, an int, a float or a "
        "NumPy scalar"
    )
