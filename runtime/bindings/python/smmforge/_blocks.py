"""Stacks of products, transposes and norms of column-major blocks in flat arrays."""

import math
import operator

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import TYPES, AnyArray, Array, Indices, View, address, empty_like, indices
from ._calls import Call, IndexArray

Three = tuple[int, int, int]

_ALWAYS = 32768  # the largest side of a block


def _rows_of(shape: tuple[int, ...], width: int, name: str) -> int:
    count, rest = divmod(math.prod(shape), width)
    if rest != 0 or (len(shape) > 1 and shape[1:] != (width,)):
        raise ValueError(f"{name} has the shape {shape}, but must have rows of {width}")
    return count


def _operands(call: Call, a: Array, b: Array, c: Array) -> tuple[int, Three, Three]:
    """The type, the addresses and the lengths."""
    x, y, z = call.blocks(a, "a"), call.blocks(b, "b"), call.blocks(c, "c", written=True)
    addresses = x.expect(z.dtype), y.expect(z.dtype), z.address
    return z.code, addresses, (x.size, y.size, z.size)


def _check_inside(offsets: Indices, lengths: Indices | int, data: View) -> None:
    outside = (offsets < 0) | (lengths < 0) | (offsets.astype(np.int64) + lengths > data.size)
    if outside.any():
        first = int(outside.argmax())
        raise ValueError(
            f"block {first}, at offset {offsets.flat[first]}, is not inside "
            f"the {data.size} elements of {data.name}"
        )


def _check_unread(start: int, end: int, offsets: Indices, lengths: Indices, data: View) -> None:
    width = TYPES[data.code].itemsize
    if start < data.address + width * data.size and data.address < end:
        firsts = data.address + width * offsets.astype(np.int64)
        hit = (lengths > 0) & (firsts < end) & (start < firsts + width * lengths.astype(np.int64))
        if hit.any():
            raise ValueError(f"out overlaps block {hit.argmax()} of {data.name}")


def multiply_stack(
    a: Array,
    b: Array,
    c: Array,
    stack: Array | ArrayLike,
    shape: tuple[int, int, int],
    *,
    alpha: complex = 1,
    b_transposed: bool = False,
    check: bool = True,
    stream: object = None,
) -> None:
    """C += alpha A B in place, for each row of `stack`: the 0-based offsets into a, b and c.

    `shape` is m, n and k. The check of the offsets waits for the stream. Without it, a wrong one
    can crash the process.
    """
    m, n, k = map(operator.index, shape)
    with Call.beside(c, "c", stream) as call:
        code, addresses, lengths = _operands(call, a, b, c)
        factor = call.scalar(alpha, code, "alpha")
        product = _core.Product(m, n, k, code, int(b_transposed), 0, factor)
        entries = IndexArray(call, stack, "stack")
        rows = entries.address, _rows_of(entries.shape, 3, "stack")
        if check:
            _core.check_stack(call.context, code, (m, n, k), *rows, addresses, lengths, call.stream)
        _core.multiply_stack(call.context, product.address, *rows, *addresses, call.stream, 0)


def multiply_mixed(
    a: Array,
    b: Array,
    c: Array,
    tasks: ArrayLike,
    *,
    alpha: complex = 1,
    b_transposed: bool = False,
    stream: object = None,
) -> None:
    """As multiply_stack, but a row of `tasks`, in host memory, is m, n, k and the three offsets."""
    rows = indices(tasks, "tasks")
    with Call.beside(c, "c", stream) as call:
        code, addresses, lengths = _operands(call, a, b, c)
        factor = call.scalar(alpha, code, "alpha")
        mixed = _core.Mixed(code, 0, _ALWAYS if b_transposed else 0, 0, factor, 0)
        given = address(rows), _rows_of(rows.shape, 6, "tasks")
        _core.check_mixed(call.context, code, *given, addresses, lengths)
        _core.multiply_mixed(call.context, mixed.address, *given, *addresses, call.stream, 0)


def transpose_blocks(
    data: Array,
    offsets: Array | ArrayLike,
    shape: tuple[int, int],
    *,
    check: bool = True,
    stream: object = None,
) -> None:
    """Each m x n block at one of the offsets becomes its transpose, where it lies."""
    m, n = map(operator.index, shape)
    if not (0 <= m <= _ALWAYS and 0 <= n <= _ALWAYS):
        raise ValueError(f"shape is {shape}, but a side must be from 0 to {_ALWAYS}")
    with Call.beside(data, "data", stream) as call:
        view = call.blocks(data, "data", written=True)
        starts = IndexArray(call, offsets, "offsets")
        if check:
            _check_inside(starts.on_host(), m * n, view)
            if (np.diff(np.sort(starts.on_host(), axis=None)) < m * n).any():
                raise ValueError("two blocks overlap")
        blocks = view.code, m, n, starts.address, math.prod(starts.shape)
        _core.transpose_blocks(call.context, *blocks, view.address, call.stream, 0)


def block_norms(
    data: AnyArray,
    offsets: Array | ArrayLike,
    lengths: Array | ArrayLike,
    *,
    out: AnyArray | None = None,
    check: bool = True,
    stream: object = None,
) -> AnyArray:
    """The sum of the squared magnitudes of each block, as float32. No root is taken."""
    with Call.beside(data, "data", stream) as call:
        view = call.blocks(data, "data")
        starts, sizes = IndexArray(call, offsets, "offsets"), IndexArray(call, lengths, "lengths")
        if starts.shape != sizes.shape:
            raise ValueError(f"offsets has the shape {starts.shape}, but lengths {sizes.shape}")
        if check:
            _check_inside(starts.on_host(), sizes.on_host(), view)
        count = math.prod(starts.shape)
        out = empty_like(data, (count,), "float32") if out is None else out
        norms = call.view(out, "out", written=True).expect("float32", count)
        if check:
            _check_unread(norms, norms + 4 * count, starts.on_host(), sizes.on_host(), view)
        blocks = view.code, starts.address, sizes.address, count
        _core.block_norms(call.context, *blocks, view.address, norms, call.stream, 0)
    return out
