"""Block matrices' sizes and values, between the caller's forms and the C API's."""

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import Array, Indices, View, address, gpu_of, indices, type_code
from ._calls import Call, on_host
from ._plan import BlockPattern

Sizes = ArrayLike | None


def _as_numpy(values: Any) -> NDArray[Any]:
    if hasattr(values, "__dlpack__") and not hasattr(values, "__array__"):
        return np.from_dlpack(values)
    return np.asarray(values)


def numbers(values: Any, name: str) -> Any:
    """An array on a GPU as it is. Anything else as NumPy's, with whole numbers as float64."""
    if gpu_of(values, name) is not None:
        return values
    if hasattr(values, "tocoo"):
        raise TypeError(f"{name} is sparse; use from_scipy")
    array = _as_numpy(values)
    array = array.astype(float) if array.dtype.kind in "biu" else array
    type_code(array.dtype, name)
    return array


def sides(shape: tuple[int, ...], row_sizes: Sizes, col_sizes: Sizes) -> tuple[Indices, Indices]:
    if len(shape) != 2:
        raise ValueError(f"the shape is {shape}, but a matrix has two axes")
    if row_sizes is None:
        raise ValueError("row_sizes is needed, since only a BSR matrix has block sizes of its own")
    rows = _side(row_sizes, shape[0], "row_sizes")
    if col_sizes is None:
        return rows, _side(row_sizes, shape[1], "row_sizes, which also stands for col_sizes,")
    return rows, _side(col_sizes, shape[1], "col_sizes")


