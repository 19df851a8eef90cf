"""Block-sparse matrices that live on one device."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core, _elements, _exchange
from ._arrays import TYPES, Array, address, choice, empty_like, gpu_of, indices, number
from ._calls import Call, gpu_named, made_by
from ._handles import Handle
from ._plan import BlockPattern
from ._ranks import Communicator, collective, fortran_handle

Symmetry = bool | Literal["general", "symmetric", "antisymmetric", "hermitian"]

_SYMMETRIES = "general", "symmetric", "antisymmetric", "hermitian"
_GENERAL, _SYMMETRIC, _ANTISYMMETRIC, _HERMITIAN = range(4)
_COMPLEX_OF = {"float32": "complex64", "float64": "complex128"}
_NUMBERS = int, float, complex, np.number
_TRANSPOSE, _CONJUGATE = 1, 2  # the bits of a smmforge_op


class ProductReport(NamedTuple):
    flops: float  # of the products that survive the filter
    route: str
    planned: bool  # False if the plan of an earlier product served
    parts: int  # more than 1 if the workspace did not fit


def _symmetry_code(symmetric: Symmetry, dtype: np.dtype[Any]) -> int:
    """True says that a matrix equals its adjoint."""
    if isinstance(symmetric, str):
        return choice(symmetric, _SYMMETRIES, "symmetric")
    if not symmetric:
        return _GENERAL
    return _HERMITIAN if dtype.kind == "c" else _SYMMETRIC


def _call_for(gpu: int | None, array: object) -> Call:
    return Call(gpu, None, None if gpu_of(array, "the array") is None else array)


class BlockMatrix:
    """A block-sparse matrix in the memory of the CPU or of a GPU. It never changes.

    The operands of a call have one precision and one device, and the result is complex if any of
    them is. The result of `multiply` or of a solver has a `report` of the work.
    """

    ndim = 2
    report: Any = None
    __array_ufunc__ = None  # so that NumPy's operators come to the reflected ones

    def __init__(self) -> None:
        raise TypeError("make a BlockMatrix with from_dense, from_scipy or from_blocks")

    _handle: Handle
    _gpu: int | None
    _op: int

    @classmethod
    def _of(cls, made: int | Handle, gpu: int | None, op: int = 0) -> "BlockMatrix":
        self = object.__new__(cls)
        self._handle = Handle(made, _core.matrix_destroy) if isinstance(made, int) else made
        self._gpu, self._op = gpu, op
        return self

    @classmethod
    def from_dense(
        cls,
        array: Array | ArrayLike,
        row_sizes: ArrayLike,
        col_sizes: ArrayLike | None = None,
        symmetric: Symmetry = False,
    ) -> "BlockMatrix":
        """On the array's device. Blocks that are all zeros are absent.

        Sizes are a list, or one number for equal blocks; `col_sizes` is by default `row_sizes`.
        With `symmetric` one triangle is stored, and a matrix without that symmetry is refused.
        Here and in every call, True means Hermitian for a complex matrix.
        """
        array = _exchange.numbers(array, "array")
        with Call.beside(array, "array") as call:
            view, dense = _exchange.dense(call, array, "array")
            rows, cols = _exchange.sides(view.shape, row_sizes, col_sizes)
            shape = _core.Shape(view.code, 0, len(rows), len(cols), address(rows), address(cols))
            given = call.context, shape.address, dense.address, call.stream
            return cls._of(made_by(_core.matrix_from_dense, *given), call.gpu)._folded(symmetric)

    @classmethod
    def from_scipy(
        cls,
        m: Any,
        row_sizes: ArrayLike | None = None,
        col_sizes: ArrayLike | None = None,
        symmetric: Symmetry = False,
    ) -> "BlockMatrix":
        """As from_dense, from a sparse matrix of SciPy or CuPy. BSR has its own sizes.

        A block is present if it has a stored entry. Duplicates are added.
        """
        pattern, values = _exchange.blocks_of_scipy(m, row_sizes, col_sizes)
        gpu = gpu_of(getattr(m, "data", None), "m")
        return cls._read_blocks(pattern, values, True, False, gpu)._folded(symmetric)

    @classmethod
    def from_blocks(
        cls,
        pattern: BlockPattern,
        values: Array,
        *,
        row_major: bool = False,
        symmetric: Symmetry = False,
    ) -> "BlockMatrix":
        """On the device of the flat values, which are copied.

        With `symmetric` the pattern has only blocks on and above the diagonal.
        """
        if not isinstance(pattern, BlockPattern):
            raise TypeError("pattern must be of the class BlockPattern")
        gpu = gpu_of(values, "values")
        return cls._read_blocks(pattern._checked_copy(), values, row_major, symmetric, gpu)

    @classmethod
    def from_matrix_market(
        cls,
        path: _elements.Path,
        row_sizes: ArrayLike | None = None,
        col_sizes: ArrayLike | None = None,
        *,
        dtype: DTypeLike | None = None,
        device: str = "cpu",
    ) -> "BlockMatrix":
        """With the file's symmetry. Sizes are lists, or one number for all blocks but the last.

        Without them, a file of `to_matrix_market` keeps its blocks, and others get blocks of 16.
        """
        gpu = gpu_named(device)
        return cls._of(_elements.read(path, row_sizes, col_sizes, dtype, gpu), gpu)

    @classmethod
    def _of_blocks(
        cls, pattern: BlockPattern, values: Array, row_major: bool, symmetry: int, gpu: int | None
    ) -> "BlockMatrix":
        """A matrix from its own blocks, which are not checked again. Pickles name this method."""
        stored = cls._read_blocks(pattern, values, row_major, False, gpu)
        return stored if symmetry == _GENERAL else _sum((1, stored), symmetry=symmetry)

    @classmethod
    def _read_blocks(
        cls,
        pattern: BlockPattern,
        values: Array,
        row_major: bool,
        symmetric: Symmetry,
        gpu: int | None,
    ) -> "BlockMatrix":
        offsets = None if pattern.offsets is None else pattern.offsets.astype(np.int64)
        with _call_for(gpu, values) as call:
            view = call.blocks(values, "values", row_major=row_major, or_host=True)
            if view.size < (needed := _exchange.length_needed(pattern)):
                raise ValueError(f"values has {view.size} elements, but needs {needed}")
            sizes = pattern.row_sizes, pattern.col_sizes
            symmetry = _symmetry_code(symmetric, TYPES[view.code])
            shape = _core.Shape(view.code, symmetry, *map(len, sizes), *map(address, sizes))
            on_gpu = gpu_of(values, "values") is not None
            blocks = _exchange.block_csr(pattern, offsets, view.address, row_major, on_gpu)
            given = call.context, shape.address, blocks.address, call.stream
            return cls._of(made_by(_core.matrix_from_blocks, *given), gpu)

    def _folded(self, symmetric: Symmetry) -> "BlockMatrix":
        """One triangle of a general matrix, once the other is seen to say the same."""
        wanted = _symmetry_code(symmetric, self.dtype)
        if wanted == _GENERAL:
            return self
        if not np.array_equal(self.row_sizes, self.col_sizes):
            raise ValueError(f"a {_SYMMETRIES[wanted]} matrix needs equal row_sizes and col_sizes")
        with Call(self._gpu):
            made = made_by(_core.matrix_with_symmetry, self._handle.address, wanted)
        return self._of(made, self._gpu)

    def _described(self) -> _core.Description:
        return _core.Description(self._handle.address)

    @property
    def dtype(self) -> np.dtype[Any]:
        return TYPES[self._described().type]

    @property
    def shape(self) -> tuple[int, int]:
        stored = self._described().shape
        return stored[::-1] if self._op & _TRANSPOSE else stored

    @property
    def blocks(self) -> int:
        """How many are stored."""
        return self._described().blocks

    @property
    def row_sizes(self) -> NDArray[np.int32]:
        return np.array(self._described().sizes(self._op & _TRANSPOSE), np.int32)

    @property
    def col_sizes(self) -> NDArray[np.int32]:
        return self.T.row_sizes

    @property
    def symmetry(self) -> str:
        return _SYMMETRIES[self._described().symmetry]

    @property
    def device(self) -> str:
        return "cpu" if self._gpu is None else f"cuda:{self._gpu}"

    @property
    def ranks(self) -> int:
        """Over how many of MPI's ranks it is spread, or 0."""
        return self._described().ranks

    def distribute(self, comm: Communicator | int, *, whole: bool = False) -> "BlockMatrix":
        """The matrix spread over the ranks of a communicator. Calls on it are collective.

        Each rank gives some of the blocks, and no two the same. With `whole`, each gives all.
        """
        given = fortran_handle(comm), int(bool(whole))
        return _elements.made_from(self._plain(), _core.matrix_distribute, *given)

    @collective
    def collect(self, owners: ArrayLike | None = None) -> "BlockMatrix":
        """The whole matrix on each rank, or each block row on the rank that `owners` names."""
        if owners is None:
            return _elements.made_from(self, _core.matrix_collect, 0)
        ranks, rows = indices(owners, "owners"), self.row_sizes
        if ranks.shape not in ((), rows.shape):
            raise ValueError(f"owners has the shape {ranks.shape}, but must have {rows.shape}")
        ranks = np.full(rows.shape, ranks)
        return _elements.made_from(self._plain(), _core.matrix_collect, address(ranks))

    @property
    def T(self) -> "BlockMatrix":
        """The transpose. Like `H` and `conj`, it copies nothing."""
        return self._of(self._handle, self._gpu, self._op ^ _TRANSPOSE)

    @property
    def H(self) -> "BlockMatrix":
        return self.T.conj()

    def conj(self) -> "BlockMatrix":
        return self._of(self._handle, self._gpu, self._op ^ _CONJUGATE)

    def _plain(self) -> "BlockMatrix":
        return _sum((1, self)) if self._op else self

    def to(self, device: str) -> "BlockMatrix":
        """The matrix on "cpu", "cuda" or such as "cuda:1"."""
        if (gpu := gpu_named(device)) == self._gpu:
            return self
        if self.ranks:
            raise ValueError("a matrix that is spread over ranks cannot change its device")
        return self._of_blocks(*self.to_blocks(), False, self._described().symmetry, gpu)

    @collective
    def astype(self, dtype: DTypeLike) -> "BlockMatrix":
        """In another of the four types. A real symmetric matrix becomes Hermitian."""
        return _elements.converted(self, dtype)

    @property
    def real(self) -> "BlockMatrix":
        code = TYPES.index(np.finfo(self.dtype).dtype)
        return _elements.made_from(self, _core.matrix_convert, code)

    @property
    def imag(self) -> "BlockMatrix":
        return (-1j * self).real

    @collective
    def block(self, row: int, col: int) -> NDArray[Any]:
        """A copy of the block in that block row and block column. One that is absent is zeros."""
        values = _elements.block(self, row, col, bool(self._op & _TRANSPOSE))
        return values.conj() if self._op & _CONJUGATE else values

    @collective
    def diagonal(self) -> NDArray[Any]:
        """Of a matrix whose rows and columns are cut alike."""
        values = np.zeros(self._described().shape[0], self.dtype)
        with Call(self._gpu):
            _core.matrix_diagonal(self._handle.address, address(values))
        return values.conj() if self._op & _CONJUGATE else values

    @collective
    def to_matrix_market(self, path: _elements.Path) -> None:
        """With every digit, the symmetry and the block sizes. Only the first rank writes."""
        _elements.write(self, path)

    @collective
    def to_dense(self, *, out: Array | None = None) -> Any:
        """A NumPy array, or `out`, which may be on the matrix's GPU."""
        out = np.empty(self.shape, self.dtype) if out is None else out
        plain = self._plain()
        with _call_for(self._gpu, out) as call:
            view, dense = _exchange.dense(call, out, "out", written=True)
            view.expect(self.dtype.name)
            if view.shape != self.shape:
                raise ValueError(f"out has the shape {view.shape}, but must have {self.shape}")
            _core.matrix_to_dense(plain._handle.address, dense.address, call.stream)
        return out

    def to_blocks(
        self, *, out: Array | None = None, row_major: bool = False
    ) -> tuple[BlockPattern, Any]:
        """The stored blocks' pattern, and their values side by side, as NumPy's or in `out`."""
        plain = self._plain()
        described, rows = plain._described(), plain.row_sizes
        starts = np.full(len(rows) + 1, described.blocks)
        pattern = BlockPattern(rows, plain.col_sizes, starts, np.zeros(described.blocks, np.int32))
        out = np.empty(described.length, self.dtype) if out is None else out
        with _call_for(self._gpu, out) as call:
            view = call.blocks(out, "out", written=True, row_major=row_major, or_host=True)
            values = view.expect(self.dtype.name, described.length)
            blocks = _exchange.block_csr(
                pattern, None, values, row_major, gpu_of(out, "out") is not None
            )
            _core.matrix_to_blocks(plain._handle.address, blocks.address, call.stream)
        return pattern, out

    def to_scipy(self) -> Any:
        """With both triangles: a bsr_array if the blocks are of one shape, and else a csr_array."""
        whole = self.collect() if self.ranks else self
        whole = whole if self.symmetry == "general" else _sum((1, whole), symmetry=_GENERAL)
        return _exchange.scipy_of_blocks(*whole.to_blocks(row_major=True))

    def __copy__(self, *memo: object) -> "BlockMatrix":
        copied = object.__new__(type(self))
        copied.__dict__.update(self.__dict__)
        return copied

    __deepcopy__ = __copy__

    def __reduce__(self) -> tuple[Any, ...]:
        if self.ranks:
            raise TypeError(
                "a matrix that is spread over ranks cannot be pickled; collect it first"
            )
        stored = *self.to_blocks(), False, self._described().symmetry, self._gpu
        return type(self)._of_blocks, stored, {"report": self.report}

    def __repr__(self) -> str:
        height, width = self.shape
        kind = f"{self.symmetry} {self.dtype} BlockMatrix"
        place = f"{self.device} of this one of {self.ranks} ranks" if self.ranks else self.device
        return f"<{height} x {width} {kind} with {self.blocks} blocks on {place}>"

    def __add__(self, other: "BlockMatrix") -> "BlockMatrix":
        return _sum((1, self), (1, other)) if isinstance(other, BlockMatrix) else NotImplemented

    def __sub__(self, other: "BlockMatrix") -> "BlockMatrix":
        return _sum((1, self), (-1, other)) if isinstance(other, BlockMatrix) else NotImplemented

    def __neg__(self) -> "BlockMatrix":
        return _sum((-1, self))

    def __mul__(self, factor: complex) -> "BlockMatrix":
        return _sum((factor, self)) if isinstance(factor, _NUMBERS) else NotImplemented

    __rmul__ = __mul__

    def __truediv__(self, divisor: complex) -> "BlockMatrix":
        return self * (1 / complex(divisor)) if isinstance(divisor, _NUMBERS) else NotImplemented

    def __matmul__(self, other: Any) -> Any:
        return multiply(self, other) if isinstance(other, BlockMatrix) else self._applied(other)

    def __rmatmul__(self, x: Any) -> Any:
        return self.T._applied(x) if len(np.shape(x)) < 2 else self.T._applied(x.T).T

    @collective
    def matvec(self, x: Array | ArrayLike) -> Any:
        """A x for SciPy. Unlike `@` it converts NumPy's arrays, and promotes as NumPy does."""
        if hasattr(x, "__dlpack__") and not isinstance(x, np.ndarray):
            return self._applied(x)
        array = np.asarray(x)
        wanted = np.result_type(self.dtype, array.dtype)
        matrix = self if wanted == self.dtype else self.astype(wanted)
        return matrix._applied(array.astype(wanted, copy=False))

    def rmatvec(self, x: Any) -> Any:
        """As matvec, with the adjoint."""
        return self.H.matvec(x)

    def matmat(self, x: Any) -> Any:
        """As matvec. SciPy calls this one for several columns."""
        return self.matvec(x)

    rmatmat = rmatvec

    @collective
    def _applied(self, x: Any) -> Any:
        """A x, for x of shape (n,) or (n, k) in host memory or on the matrix's GPU."""
        (height, width), dtype = self.shape, self.dtype.name
        with _call_for(self._gpu, x) as call:
            view, source = _exchange.dense(call, x, "x")
            if (view.dtype, dtype) in _COMPLEX_OF.items():
                return self._applied(x + 0j)
            if (dtype, view.dtype) in _COMPLEX_OF.items():
                return _elements.complex_form(self)._applied(x)
            view.expect(dtype)
            if view.shape[0] != width:
                raise ValueError(f"x of shape {view.shape} does not suit a matrix of {self.shape}")
            y = empty_like(x, (height, *view.shape[1:]), dtype)
            target = _exchange.dense(call, y, "the result", written=True)[1]
            start = self._handle.address, self._op, (*view.shape, 1)[1]
            _core.matrix_apply(*start, 0, source.address, 0, target.address, call.stream)
        return y

    @collective
    def multiply(self, other: "BlockMatrix | ArrayLike") -> "BlockMatrix":
        """The elementwise product, as SciPy's. A number, a row or a column is broadcast."""
        if not isinstance(other, BlockMatrix):
            array = _exchange.numbers(other, "other")
            height, width = self.shape
            if array.ndim == 0:
                return self * complex(array)
            if array.shape in ((width,), (1, width)):
                return self.scaled(right=array.reshape(width))
            if array.shape == (height, 1):
                return self.scaled(array.reshape(height))
            other = self.from_dense(array, self.row_sizes, self.col_sizes).to(self.device)
            other = other.astype(_like(other.dtype, self.dtype))
        check_alike(self, other)
        x, y = self._plain(), other._plain()
        return _elements.made_from(x, _core.matrix_multiply_elements, y._handle.address)

    @collective
    def scaled(
        self, left: ArrayLike | None = None, right: ArrayLike | None = None
    ) -> "BlockMatrix":
        """diag(left) @ self @ diag(right). It keeps its symmetry if the two mirror each other."""
        return _elements.scaled(self, left, right)

    def filtered(self, eps: float) -> "BlockMatrix":
        """Without the blocks whose Frobenius norm is less than eps."""
        return _sum((1, self), filter=eps)

    def shifted(self, x: complex) -> "BlockMatrix":
        """The matrix plus x times the identity."""
        return _sum((1, self), shift=x)

    def _scalar(self, function: Any, *arguments: int) -> complex:
        result = np.zeros(1, complex)
        with Call(self._gpu):
            function(*arguments, address(result))
        return complex(result[0]) if self.dtype.kind == "c" else float(result[0].real)

    def trace(self) -> complex:
        trace = self._scalar(_core.matrix_trace, self._handle.address)
        return trace.conjugate() if self._op & _CONJUGATE else trace

    @collective
    def dot(self, other: "BlockMatrix") -> complex:
        """The sum of conj(self) * other over all elements. The matrix product is `@`."""
        check_alike(self, other)
        x, y = self._plain(), other._plain()
        return (x if x.dtype.kind == "c" else y)._scalar(
            _core.matrix_dot, x._handle.address, y._handle.address
        )

    @collective
    def norm(self, kind: Literal["frobenius", "largest", "row-sum"] = "frobenius") -> float:
        """Or the largest magnitude of an element, or the largest sum of a row's."""
        code = choice(kind, ("frobenius", "largest", "row-sum"), "kind")
        stored = self._plain() if kind == "row-sum" else self
        return self._scalar(_core.matrix_norm, stored._handle.address, code).real

    @collective
    def bounds(self, steps: int = 0, tolerance: float | None = None) -> tuple[float, float]:
        """Of the spectrum: Gershgorin's, or with `steps` the estimates of Lanczos's method.

        For those the matrix must equal its adjoint. By default they may stop once they are within
        1e-6 of its largest element.
        """
        plain, ends = self._plain(), np.zeros(2)
        if tolerance is None:
            tolerance = float(np.nan_to_num(1e-6 * self.norm("largest"))) if steps else 0.0
        with Call(self._gpu):
            _core.matrix_bounds(plain._handle.address, steps, tolerance, address(ends), 0)
        return float(ends[0]), float(ends[1])


