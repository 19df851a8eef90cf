"""Whole block-sparse products."""

from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arrays import TYPE_NAMES, TYPES, AnyArray, address, choice, empty_like, indices, type_code
from ._calls import Call, gpu_named, made_by, on_host
from ._handles import Handle, Remade

_ROUTES = "best", "patches", "stacks", "dense"


def _offsets(given: ArrayLike) -> NDArray[Any]:
    """32-bit where they fit. Only a BlockMatrix takes wider ones."""
    offsets = np.asarray(on_host(given, "offsets"))
    if offsets.dtype.kind in "iu" and offsets.max(initial=0) >= 2**31:
        return offsets.astype(np.int64).ravel()
    return indices(offsets, "offsets").ravel()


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
        self.row_sizes = indices(on_host(row_sizes, "row_sizes"), "row_sizes").ravel()
        self.col_sizes = indices(on_host(col_sizes, "col_sizes"), "col_sizes").ravel()
        self.row_starts = indices(on_host(row_starts, "row_starts"), "row_starts").ravel()
        self.columns = indices(on_host(columns, "columns"), "columns").ravel()
        self.offsets = None if offsets is None else _offsets(offsets)
        if len(self.row_starts) != len(self.row_sizes) + 1:
            raise ValueError(
                f"row_starts has {len(self.row_starts)} elements, but must have "
                f"{len(self.row_sizes) + 1}: one more than row_sizes"
            )
        for name, given in ("columns", self.columns), ("offsets", self.offsets):
            if given is not None and len(given) != self.row_starts[-1]:
                raise ValueError(
                    f"row_starts ends at {self.row_starts[-1]} blocks, but {len(given)} {name} "
                    "are given"
                )

    def _checked_copy(self) -> "BlockPattern":
        return BlockPattern(
            self.row_sizes, self.col_sizes, self.row_starts, self.columns, self.offsets
        )

    def _struct(self) -> _core.Pattern:
        if self.offsets is not None and self.offsets.dtype != np.int32:
            raise ValueError("offsets has a number that does not fit 32 bits")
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
        self._code = type_code(dtype, "dtype")
        self.dtype = TYPES[self._code]
        self._gpu = gpu_named(device)
        self._options = self._code, choice(route, _ROUTES, "route"), 0, float(filter)
        if not all(isinstance(each, BlockPattern) for each in (a, b, c or a)):
            raise TypeError("a, b and c must be of the class BlockPattern")
        self._patterns = [each._checked_copy() for each in (a, b, c) if each is not None]
        self._handles: Remade[int | None, Handle] = Remade()
        with Call(self._gpu) as call:
            info = _core.plan_describe(self._handle(call).address)
        self._blocks, self.a_length, self.b_length, self.c_length, self.products = info[:5]
        self.flops, self.workspace_bytes, self.route = info[5], info[6], _ROUTES[info[7]]

    def _handle(self, call: Call) -> Handle:
        if call.gpu not in self._handles:
            options = _core.PlanOptions(*self._options)
            structs = [each._struct() for each in self._patterns]
            given = [*(each.address for each in structs), 0][:3]
            made = made_by(_core.plan_create, call.context, options.address, *given, call.stream)
            self._handles.setdefault(call.gpu, Handle(made, _core.plan_destroy))
        return self._handles[call.gpu]

    @cached_property
    def result(self) -> BlockPattern:
        """The pattern of C."""
        sides = self._patterns[0].row_sizes, self._patterns[1].col_sizes
        arrays = [np.empty(n, np.int32) for n in (len(sides[0]) + 1, *[self._blocks] * 2)]
        with Call(self._gpu) as call:
            plan = self._handle(call).address
            _core.plan_result(call.context, plan, *map(address, arrays), call.stream)
        return BlockPattern(*sides, *arrays)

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
        dtype = TYPE_NAMES[self._code]
        with Call(self._gpu, stream, a) as call:
            left, right = call.blocks(a, "a"), call.blocks(b, "b")
            c = empty_like(a, (self.c_length,), dtype) if c is None else c
            result = call.blocks(c, "c", written=True)
            for view, need in (
                (left, self.a_length),
                (right, self.b_length),
                (result, self.c_length),
            ):
                if view.size < need:
                    raise ValueError(f"{view.name} has {view.size} elements, but needs {need}")
                view.expect(dtype)
            first = call.scalar(alpha, self._code, "alpha"), left.address, right.address
            second = call.scalar(beta, self._code, "beta"), result.address
            plan = self._handle(call).address
            _core.plan_run(call.context, plan, *first, *second, 0, call.stream, 0)
        return c
