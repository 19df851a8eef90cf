"""Whole block-sparse products."""

import weakref
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._arrays import TYPES, AnyArray, address, choice, empty_like, indices, scalar, type_code
from ._calls import Call, gpu_named, made_by

_ROUTES = "best", "patches", "stacks"


class BlockPattern:
    """Compressed rows of blocks, counted from 0, as in a CSR matrix with an entry for each block.

    A block's values are column-major. They start at its offset, or else follow the block before.
    """

    def __init__(
        self,
        row_sizes: ArrayLike,
        col_sizes: ArrayLike,
        row_starts: ArrayLike,
        columns: ArrayLike,
        offsets: ArrayLike | None = None,
    ) -> None:
        self.row_sizes = indices(row_sizes, "row_sizes").ravel()
        self.col_sizes = indices(col_sizes, "col_sizes").ravel()
        self.row_starts = indices(row_starts, "row_starts").ravel()
        self.columns = indices(columns, "columns").ravel()
        self.offsets = None if offsets is None else indices(offsets, "offsets").ravel()
        if len(self.row_starts) != len(self.row_sizes) + 1:
            raise ValueError(
                f"{len(self.row_sizes)} rows need one start more, not {len(self.row_starts)}"
            )
        for name, given in ("columns", self.columns), ("offsets", self.offsets):
            if given is not None and len(given) != self.row_starts[-1]:
                raise ValueError(f"there are {self.row_starts[-1]} blocks, but {len(given)} {name}")

    def _checked_copy(self) -> "BlockPattern":
        return BlockPattern(
            self.row_sizes, self.col_sizes, self.row_starts, self.columns, self.offsets
        )

    def _struct(self) -> _core.Pattern:
        arrays = self.row_sizes, self.col_sizes, self.row_starts, self.columns, self.offsets
        pointers = (0 if each is None else address(each) for each in arrays)
        return _core.Pattern(len(self.row_sizes), len(self.col_sizes), *pointers)


class Plan:
    """C = alpha A B + beta C for given patterns, on one device, with the same bits every run.

    With `c` it keeps that pattern; otherwise it finds the product's. `filter` is DBCSR's
    filter_eps. The attributes a_length, b_length and c_length are the elements of the values.
    """

    def __init__(
        self,
        a: BlockPattern,
        b: BlockPattern,
        c: BlockPattern | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: str = "cpu",
        filter: float = 0,
        route: Literal["best", "patches", "stacks"] = "best",
    ) -> None:
        code = type_code(dtype, "dtype")
        self.dtype = TYPES[code]
        self._gpu = gpu_named(device)
        options = _core.PlanOptions(code, choice(route, _ROUTES, "route"), 0, float(filter))
        if not all(isinstance(each, BlockPattern) for each in (a, b, c or a)):
            raise TypeError("a, b and c must be of the class BlockPattern")
        patterns = [each._checked_copy() for each in (a, b, c) if each is not None]
        structs = [each._struct() for each in patterns]
        given = [*(each.address for each in structs), 0][:3]
        with Call(self._gpu, None) as call:
            self._handle = made_by(
                _core.plan_create, call.context, options.address, *given, call.stream
            )
        weakref.finalize(self, _core.plan_destroy, self._handle).atexit = False
        self._sides = patterns[0].row_sizes, patterns[1].col_sizes
        info = _core.plan_describe(self._handle)
        self._blocks, self.a_length, self.b_length, self.c_length, self.products = info[:5]
        self.flops, self.workspace_bytes, self.route = info[5], info[6], _ROUTES[info[7]]

    @cached_property
    def result(self) -> BlockPattern:
        """The pattern of C."""
        arrays = [np.empty(n, np.int32) for n in (len(self._sides[0]) + 1, *[self._blocks] * 2)]
        with Call(self._gpu, None) as call:
            _core.plan_result(call.context, self._handle, *map(address, arrays), call.stream)
        return BlockPattern(*self._sides, *arrays)

    def run(
        self,
        a: AnyArray,
        b: AnyArray,
        c: AnyArray | None = None,
        *,
        alpha: complex = 1,
        beta: complex = 0,
        stream: object = None,
    ) -> AnyArray:
        """Takes the flat values of each matrix, and returns those of C."""
        if c is None and beta != 0:
            raise ValueError("a beta other than 0 needs c")
        code = TYPES.index(self.dtype)
        factors = scalar(alpha, code, "alpha"), scalar(beta, code, "beta")
        with Call(self._gpu, stream, a) as call:
            views = [call.view(a, "a"), call.view(b, "b")]
            c = empty_like(a, self.c_length, self.dtype.name) if c is None else c
            views.append(call.view(c, "c", written=True))
            for view, length in zip(
                views, (self.a_length, self.b_length, self.c_length), strict=True
            ):
                if view.size < length:
                    raise ValueError(f"{view.name} has {view.size} elements, but needs {length}")
            left, right, result = (view.expect(self.dtype) for view in views)
            terms = address(factors[0]), left, right, address(factors[1]), result
            _core.plan_run(call.context, self._handle, *terms, 0, call.stream, 0)
        return c