def _side(given: ArrayLike, length: int, name: str) -> Indices:
    sizes = indices(on_host(given, name), name)
    if (sizes < 0).any():
        raise ValueError(f"{name} has the negative size {sizes.min()}")
    if sizes.ndim == 0 and sizes > 0:
        sizes = np.full(length // operator.index(sizes), sizes)
    if sizes.sum() != length:
        raise ValueError(f"{name} adds up to {sizes.sum()}, but the matrix has {length}")
    return sizes.ravel()


def dense(call: Call, array: Array, name: str, written: bool = False) -> tuple[View, _core.Dense]:
    """Of a matrix or a column, which is in host memory or where the call runs."""
    view = call.strided(array, name, written, or_host=True)
    if len(view.shape) not in (1, 2):
        raise ValueError(f"{name} has the shape {view.shape}, but must have one axis or two")
    if written:
        _core.span(view.address, view.code, view.shape, view.strides, name, True)
    on_gpu = gpu_of(array, name) is not None
    strides = [
        step if length > 1 else 1 for length, step in zip(view.shape, view.strides, strict=True)
    ]
    if view.size > 0 and min(strides) <= 0:
        if written or on_gpu:
            raise ValueError(f"{name} has the strides {view.strides}, which must be positive")
        return dense(call, np.array(_as_numpy(array), order="C"), name)
    strides = [max(step, 1) for step in strides]
    return view, _core.Dense(view.address, *[*strides, max(view.size, 1)][:2], int(on_gpu))


def block_csr(
    pattern: BlockPattern,
    offsets: NDArray[np.int64] | None,
    values: int,
    row_major: bool,
    on_gpu: bool,
) -> _core.BlockCsr:
    starts, columns = address(pattern.row_starts), address(pattern.columns)
    wide = 0 if offsets is None else address(offsets)
    return _core.BlockCsr(starts, columns, wide, values, 0, int(row_major), 0, int(on_gpu))


def _rows_of_blocks(pattern: BlockPattern) -> NDArray[np.intp]:
    return np.repeat(np.arange(len(pattern.row_sizes)), np.diff(pattern.row_starts))


def _starts(sizes: NDArray[Any]) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def length_needed(pattern: BlockPattern) -> int:
    """Of the values. It refuses what it could not index with."""
    if pattern.row_starts[0] != 0 or (np.diff(pattern.row_starts) < 0).any():
        raise ValueError("row_starts must start at 0 and never fall")
    outside = (pattern.columns < 0) | (pattern.columns >= len(pattern.col_sizes))
    if outside.any():
        raise ValueError(
            f"columns has {pattern.columns[outside][0]}, but there are "
            f"{len(pattern.col_sizes)} columns of blocks"
        )
    for name, sizes in ("row_sizes", pattern.row_sizes), ("col_sizes", pattern.col_sizes):
        if (sizes < 0).any():
            raise ValueError(f"{name} has the negative size {sizes.min()}")
    heights = pattern.row_sizes[_rows_of_blocks(pattern)].astype(np.int64)
    lengths = heights * pattern.col_sizes[pattern.columns]
    if pattern.offsets is None:
        return int(lengths.sum())
    if (pattern.offsets < 0).any():
        raise ValueError(f"offsets has the negative number {pattern.offsets.min()}")
    return int((pattern.offsets.astype(np.uint64) + lengths.astype(np.uint64)).max(initial=0))


def blocks_of_scipy(m: Any, row_sizes: Sizes, col_sizes: Sizes) -> tuple[BlockPattern, Any]:
    """The blocks that hold an entry, row-major."""
    if not hasattr(m, "tocoo"):
        raise TypeError(f"a {type(m).__name__} is no sparse matrix of SciPy or CuPy")
    is_bsr = m.format == "bsr"
    if is_bsr and row_sizes is None:
        row_sizes, col_sizes = m.blocksize[0], m.blocksize[1] if col_sizes is None else col_sizes
    rows, cols = sides(m.shape, row_sizes, col_sizes)
    if is_bsr and (rows == m.blocksize[0]).all() and (cols == m.blocksize[1]).all():
        if not m.has_canonical_format:
            m = m.copy()
            m.sum_duplicates()
        count = m.indptr[-1]
        pattern = BlockPattern(rows, cols, m.indptr, m.indices[:count])
        return pattern, numbers(m.data[:count], "the matrix").ravel()
    coo = m.tocoo()
    i, j, data = (on_host(each, "the matrix") for each in (coo.row, coo.col, coo.data))
    if is_bsr:  # its zeros only fill its own blocks
        i, j, data = i[data != 0], j[data != 0], data[data != 0]
    data = numbers(data, "the matrix")
    row, col = (np.repeat(np.arange(len(s)), s)[at] for s, at in ((rows, i), (cols, j)))
    keys, block = np.unique(row * len(cols) + col, return_inverse=True)
    block_rows, columns = np.divmod(keys, max(len(cols), 1))
    offsets = _starts(rows[block_rows].astype(np.int64) * cols[columns])
    values = np.zeros(offsets[-1], data.dtype)
    places = offsets[block] + (i - _starts(rows)[row]) * cols[col] + (j - _starts(cols)[col])
    np.add.at(values, places, data)
    row_starts = _starts(np.bincount(block_rows, minlength=len(rows)))
    return BlockPattern(rows, cols, row_starts, columns), values


def scipy_of_blocks(pattern: BlockPattern, values: NDArray[Any]) -> Any:
    """The blocks are row-major and side by side."""
    import scipy.sparse  # type: ignore[import-untyped, unused-ignore]

    rows, cols = pattern.row_sizes, pattern.col_sizes
    shape = int(rows.sum()), int(cols.sum())
    if min(shape) > 0 and (rows == rows[0]).all() and (cols == cols[0]).all():
        blocks = values.reshape(-1, rows[0], cols[0])
        return scipy.sparse.bsr_array((blocks, pattern.columns, pattern.row_starts), shape=shape)
    row, col = _rows_of_blocks(pattern), pattern.columns
    lengths = rows[row].astype(np.int64) * cols[col]
    block = np.repeat(np.arange(len(col)), lengths)
    i, j = np.divmod(np.arange(len(values)) - _starts(lengths)[block], cols[col][block])
    places = i + _starts(rows)[row][block], j + _starts(cols)[col][block]
    return scipy.sparse.csr_array((values, places), shape=shape)
