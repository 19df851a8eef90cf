#!/usr/bin/env python3
"""What a warm launch of a user's kernel costs the host, beside CuPy's RawKernel. It needs a GPU."""

import importlib.util
import statistics
import time
from collections.abc import Callable

import cupy
import numpy as np
import smmforge

SOURCE = """extern "C" __global__ void scale(float* y, const float* x, int n) {
  if (threadIdx.x < n) y[threadIdx.x] = 2 * x[threadIdx.x];
}"""


def microseconds(call: Callable[[], object]) -> float:
    """The calls are few enough that the driver's queue never fills."""
    start = time.perf_counter()
    for _ in range(200):
        call()
    seconds = time.perf_counter() - start
    cupy.cuda.runtime.deviceSynchronize()
    return seconds / 200 * 1e6


def main() -> None:
    ours = smmforge.Kernel(SOURCE, "scale", sizes=["WIDTH"], launch=lambda p: (1, p.WIDTH))
    raw = cupy.RawKernel(SOURCE, "scale")
    x, y, n = cupy.ones(32, "float32"), cupy.ones(32, "float32"), np.int32(32)
    calls = {
        "CuPy's RawKernel": lambda: raw((1,), (32,), (y, x, n)),
        "Kernel, on CuPy's arrays": lambda: ours(y, x, n, WIDTH=32),
    }
    if importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        u, v = torch.ones(32, device="cuda"), torch.ones(32, device="cuda")
        calls["Kernel, on PyTorch's"] = lambda: ours(v, u, n, WIDTH=32)
    rounds = [[microseconds(call) for call in calls.values()] for _ in range(101)]
    for name, times in zip(calls, zip(*rounds, strict=True), strict=True):
        print(f"{name}: {statistics.median(times):.2f} us")


if __name__ == "__main__":
    main()
