"""Functions of square block matrices.

`filter` sets the accuracy, relative to the matrix's scale. Products have that filter, or a finer
one if the matrix needs it. With 0 they go on to the type's precision. `loose` allows products that
the filter would skip, which may be faster. `threshold` drops the eigenvectors of s whose
eigenvalues are under it. `callback` gets a SolverReport after each iteration, and what it raises
ends the solver. The result's `report` describes the result. A matrix that does not suit raises
ValueError.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from . import _core
from ._arrays import address
from ._calls import Call
from ._matrix import BlockMatrix, check_alike
from ._ranks import collective


class SolverReport(NamedTuple):
    method: str
    iterations: int
    error: float  # of the result; in a callback, the residual of that iteration
    flops: float
    chemical_potential: float  # of a finished density matrix
    condition: float = 0.0  # of s, or of the matrix of a sign; 0 while it is not known
    entropy: float = 0.0  # the weighted sum of -f ln f - (1 - f) ln(1 - f) over all states
    occupied: float = 0.0  # the weighted sum of their occupations f
    dropped: int = 0  # the functions that were taken out of the basis


Callback = Callable[[SolverReport], object] | None
Order = Literal[2, 3]


class Options(NamedTuple):
    filter: float
    loose: bool
    callback: Callback
    order: int = 0
    threshold: float = 0


def solve(
    function: Any, model: BlockMatrix, given: int, wanted: tuple[int, ...], options: Options
) -> list[BlockMatrix]:
    """Runs a solver of the C API on the matrix or problem at `given`, on the model's device.

    `wanted` has the number of matrices for each of the solver's two outputs.
    """

    def tell(fields: tuple[Any, ...]) -> None:
        if options.callback is not None:
            options.callback(SolverReport(*fields))

    made = [np.zeros(count, np.uintp) for count in wanted]
    outputs = [address(each) if each.size else 0 for each in made]
    numbers = float(options.filter), bool(options.loose), options.order, float(options.threshold)
    with Call(model._gpu):
        report = SolverReport(*function(given, *outputs, numbers, tell))
    results = [model._of(int(handle), model._gpu) for each in made for handle in each]
    for result in results:
        result.report = report
    return results


@collective
def _of_one(
    function: Any, matrix: BlockMatrix, wanted: tuple[int, int], options: Options
) -> list[BlockMatrix]:
    check_alike(matrix)
    plain = matrix._plain()
    return solve(function, plain, plain._handle.address, wanted, options)


def sign(
    a: BlockMatrix,
    filter: float = 0,
    *,
    loose: bool = False,
    order: Order = 2,
    callback: Callback = None,
) -> BlockMatrix:
    """With a's eigenvectors and the signs of its eigenvalues, which must be real and not 0."""
    return _of_one(_core.matrix_sign, a, (1, 0), Options(filter, loose, callback, order))[0]


def inverse(
    s: BlockMatrix,
    filter: float = 0,
    *,
    loose: bool = False,
    threshold: float = 0,
    callback: Callback = None,
) -> BlockMatrix:
    """Of a symmetric or Hermitian positive definite matrix."""
    options = Options(filter, loose, callback, 0, threshold)
    return _of_one(_core.matrix_inverse, s, (1, 0), options)[0]


def sqrt(
    s: BlockMatrix,
    filter: float = 0,
    *,
    loose: bool = False,
    order: Order = 3,
    threshold: float = 0,
    callback: Callback = None,
) -> BlockMatrix:
    """The root of a symmetric or Hermitian positive definite matrix."""
    options = Options(filter, loose, callback, order, threshold)
    return _of_one(_core.matrix_sqrt, s, (1, 0), options)[0]


def inverse_sqrt(
    s: BlockMatrix,
    filter: float = 0,
    *,
    loose: bool = False,
    order: Order = 3,
    threshold: float = 0,
    callback: Callback = None,
) -> BlockMatrix:
    """The inverse of that root. It is 0 on the functions that `threshold` drops."""
    options = Options(filter, loose, callback, order, threshold)
    return _of_one(_core.matrix_sqrt, s, (0, 1), options)[0]


def square_roots(
    s: BlockMatrix,
    filter: float = 0,
    *,
    loose: bool = False,
    order: Order = 3,
    threshold: float = 0,
    callback: Callback = None,
) -> tuple[BlockMatrix, BlockMatrix]:
    """The root and its inverse, from one iteration."""
    options = Options(filter, loose, callback, order, threshold)
    root, inverse_root = _of_one(_core.matrix_sqrt, s, (1, 1), options)
    return root, inverse_root
