"""Where a call runs: its back end, GPU and stream."""

import atexit
import sys
import threading
from typing import Any

import numpy as np

from . import _core
from ._arrays import Array, Indices, View, address, gpu_of, indices

_contexts: dict[bool, int] = {}
_opening = threading.Lock()


def made_by(function: Any, *arguments: int) -> int:
    """Calls a function of the C API whose last argument receives a handle or a size."""
    result = np.zeros(1, np.int64)
    function(*arguments, address(result))
    return int(result[0])


def _context(on_gpu: bool) -> int:
    if on_gpu not in _contexts:
        with _opening:
            if on_gpu not in _contexts:
                options = _core.Options(2 if on_gpu else 1, 0)
                _contexts[on_gpu] = made_by(_core.create, options.address)
                atexit.register(_core.report, _contexts[on_gpu])
    return _contexts[on_gpu]


def _stream_handle(stream: Any, gpu: int, model: object) -> int:
    if stream is None:
        library = type(model).__module__.partition(".")[0]
        if library == "cupy":
            stream = sys.modules["cupy"].cuda.get_current_stream(gpu)
        elif "torch" in sys.modules and isinstance(model, sys.modules["torch"].Tensor):
            stream = sys.modules["torch"].cuda.current_stream(gpu)
        else:
            return 0
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or handle < 0:
        raise TypeError(
            "stream must be a stream of PyTorch or CuPy, or the address of a CUDA stream"
        )
    return handle


def gpu_named(device: str) -> int | None:
    kind, _, ordinal = str(device).partition(":")
    if kind == "cuda" and (ordinal.isdecimal() or not ordinal):
        return int(ordinal or 0)
    if device != "cpu":
        raise ValueError(f"device is {device!r}, but must be such as 'cpu', 'cuda' or 'cuda:1'")
    return None


def _place(gpu: int | None) -> str:
    return "in host memory" if gpu is None else f"on GPU {gpu}"


class Call:
    """Inside `with`, the GPU is current, and the arrays that were viewed stay alive."""

    def __init__(self, gpu: int | None, stream: object, model: object = None) -> None:
        self.gpu = gpu
        self.stream = 0 if gpu is None else _stream_handle(stream, gpu, model)
        self.context = _context(gpu is not None)
        self._kept: list[object] = []
        self._before = 0

    @classmethod
    def beside(cls, array: Array, name: str, stream: object) -> "Call":
        return cls(gpu_of(array, name), stream, array)

    def __enter__(self) -> "Call":
        if self.gpu is not None:
            self._before = _core.enter_gpu(self.gpu, self.stream)
        return self

    def __exit__(self, *failure: object) -> None:
        self._kept.clear()
        if self.gpu is not None:
            _core.leave_gpu(self._before)

    def view(self, array: Array, name: str, written: bool = False) -> View:
        if (gpu := gpu_of(array, name)) != self.gpu:
            raise ValueError(f"{name} is {_place(gpu)}, but must be {_place(self.gpu)}")
        view = View(array, name, self.stream, written)
        self._kept.append(view)
        return view

    def upload(self, values: np.ndarray[Any, Any]) -> int:
        buffer = _core.upload(self.context, address(values), values.nbytes, self.stream)
        self._kept.append(buffer)
        return buffer.address

    def download(self, source: int, values: np.ndarray[Any, Any]) -> None:
        _core.download(self.context, address(values), source, values.nbytes, self.stream)


class IndexArray:
    """Whole numbers where a call needs them. Those on a GPU must be int32, and are not copied."""

    def __init__(self, call: Call, values: Any, name: str) -> None:
        self._call = call
        self._host: Indices | None = None
        if hasattr(values, "__dlpack_device__") and gpu_of(values, name) is not None:
            view = call.view(values, name)
            if not view.by_rows:
                raise ValueError(f"{name} is not contiguous by rows")
            self.address, self.shape = view.expect("int32"), view.shape
        else:
            self._host = indices(values, name)
            self.address, self.shape = call.upload(self._host), self._host.shape

    def on_host(self) -> Indices:
        """May wait for the stream."""
        if self._host is None:
            self._host = np.empty(self.shape, np.int32)
            self._call.download(self.address, self._host)
        return self._host
