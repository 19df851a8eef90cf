"""Sparse matrices in hacked-ELLPACK storage."""

import operator
import weakref
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import (
    TYPES,
    AnyArray,
    address,
    choice,
    empty_like,
    gpu_of,
    indices,
    scalar,
    type_code,
)
from ._calls import Call, made_by

Duplicates = Literal["add", "overwrite", "error"]


def _on_host(array: Any, name: str) -> Any:
    if not hasattr(array, "__dlpack_device__") or gpu_of(array, name) is None:
        return array
    with Call.beside(array, name, None) as call:
        view = call.view(array, name)
        copy = np.empty(view.size, view.dtype)
        call.download(view.address, copy)
    return copy


class Hll:
    """A matrix made from coordinate entries, with 0-based indices in any order.

    It keeps a copy of the entries, and converts them once on each device that it is used on.
    """

    def __init__(
        self,
        rows: ArrayLike,
        cols: ArrayLike,
        values: ArrayLike,
        shape: tuple[int, int],
        *,
        hack_size: int = 32,
        duplicates: Duplicates = "add",
    ) -> None:
        height, width = map(operator.index, shape)
        self.shape = height, width
        self._rows = indices(_on_host(rows, "rows"), "rows").ravel()
        self._cols = indices(_on_host(cols, "cols"), "cols").ravel()
        given = np.asarray(_on_host(values, "values"))
        self._values = given.astype(float if given.dtype.kind in "biu" else given.dtype).ravel()
        self.dtype = TYPES[type_code(self._values.dtype, "values")]
        if not len(self._rows) == len(self._cols) == len(self._values):
            raise ValueError("rows, cols and values differ in length")
        self._options = choice(duplicates, ("add", "overwrite", "error"), "duplicates"), hack_size
        self._handles: dict[int | None, int] = {}
        gpu = gpu_of(values, "values") if hasattr(values, "__dlpack_device__") else None  # type: ignore[arg-type]
        with Call(gpu, None, values) as call:
            self._handle(call)

    @classmethod
    def from_coo(cls, matrix: Any, *, hack_size: int = 32, duplicates: Duplicates = "add") -> "Hll":
        """From a sparse matrix of SciPy or CuPy."""
        if not hasattr(matrix, "tocoo"):
            raise TypeError(f"a {type(matrix).__name__} is no sparse matrix of SciPy or CuPy")
        coo = matrix.tocoo()
        return cls(
            coo.row, coo.col, coo.data, coo.shape, hack_size=hack_size, duplicates=duplicates
        )

    def _handle(self, call: Call) -> int:
        if call.gpu not in self._handles:
            entries = len(self._values), *map(address, (self._rows, self._cols, self._values))
            coo = _core.Coo(TYPES.index(self.dtype), 0, *self.shape, *entries, 1, *self._options)
            made = made_by(_core.hll_create, call.context, coo.address, call.stream)
            weakref.finalize(self, _core.hll_destroy, made).atexit = False
            call.download(0, np.empty(0))  # so that any stream may use it
            self._handles[call.gpu] = made
        return self._handles[call.gpu]

    def multiply(
        self,
        x: AnyArray,
        *,
        alpha: complex = 1,
        beta: complex = 0,
        out: AnyArray | None = None,
        stream: object = None,
    ) -> AnyArray:
        """out = alpha A x + beta out."""
        if out is None and beta != 0:
            raise ValueError("a beta other than 0 needs out")
        code = TYPES.index(self.dtype)
        factors = scalar(alpha, code, "alpha"), scalar(beta, code, "beta")
        with Call.beside(x, "x", stream) as call:
            source = call.view(x, "x").expect(self.dtype, self.shape[1])
            out = empty_like(x, self.shape[0], self.dtype.name) if out is None else out
            target = call.view(out, "out", written=True).expect(self.dtype, self.shape[0])
            terms = address(factors[0]), source, address(factors[1]), target
            _core.hll_multiply(call.context, self._handle(call), *terms, call.stream, 0)
        return out

    def __matmul__(self, x: AnyArray) -> AnyArray:
        return self.multiply(x)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Host copies of the storage, under PSBLAS's names. Columns count from 1."""
        with Call(next(iter(self._handles)), None) as call:
            handle = self._handle(call)
            sizes = np.zeros(2, np.int64)
            _core.hll_sizes(handle, 0, address(sizes), address(sizes[1:]))
            rows, (hacks, slots) = self.shape[0], map(int, sizes)
            lengths = {
                "irn": rows,
                "idisp": rows + 1,
                "hkoffs": hacks + 1,
                "idiag": rows,
                "ja": slots,
            }
            copies: dict[str, NDArray[Any]] = {
                name: np.empty(n, np.int32) for name, n in lengths.items()
            }
            copies["val"] = np.empty(slots, self.dtype)
            targets = _core.HllArrays(*map(address, copies.values()))
            _core.hll_read(call.context, handle, targets.address, call.stream)
        return copies
