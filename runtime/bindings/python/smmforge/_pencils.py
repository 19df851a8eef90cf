"""Fields in x3d2's layouts."""

import math
import operator
from typing import Literal

import numpy as np

from . import _core
from ._arrays import TYPES, AnyArray, Array, choice, empty_like
from ._calls import Call, made_by

Layout = Literal["x", "y", "z", "c"]


def _code(layout: str, layouts: str = "xyzc") -> int:
    return 1 + choice(layout, tuple(layouts), "the layout")


class Pencils:
    """A grid. A field is a flat float32 or float64 array of `size` elements, in any layout.

    `sz` is the width of a pencil, and `order` tells which of x3d2's back ends numbers the groups.
    """

    def __init__(
        self,
        extent: tuple[int, int, int],
        sz: int = 32,
        order: Literal["gpu", "cpu"] = "gpu",
        padded: tuple[int, int, int] | None = None,
    ) -> None:
        if len(extent) != 3 or len(padded or extent) != 3:
            raise ValueError("extent and padded are three sizes each")
        self.extent = tuple(map(operator.index, extent))
        self.sz = operator.index(sz)
        given = tuple(map(operator.index, padded or (0, 0, 0)))
        groups = choice(order, ("gpu", "cpu"), "order")
        self._grids = [_core.Grid(code, groups, self.sz, self.extent, given) for code in range(4)]
        self.size = made_by(_core.pencil_size, self._grids[0].address)
        steps = zip(given, self.extent, (self.sz, self.sz, 1), strict=True)
        self.padded = tuple(box or math.ceil(valid / step) * step for box, valid, step in steps)

    def _start(self, call: Call, **fields: tuple[Array | None, bool]) -> list[int]:
        """The context, the grid and each field's address. The flag says that it is written."""
        views = {
            name: call.view(array, name, written)
            for name, (array, written) in fields.items()
            if array is not None
        }
        first = next(iter(views.values()))
        found = [
            views[name].expect(first.dtype, self.size) if name in views else 0 for name in fields
        ]
        return [call.context, self._grids[first.code].address, *found]

    def _new(self, call: Call, like: AnyArray, size: int | None = None) -> AnyArray:
        return empty_like(like, size or self.size, TYPES[call.view(like, "field").code].name)

    def reorder(
        self,
        field: AnyArray,
        source: Layout,
        target: Layout,
        *,
        out: AnyArray | None = None,
        stream: object = None,
    ) -> AnyArray:
        with Call.beside(field, "field", stream) as call:
            out = self._new(call, field) if out is None else out
            context, grid, *both = self._start(call, field=(field, False), out=(out, True))
            _core.pencil_reorder(context, grid, _code(source), _code(target), *both, call.stream, 0)
        return out

    def split(
        self,
        field: AnyArray,
        source: Layout = "x",
        *,
        out: tuple[AnyArray, AnyArray] | None = None,
        stream: object = None,
    ) -> tuple[AnyArray, AnyArray]:
        """The field's y and z layouts, from one read of it."""
        with Call.beside(field, "field", stream) as call:
            y, z = out or (self._new(call, field), self._new(call, field))
            context, grid, *all_ = self._start(call, field=(field, False), y=(y, True), z=(z, True))
            _core.pencil_split(context, grid, _code(source), *all_, call.stream, 0)
        return y, z

    def sum_into_x(
        self, x: Array, other: Array, layout: Literal["y", "z"], *, stream: object = None
    ) -> None:
        """x += other, which is in the given layout."""
        y, z = (other, None) if _code(layout, "yz") == 1 else (None, other)
        self._sum(x, y, z, stream)

    def sum_both_into_x(self, x: Array, y: Array, z: Array, *, stream: object = None) -> None:
        """x += y + z in one pass, each in the layout of its name."""
        self._sum(x, y, z, stream)

    def _sum(self, x: Array, y: Array | None, z: Array | None, stream: object) -> None:
        with Call.beside(x, "x", stream) as call:
            _core.pencil_sum(
                *self._start(call, x=(x, True), y=(y, False), z=(z, False)), call.stream, 0
            )

    def axpby(
        self, alpha: float, x: Array, beta: float, y: Array, *, stream: object = None
    ) -> None:
        """y = alpha x + beta y."""
        with Call.beside(y, "y", stream) as call:
            context, grid, left, right = self._start(call, x=(x, False), y=(y, True))
            _core.pencil_axpby(
                context, grid, float(alpha), left, float(beta), right, call.stream, 0
            )

    def dot(self, x: Array, y: Array, layout: Layout, *, stream: object = None) -> float:
        """Over the valid points, summed in double. It waits for the stream."""
        result = np.zeros(1)
        with Call.beside(x, "x", stream) as call:
            context, grid, *both = self._start(call, x=(x, False), y=(y, False))
            total = call.upload(result)
            _core.pencil_dot(context, grid, _code(layout), *both, total, call.stream, 0)
            call.download(total, result)
        return float(result[0])

    def halo(
        self, field: AnyArray, layout: Literal["x", "y", "z"], depth: int, *, stream: object = None
    ) -> tuple[AnyArray, AnyArray]:
        """The first and the last `depth` valid positions of every line."""
        code = _code(layout, "xyz")
        if not 1 <= depth <= self.extent[code - 1]:
            raise ValueError(f"depth is {depth}, but must be from 1 to {self.extent[code - 1]}")
        with Call.beside(field, "field", stream) as call:
            context, grid, source = self._start(call, field=(field, False))
            size = self.size // self.padded[code - 1] * depth
            start, end = self._new(call, field, size), self._new(call, field, size)
            ends = call.view(start, "start").address, call.view(end, "end").address
            _core.pencil_halo(context, grid, code, depth, source, *ends, call.stream, 0)
        return start, end
