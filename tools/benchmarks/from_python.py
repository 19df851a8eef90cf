"""By the wall clock: warm calls, matmul beside its peer, and SpMV beside SciPy.

Usage: python from_python.py numpy|cupy|torch [calls] [matmul] [spmv]
"""

import importlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse

os.environ.setdefault("SMMFORGE_JIT", "sync")
import smmforge

Row = tuple[str, Callable[[], object], Callable[[], object] | None]


def warm_calls(put: Callable[[Any], Any], library: Any) -> Iterator[Row]:
    x, c, vector, field = (put(np.ones(shape)) for shape in ((1, 8, 8), 64, 64, 128))
    other, stack = put(np.ones(128)), put(np.zeros((1, 3), np.int32))
    hll, grid = smmforge.Hll.from_coo(scipy.sparse.eye(64)), smmforge.Pencils((8, 8, 2), sz=8)
    yield "matmul", lambda: smmforge.matmul(x, x), lambda: library.matmul(x, x)
    multiply = partial(smmforge.multiply_stack, vector, vector, c, stack, (8, 8, 8))
    yield "multiply_stack", multiply, None
    yield "multiply_stack, check=False", lambda: multiply(check=False), None
    yield "Hll @ x", lambda: hll @ vector, None
    yield "Pencils.reorder", lambda: grid.reorder(field, "x", "y", out=other), None


def batches(put: Callable[[Any], Any], library: Any) -> Iterator[Row]:
    peer = getattr(library, "bmm", library.matmul)
    values = np.random.default_rng(1).random((2, 10_000 * 32 * 32))
    for dtype in "float64", "float32", "complex64", "complex128":
        both = put(values.astype(dtype) * (1 + 1j if "complex" in dtype else 1))
        for side in 4, 8, 13, 16, 23, 32, 40, 48, 64, 96, 128, 256:
            count = min(10_000, values.shape[1] // side**2)
            x, y = (each[: count * side**2].reshape(count, side, side) for each in both)
            for name, right in ("x @ y", y), ("x @ y.mT", y.swapaxes(1, 2)):
                ours, theirs = partial(smmforge.matmul, x, right), partial(peer, x, right)
                assert float(abs(ours() - theirs()).max()) < 1e-3
                yield f"{count:,} of {side} {dtype} {name}", ours, theirs


def stencils(put: Callable[[Any], Any], library: Any) -> Iterator[Row]:
    """SciPy's CSR is the peer, so this is for NumPy."""
    for side in 30, 100:
        line = scipy.sparse.diags([1.0, 2, 1], [-1, 0, 1], shape=(side, side))
        for name, join in ("7-point", scipy.sparse.kronsum), ("27-point", scipy.sparse.kron):
            real = join(join(line, line, "csr"), line, "csr")
            for csr in real, real.astype("f4"), real * 1j:
                hll, x = smmforge.Hll.from_coo(csr), np.ones(side**3, csr.dtype)
                yield f"{name} {side}^3 {csr.dtype}", partial(hll.multiply, x), partial(csr.dot, x)


def best_times(calls: list[Callable[[], object]], wait: Callable[[], object]) -> list[float]:
    """In µs: the best of 9 rounds of about 10 ms, in which the calls take turns."""

    def timed(call: Callable[[], object], repeats: int) -> float:
        wait()
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        wait()
        return (time.perf_counter() - start) / repeats

    repeats = [int(0.01 / min(timed(call, 2) for _ in range(2))) + 1 for call in calls]
    rounds = [[timed(*each) for each in zip(calls, repeats, strict=True)] for _ in range(9)]
    return [1e6 * min(times) for times in zip(*rounds, strict=True)]


def main(name: str, *parts: str) -> None:
    library: Any = importlib.import_module(name)
    put = partial(library.as_tensor, device="cuda") if name == "torch" else library.asarray
    waits = {"numpy": lambda: None, "torch": lambda: library.cuda.synchronize()}
    wait = waits.get(name, lambda: library.cuda.runtime.deviceSynchronize())
    suites = {"calls": warm_calls, "matmul": batches, "spmv": stencils}
    for part in parts or ("calls", "matmul"):
        for label, ours, peer in suites[part](put, library):
            mine, *theirs = best_times([ours, peer] if peer else [ours], wait)
            beside = "".join(f"{each:10.1f} µs {each / mine:6.2f}x" for each in theirs)
            print(f"{label:40}{mine:10.1f} µs{beside}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
