"""Launches and tunes kernels. test_kernel.py runs this with the stand-ins for CUDA.

On a GPU, run it with pytest directly. It then uses the real CuPy and PyTorch as well.
"""

import copy
import ctypes
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest
import smmforge

AXPY = """
template <class T> __global__ void axpy(T* y, const T* x, T alpha, int n) {
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * TILE;
  for (int i = first; i < first + (TILE == 4 ? 3 : TILE) && i < n; ++i) y[i] += alpha * x[i];
}"""


def driver(name: str, *arguments: object) -> None:
    library, function = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    library.cuInit(0)
    flags = ctypes.c_uint64(1)
    library.cuGetProcAddress_v2(name.encode(), ctypes.byref(function), 12000, flags, None)
    assert ctypes.cast(function, ctypes.CFUNCTYPE(ctypes.c_int))(*arguments) == 0


class RawArray:
    def __init__(self, values: Any) -> None:
        self.host, self.pointer, context = np.array(values), ctypes.c_void_p(), ctypes.c_void_p()
        self.size = ctypes.c_size_t(self.host.nbytes)
        driver("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        driver("cuCtxSetCurrent", context)
        driver("cuMemAlloc", ctypes.byref(self.pointer), self.size)
        driver("cuMemcpyHtoDAsync", self.pointer, self.host.ctypes, self.size, None)
        self.__cuda_array_interface__ = self.host.__array_interface__ | {
            "data": (self.pointer.value, False)
        }

    def get(self) -> Any:
        driver("cuMemcpyDtoHAsync", self.host.ctypes, self.pointer, self.size, None)
        driver("cuStreamSynchronize", None)
        return self.host.copy()


class LikeCuPy(RawArray):
    def __init__(self, values: Any) -> None:
        super().__init__(values)
        del self.__cuda_array_interface__
        self.data = SimpleNamespace(ptr=self.pointer.value, device_id=0)
        self.dtype, self.nbytes, self._c_contiguous = self.host.dtype, self.host.nbytes, True


class LikeTorch(RawArray):
    def __init__(self, values: Any) -> None:
        super().__init__(values)
        del self.__cuda_array_interface__
        self.dtype, self.nbytes = self.host.dtype, self.host.nbytes
        self.data_ptr, self.get_device = lambda: self.pointer.value, lambda: 0
        self.is_contiguous = lambda: True


@pytest.fixture(params=["raw", "cupy", "torch"])
def arrays(request: Any, monkeypatch: pytest.MonkeyPatch) -> Iterator[SimpleNamespace]:
    made = SimpleNamespace(put=RawArray, get=lambda array: array.get())
    if request.param == "raw":
        yield made
    elif "standin" in os.environ.get("SMMFORGE_NVRTC", ""):
        made.put = LikeCuPy if request.param == "cupy" else LikeTorch
        streams = SimpleNamespace(
            get_current_stream=lambda gpu: SimpleNamespace(ptr=0),
            _cuda_getCurrentRawStream=lambda gpu: 0,
        )
        module = SimpleNamespace(ndarray=LikeCuPy, Tensor=LikeTorch, cuda=streams, _C=streams)
        monkeypatch.setitem(sys.modules, request.param, module)
        yield made
    elif request.param == "cupy":
        cupy = pytest.importorskip("cupy")
        made.put = cupy.array
        with cupy.cuda.Stream(non_blocking=True):
            yield made
    else:
        torch = pytest.importorskip("torch")
        made.put, made.get = lambda x: torch.tensor(x).cuda(), lambda tensor: tensor.cpu().numpy()
        with torch.cuda.stream(torch.cuda.Stream()):
            yield made


def axpy(**more: Any) -> smmforge.Kernel:
    return smmforge.Kernel(
        AXPY,
        "axpy<float>",
        sizes=["LENGTH"],
        tunables={"THREADS": [32, 64], "TILE": [1, 2, 4]},
        launch=lambda p: (-(-p.LENGTH // (p.THREADS * p.TILE)), (p.THREADS, 1)),
        **more,
    )


def test_it_takes_arrays_and_the_numbers_of_numpy_and_python(arrays: Any) -> None:
    values = np.arange(99, dtype="float32")
    x, y, kernel = arrays.put(values), arrays.put(values), axpy()
    assert kernel(y, x, np.float32(2), np.int32(99), LENGTH=99) == "heuristic"
    kernel(y, x, 0.5, 99, LENGTH=np.int64(99))
    kernel(y, x, 1, 0, LENGTH=99, stream=None)
    assert np.array_equal(arrays.get(y), 3.5 * values)


def test_it_refuses_what_does_not_match_and_launches_nothing(arrays: Any) -> None:
    x, wide, kernel = arrays.put(np.ones(9, "float32")), arrays.put(np.ones(9)), axpy()
    for arguments, words in [
        ((x, x, 1.0), "takes 4 arguments"),
        ((x, wide, 1.0, 9), "argument 2 is an array of float64"),
        ((x, x, np.float64(1), 9), "argument 3 is a value of type float64"),
        ((x, x, 1e300, 9), "argument 3 is the real number"),
        ((x, x, 1.0, 9.0), "argument 4 is the real number"),
        ((x, x, 1.0, 2**31), "argument 4 is the integer"),
        ((x, 9, 1.0, 9), "argument 2 is the integer"),
        ((x, np.ones(9, "float32"), 1.0, 9), "argument 2 is in host memory"),
        ((x, [1.0], 1.0, 9), "argument 2 is a list"),
    ]:
        with pytest.raises(TypeError, match=words):
            kernel(*arguments, LENGTH=9)
    with pytest.raises(TypeError, match="needs its size LENGTH"):
        kernel(x, x, 1.0, 9)
    with pytest.raises(TypeError, match="was given the keywords"):
        kernel(x, x, 1.0, 9, LENGTH=9, TILE=2)
    assert np.array_equal(arrays.get(x), np.ones(9))


def test_it_takes_addresses_structs_and_tunables_that_are_words() -> None:
    kernel = smmforge.Kernel(
        "struct S { int i; float f; };"
        "__global__ void k(double* y, double* z, void* none, S s) {"
        "  *y = sizeof(REAL) + s.i * s.f; *z = none == nullptr ? FACTOR : 0; }",
        "k",
        tunables={"REAL": ["float", "double"], "FACTOR": [0.5, 2.5]},
        legal=lambda p: p.REAL == "double" and p.FACTOR > 1,
        launch=lambda p: (1, 1),
    )
    y, z = RawArray([0.0]), RawArray([0.0])
    kernel(y.pointer.value, z.pointer, None, np.array([(3, 0.5)], "i4,f4")[0])
    assert (y.get(), z.get()) == (9.5, 2.5)


def test_tuning_leaves_the_arrays_and_serves_this_kernel_and_the_next(
    arrays: Any, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.chdir(tmp_path)
    values = np.arange(300, dtype="float32")
    x, y, kernel = arrays.put(values), arrays.put(values), axpy()
    kernel(y, x, 0.0, 300, LENGTH=300)
    result = kernel.tune(y, x, 2.0, 300, LENGTH=300, budget="100s", output="site.json")
    assert "of 6 tried" in capsys.readouterr().err
    assert (result.trials, result.params["TILE"] != 4) == (6, True)
    assert json.loads(Path("site.json").read_text())["records"][0]["params"] == result.params
    assert np.array_equal(arrays.get(y), values)
    assert kernel(y, x, 2.0, 300, LENGTH=300) == "exact"
    assert copy.deepcopy(kernel)(y, x, 0.0, 300, LENGTH=300) == "exact"
    assert axpy(params="site.json")(y, x, 2.0, 300, LENGTH=300) == "exact"
    assert np.array_equal(arrays.get(y), 5 * values)
    assert kernel.tune(y, x, 2.0, 300, LENGTH=300, progress=False) == result._replace(trials=0)


def test_tuning_says_why_it_cannot_be_done(tmp_path: Path) -> None:
    x, db = RawArray(np.ones(9, "float32")), tmp_path / "trials.db"
    with pytest.raises(ValueError, match="'soon' is not a time"):
        axpy().tune(x, x, 1.0, 9, LENGTH=9, budget="soon", db=db)
    with pytest.raises(RuntimeError, match="writes outside its arrays"):
        axpy().tune(x, x, 1.0, 12, LENGTH=12, db=db)
    assert np.array_equal(x.get(), np.ones(9))
