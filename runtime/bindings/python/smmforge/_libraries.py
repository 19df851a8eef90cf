"""What differs between the libraries that arrays come from."""

import functools
import sys
from typing import Any

import numpy as np

_ON_HOST = (1, 3)  # DLPack's kinds of device
_ON_GPU = (2, 13)


class Library:
    """One of which only DLPack is known."""

    immutable = False

    def gpu(self, array: Any, name: str) -> int | None:
        if not hasattr(array, "__dlpack_device__"):
            raise TypeError(f"{name} is a {type(array).__name__}, but must be an array with DLPack")
        kind, ordinal = array.__dlpack_device__()
        if kind not in _ON_HOST + _ON_GPU:
            raise ValueError(f"{name} is neither in host memory nor on a CUDA device")
        return int(ordinal) if kind in _ON_GPU else None

    def current_stream(self, gpu: int) -> int:
        return 0

    def export(self, array: Any, name: str, gpu: int | None, stream: int) -> object:
        """A DLPack capsule or a buffer, ready for work on the stream."""
        where = {} if gpu is None else {"stream": stream or 1}
        try:
            return array.__dlpack__(max_version=(1, 0), **where)
        except TypeError:  # it is older than DLPack 1.0
            return array.__dlpack__(**where)

    def empty(self, model: Any, shape: tuple[int, ...], dtype: str) -> Any:
        """Row-major, on the model's device."""
        raise TypeError(f"cannot make an array like a {type(model).__name__}; pass out")


class _Immutable(Library):
    """Its arrays must not change, but the capsules of some versions do not say so."""

    immutable = True


class _NumPy(Library):
    def gpu(self, array: Any, name: str) -> None:
        return None

    def export(self, array: Any, name: str, gpu: int | None, stream: int) -> object:
        if array.dtype.kind not in "iufc" or not array.dtype.isnative:
            raise TypeError(f"{name} is {array.dtype}, which is no native number")
        return array

    def empty(self, model: Any, shape: tuple[int, ...], dtype: str) -> Any:
        return np.empty(shape, dtype)


class _CuPy(Library):
    def current_stream(self, gpu: int) -> int:
        return int(sys.modules["cupy"].cuda.get_current_stream(gpu).ptr)

    def empty(self, model: Any, shape: tuple[int, ...], dtype: str) -> Any:
        with model.device:
            return sys.modules["cupy"].empty(shape, dtype)


class _Torch(Library):
    """PyTorch's DLPack methods and Stream objects would each cost more than a launch."""

    def __init__(self) -> None:
        self._torch: Any = sys.modules["torch"]
        self._to_dlpack = self._torch.utils.dlpack.to_dlpack

    def gpu(self, array: Any, name: str) -> int | None:
        if array.is_cuda:
            return int(array.get_device())
        return None if array.is_cpu else super().gpu(array, name)

    def current_stream(self, gpu: int) -> int:
        return int(self._torch._C._cuda_getCurrentRawStream(gpu))

    def export(self, array: Any, name: str, gpu: int | None, stream: int) -> object:
        if array.is_neg():
            raise ValueError(f"{name} is a lazily negated tensor; call resolve_neg first")
        plain = type(array) is self._torch.Tensor and not (array.requires_grad or array.is_conj())
        if plain and (gpu is None or stream == self.current_stream(gpu)):
            return self._to_dlpack(array)
        return super().export(array, name, gpu, stream)

    def empty(self, model: Any, shape: tuple[int, ...], dtype: str) -> Any:
        return model.new_empty(shape, dtype=getattr(self._torch, dtype))


_BY_PACKAGE: dict[str, type[Library]] = {
    "cupy": _CuPy,
    "jax": _Immutable,
    "jaxlib": _Immutable,
    "numpy": _NumPy,
    "tensorflow": _Immutable,
    "torch": _Torch,
}


@functools.lru_cache(maxsize=64)
def _library_of_class(kind: type) -> Library:
    for base in kind.__mro__:
        package = base.__module__.partition(".")[0]
        if package in _BY_PACKAGE and hasattr(base, "__dlpack__"):
            return _BY_PACKAGE[package]()
    return Library()


def library_of(array: object) -> Library:
    return _library_of_class(array.__class__)  # type: ignore[arg-type, unused-ignore]
