"""Density matrices. The options that all solvers have are described in _solvers."""

from collections.abc import Sequence
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import address, choice
from ._matrix import BlockMatrix, check_alike
from ._ranks import collective
from ._solvers import Callback, Options, solve

Method = Literal["best", "trs4", "tc2", "sign", "expansion", "diagonalise"]
# All but the last are in the order of smmforge_method.
_METHODS = "trs4", "tc2", "sign", "expansion", "diagonalise", "best"

# One for each Hamiltonian, or one that all share.
Several = Sequence[BlockMatrix | None] | BlockMatrix | None


def _for_each(given: Several, count: int, name: str) -> list[BlockMatrix | None]:
    if given is None or isinstance(given, BlockMatrix):
        return [given] * count
    if len(given) != count:
        raise ValueError(f"{name} has {len(given)} matrices, but there are {count} Hamiltonians")
    return list(given)


def _real(value: float, name: str) -> float:
    if np.ndim(value) != 0 or np.asarray(value).dtype.kind in "cSUb":
        raise TypeError(f"{name} is {value!r}, but must be a real number")
    try:
        return float(value)
    except (TypeError, OverflowError):
        raise TypeError(f"{name} is {value!r}, but must be a real number") from None


@collective
def density_matrices(
    hs: Sequence[BlockMatrix],
    ss: Several,
    occupied: float | None,
    filter: float = 0,
    method: Method = "best",
    *,
    weights: ArrayLike | None = None,
    temperature: float = 0,
    chemical_potential: float | None = None,
    inverse_sqrt: Several = None,
    threshold: float = 0,
    energy_weighted: bool = False,
    loose: bool = False,
    callback: Callback = None,
) -> Any:
    """A density matrix for each Hamiltonian, such as a spin or a k-point, with one Fermi level.

    The sum of weight * trace(P s) is `occupied`, and the weights are 1 by default. `ss` and
    `inverse_sqrt` have a matrix for each Hamiltonian, or are one that all share. Each result has
    the same report, whose entropy is the weighted sum. With `energy_weighted` it returns two lists.
    The rest is as for density_matrix.
    """
    if isinstance(hs, BlockMatrix):
        raise TypeError("hs must be a list of matrices; density_matrix takes a single one")
    count = len(hs)
    if count == 0:
        raise ValueError("hs is empty, but needs at least one Hamiltonian")
    if (occupied is None) == (chemical_potential is None):
        raise ValueError("give either occupied or chemical_potential, and None for the other")
    check_alike(*hs)
    given = [*hs, *_for_each(ss, count, "ss"), *_for_each(inverse_sqrt, count, "inverse_sqrt")]
    check_alike(*(each for each in given if each is not None))
    factors = np.ones(count) if weights is None else np.asarray(weights)
    if factors.shape != (count,):
        raise ValueError(f"weights has the shape {factors.shape}, but must have ({count},)")
    factors = np.array([_real(weight, "a weight") for weight in factors])
    code = choice(method, _METHODS, "method")

    plain = [None if each is None else each._plain() for each in given]
    handles = np.array([0 if each is None else each._handle.address for each in plain], np.uintp)
    problem = _core.DensityProblem(
        count,
        *map(address, handles.reshape(3, count)),
        address(factors),
        0.0 if occupied is None else _real(occupied, "occupied"),
        _real(temperature, "temperature"),
        0.0 if chemical_potential is None else _real(chemical_potential, "chemical_potential"),
        int(chemical_potential is not None),
        int(method != "best"),
        code,
    )
    wanted = count, count if energy_weighted else 0
    options = Options(filter, loose, callback, 0, threshold)
    results = solve(_core.matrix_densities, hs[0], problem.address, wanted, options)
    return (results[:count], results[count:]) if energy_weighted else results


@overload
def density_matrix(
    h: BlockMatrix,
    s: BlockMatrix | None,
    occupied: float | None,
    filter: float = ...,
    method: Method = ...,
    *,
    temperature: float = ...,
    chemical_potential: float | None = ...,
    inverse_sqrt: BlockMatrix | None = ...,
    threshold: float = ...,
    energy_weighted: Literal[False] = ...,
    loose: bool = ...,
    callback: Callback = ...,
) -> BlockMatrix: ...


@overload
def density_matrix(
    h: BlockMatrix,
    s: BlockMatrix | None,
    occupied: float | None,
    filter: float = ...,
    method: Method = ...,
    *,
    temperature: float = ...,
    chemical_potential: float | None = ...,
    inverse_sqrt: BlockMatrix | None = ...,
    threshold: float = ...,
    energy_weighted: Literal[True],
    loose: bool = ...,
    callback: Callback = ...,
) -> tuple[BlockMatrix, BlockMatrix]: ...


def density_matrix(
    h: BlockMatrix,
    s: BlockMatrix | None,
    occupied: float | None,
    filter: float = 0,
    method: Method = "best",
    *,
    temperature: float = 0,
    chemical_potential: float | None = None,
    inverse_sqrt: BlockMatrix | None = None,
    threshold: float = 0,
    energy_weighted: bool = False,
    loose: bool = False,
    callback: Callback = None,
) -> BlockMatrix | tuple[BlockMatrix, BlockMatrix]:
    """The sum P of f c c* over the solutions of h c = e s c, with Fermi and Dirac's occupations f.

    Either trace(P s) is `occupied`, or that is None and `chemical_potential` is given.
    `temperature` is kT in the units of h, and without one the count must end at a gap.
    `inverse_sqrt` is s^-1/2 from an earlier call of that function, and `s` may then be None. With
    neither, the basis is orthonormal. With `energy_weighted` it returns P and the sum of f e c c*.
    """
    found = density_matrices(
        [h],
        [s],
        occupied,
        filter,
        method,
        temperature=temperature,
        chemical_potential=chemical_potential,
        inverse_sqrt=[inverse_sqrt],
        threshold=threshold,
        energy_weighted=energy_weighted,
        loose=loose,
        callback=callback,
    )
    results: list[BlockMatrix] = found[0] + found[1] if energy_weighted else found
    return (results[0], results[1]) if energy_weighted else results[0]