def _like(dtype: np.dtype[Any], model: np.dtype[Any]) -> np.dtype[Any]:
    """Real or complex as `dtype` is, with the precision of the model."""
    real = np.finfo(model).dtype
    return np.dtype(_COMPLEX_OF[real.name]) if dtype.kind == "c" else real


def _meeting(matrices: list[BlockMatrix], *scalars: complex) -> tuple[list[BlockMatrix], int]:
    """The operands, of which one is complex if a scalar is, and the type that they meet in."""
    check_alike(*matrices)
    codes = [each._described().type for each in matrices]
    if TYPES[max(codes)].kind != "c" and any(complex(each).imag != 0 for each in scalars):
        first = _elements.complex_form(matrices[0])
        return [first, *matrices[1:]], first._described().type
    return matrices, max(codes)


def check_alike(*matrices: BlockMatrix) -> None:
    for each in matrices:
        if not isinstance(each, BlockMatrix):
            raise TypeError(f"an operand is a {type(each).__name__}, but must be a BlockMatrix")
        if each.dtype != matrices[0].dtype and each.dtype != _like(each.dtype, matrices[0].dtype):
            raise TypeError(
                f"the operands are {matrices[0].dtype} and {each.dtype}, but need one dtype, or "
                "a real and a complex one of the same precision; convert one with `astype`"
            )
        if each._gpu != matrices[0]._gpu:
            raise ValueError(
                f"the operands are on {matrices[0].device} and {each.device}; move one with `to`"
            )


