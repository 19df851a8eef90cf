"""What BlockMatrix's methods on elements and files do."""

import operator
import os
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arrays import TYPES, address, indices, type_code
from ._calls import Call, made_by, on_host

if TYPE_CHECKING:
    from ._matrix import BlockMatrix

Path = str | bytes | os.PathLike[str]


def made_from(model: "BlockMatrix", function: Any, *arguments: int) -> "BlockMatrix":
    """Calls function(the model's stored matrix, *arguments, result). The model's `T` carries on."""
    with Call(model._gpu):
        made = made_by(function, model._handle.address, *arguments)
    return model._of(made, model._gpu, model._op)


def converted(a: "BlockMatrix", dtype: DTypeLike) -> "BlockMatrix":
    code = type_code(dtype, "dtype")
    if a.dtype.kind == "c" and TYPES[code].kind != "c":
        message = "casting a complex matrix to a real type drops its imaginary part; use `real`"
        warnings.warn(message, np.exceptions.ComplexWarning, stacklevel=4)
    return made_from(a, _core.matrix_convert, code)


def complex_form(a: "BlockMatrix") -> "BlockMatrix":
    return a if a.dtype.kind == "c" else converted(a, np.result_type(a.dtype, np.complex64))


def block(a: "BlockMatrix", row: int, col: int, transposed: bool) -> NDArray[Any]:
    """Of the matrix as it is stored, or of its transpose."""
    place, shape = [], []
    for number, sizes, name in (row, a.row_sizes, "row"), (col, a.col_sizes, "column"):
        if not -len(sizes) <= operator.index(number) < len(sizes):
            raise IndexError(f"the block {name} is {number}, but there are {len(sizes)}")
        place.append(operator.index(number) % len(sizes))
        shape.append(sizes[number])
    values = np.zeros(shape, a.dtype, "C" if transposed else "F")
    with Call(a._gpu):
        stored = place[::-1] if transposed else place
        _core.matrix_block(a._handle.address, *stored, address(values), 0)
    return values


def scaled(a: "BlockMatrix", left: ArrayLike | None, right: ArrayLike | None) -> "BlockMatrix":
    vectors = [
        None if each is None else np.asarray(on_host(each, name))
        for each, name in ((left, "left"), (right, "right"))
    ]
    for vector, length, name in zip(vectors, a.shape, ("left", "right"), strict=True):
        if vector is not None and vector.shape != (length,):
            raise ValueError(f"{name} has the shape {vector.shape}, but must have ({length},)")
    if any(np.iscomplexobj(each) for each in vectors if each is not None):
        a = complex_form(a)
    typed = [None if each is None else np.ascontiguousarray(each, a.dtype) for each in vectors]
    given = [0 if each is None else address(each) for each in typed]
    return made_from(a._plain(), _core.matrix_scale, *given)


def _name_in_c(path: Path) -> NDArray[np.uint8]:
    name = os.fsencode(path)
    if b"\0" in name:
        raise ValueError("the file's name has a null byte")
    return np.array(bytearray(name + b"\0"), np.uint8)


def read(
    path: Path,
    row_sizes: ArrayLike | None,
    col_sizes: ArrayLike | None,
    dtype: DTypeLike | None,
    gpu: int | None,
) -> int:
    """Returns the handle."""
    name = _name_in_c(path)
    os.stat(path)  # A missing file raises what Python's own functions would.
    rows = None if row_sizes is None else indices(row_sizes, "row_sizes")
    cols = None if col_sizes is None else indices(col_sizes, "col_sizes")
    block_size = 0
    if rows is not None and rows.ndim == 0 and (cols is None or np.array_equal(cols, rows)):
        block_size, rows, cols = int(rows), None, None
        if block_size < 1:
            raise ValueError(f"row_sizes is {block_size}, but must be above 0")
    if any(each is not None and each.ndim != 1 for each in (rows, cols)):
        raise ValueError("row_sizes and col_sizes must be lists, or one number for both")
    options = _core.ReadOptions(
        int(dtype is not None),
        0 if dtype is None else type_code(dtype, "dtype"),
        *(0 if each is None else len(each) for each in (rows, cols)),
        *(0 if each is None else address(each) for each in (rows, cols)),
        block_size,
    )
    with Call(gpu) as call:
        return made_by(_core.matrix_read, call.context, address(name), options.address, call.stream)


def write(a: "BlockMatrix", path: Path) -> None:
    name, plain = _name_in_c(path), a._plain()
    with Call(a._gpu):
        _core.matrix_write(plain._handle.address, address(name))
