"""Kernels for block-structured codes, on NumPy arrays (CPU) and anything with DLPack (GPU).

A call runs where its arrays are. On a GPU it is queued on `stream`, which is by default the current
one of PyTorch or CuPy. An argument of a wrong type raises TypeError, and a wrong value ValueError.
"""

from . import _core
from ._blocks import block_norms, multiply_mixed, multiply_stack, transpose_blocks
from ._densities import density_matrices, density_matrix
from ._gaussians import Gaussians, GaussianSet, GridLevel
from ._hll import Hll
from ._kernel import Kernel
from ._matmul import matmul
from ._matrix import BlockMatrix, multiply
from ._pencils import Pencils
from ._plan import BlockPattern, Plan
from ._solvers import inverse, inverse_sqrt, sign, sqrt, square_roots

__version__: str = _core.version

__all__ = [
    "BlockMatrix",
    "BlockPattern",
    "GaussianSet",
    "Gaussians",
    "GridLevel",
    "Hll",
    "Kernel",
    "Pencils",
    "Plan",
    "block_norms",
    "density_matrices",
    "density_matrix",
    "inverse",
    "inverse_sqrt",
    "matmul",
    "multiply",
    "multiply_mixed",
    "multiply_stack",
    "sign",
    "sqrt",
    "square_roots",
    "transpose_blocks",
]