@collective
def _sum(
    *terms: tuple[complex, BlockMatrix],
    shift: complex = 0,
    filter: float = 0,
    symmetry: int | None = None,
) -> BlockMatrix:
    matrices, code = _meeting([each[1] for each in terms], shift, *(each[0] for each in terms))
    given = [number(factor, code, "the factor") for factor, _ in terms]
    factors = np.array(given if TYPES[code].kind == "c" else np.real(given), TYPES[code])
    ops = np.array([each._op for each in matrices], np.int32)
    handles = np.array([each._handle.address for each in matrices], np.uintp)
    with Call(matrices[0]._gpu) as call:
        wanted = int(symmetry is not None), symmetry or 0
        shifted = call.scalar(shift, code, "the shift")
        options = _core.SumOptions(address(factors), address(ops), shifted, float(filter), *wanted)
        made = made_by(_core.matrix_sum, len(terms), address(handles), options.address)
    return matrices[0]._of(made, call.gpu)


@collective
def multiply(
    a: BlockMatrix,
    b: BlockMatrix,
    alpha: complex = 1,
    beta: complex = 0,
    c: BlockMatrix | None = None,
    filter: float = 0,
    keep_pattern: bool = False,
    *,
    symmetric: Symmetry = False,
    loose: bool = False,
) -> BlockMatrix:
    """Returns alpha a b + beta c, by DBCSR's rules; `filter` is its filter_eps.

    The result has the symmetry that `symmetric` promises, whatever that of c is. With
    `keep_pattern` it has just the blocks of c. `loose` allows products that the filter would skip.
    """
    (a, b, _), code = _meeting([a, b, a if c is None else c], alpha, beta)
    if c is None and (beta != 0 or keep_pattern):
        raise ValueError("keep_pattern, or a beta other than 0, needs c")
    old = None if c is None else c._plain()
    with Call(a._gpu) as call:
        factors = call.scalar(alpha, code, "alpha"), call.scalar(beta, code, "beta")
        symmetry = _symmetry_code(symmetric, TYPES[code])
        rules = symmetry, int(bool(keep_pattern)), float(filter), int(bool(loose))
        options = _core.MultiplyOptions(*factors, a._op, b._op, *rules, 0, 0, 0, 0)
        operands = a._handle.address, b._handle.address, 0 if old is None else old._handle.address
        made, flops, route, planned, parts = _core.matrix_multiply(*operands, options.address)
    result = a._of(made, a._gpu)
    result.report = ProductReport(
        flops, ("best", "patches", "stacks", "dense")[route], planned, parts
    )
    return result
