"""Sets of Gaussians, and the list of all their products that matter in a periodic cell."""

import itertools
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import Indices

TASK = np.dtype(
    [
        ("level", "i4"),
        ("mask", "i4"),
        ("atom", "i4", 2),
        ("set", "i4", 2),
        ("primitive", "i4", 2),
        ("block", "i8"),
        ("radius", "f8"),
        ("apart", "f8", 3),
    ]
)
_MOST_IMAGES = 1_000_000


class GaussianSet(NamedTuple):
    """Functions that are made from the same primitives.

    `weights` is [primitive][function][monomial], over the monomials of degree 0 to `l` in the order
    1, x, y, z, xx, xy, xz, yy, yz, zz and so on.
    """

    l: int  # noqa: E741
    exponents: Any
    weights: Any


Bases = Sequence[Sequence[GaussianSet]]


def checked_set(given: GaussianSet) -> GaussianSet:
    """A copy with arrays of doubles."""
    degree = operator.index(given.l)
    exponents = np.array(given.exponents, float, order="C", ndmin=1)
    weights = np.array(given.weights, float, order="C")
    monomials = (degree + 1) * (degree + 2) * (degree + 3) // 6
    if (
        exponents.ndim != 1
        or weights.ndim != 3
        or weights.shape[::2] != (len(exponents), monomials)
    ):
        raise ValueError(
            f"a set's weights have the shape {weights.shape}, but must have "
            f"({exponents.size}, functions, {monomials})"
        )
    return GaussianSet(degree, exponents, weights)


def functions_of(kinds: Indices, bases: Bases) -> NDArray[np.int64]:
    """The number of functions of each atom."""
    if kinds.size > 0 and not 0 <= kinds.min() <= kinds.max() < len(bases):
        raise ValueError(f"the kinds must be from 0 to {len(bases) - 1}, one for each basis")
    counts = [sum(each.weights.shape[1] for each in basis) for basis in bases]
    return np.array(counts, np.int64)[kinds]


class _Primitive(NamedTuple):
    set: int
    number: int
    degree: int
    exponent: float
    size: float  # It bounds a function's polynomial on the unit sphere.


def _primitives(basis: Sequence[GaussianSet]) -> list[_Primitive]:
    return [
        _Primitive(
            s, number, each.l, exponent, float(np.abs(each.weights[number]).sum(axis=1).max())
        )
        for s, each in enumerate(basis)
        for number, exponent in enumerate(each.exponents)
    ]


def _radii(a: _Primitive, b: _Primitive, distances: Any, threshold: float) -> Any:
    """Beyond these the products are under the threshold. A product that always is gets 0."""
    exponent = a.exponent + b.exponent
    margin = (
        np.log(max(a.size * b.size, 1e-300) / threshold)
        - a.exponent * b.exponent / exponent * distances**2
    )
    radii = np.sqrt((np.maximum(margin, 0) + a.degree + b.degree) / exponent)
    for _ in range(4):
        growth = a.degree * np.log(np.maximum(radii + b.exponent / exponent * distances, 1))
        growth += b.degree * np.log(np.maximum(radii + a.exponent / exponent * distances, 1))
        radii = np.sqrt(np.maximum(margin + growth, 0) / exponent)
    return radii


def _reach(primitives: Sequence[_Primitive], threshold: float) -> float:
    """No product of primitives that are further apart matters."""
    reach = 1.0
    while any(_radii(a, b, reach, threshold) > 0 for a in primitives for b in primitives):
        reach *= 1.2
    return reach


def periodic_tasks(
    positions: NDArray[np.float64],
    kinds: Indices,
    bases: Bases,
    cell: NDArray[np.float64],
    threshold: float,
) -> NDArray[Any]:
    primitives = [_primitives(basis) for basis in bases]
    reach = _reach(list(itertools.chain(*primitives)), threshold)
    inverse = np.linalg.inv(cell)
    counts = np.ceil(reach * np.linalg.norm(inverse, axis=0) + 0.5)
    if np.prod(2 * counts + 1) > _MOST_IMAGES:
        raise ValueError(
            f"the basis reaches {reach:.3g}, which is over a million images of the cell"
        )
    images = (
        np.array(list(itertools.product(*(range(-n, n + 1) for n in counts.astype(int))))) @ cell
    )

    # Each row has two atoms, and the vector from the first to an image of the second.
    pairs = [np.zeros((0, 5))]
    for i, position in enumerate(positions):
        nearest = positions[i:] - position
        apart = (nearest - np.round(nearest @ inverse) @ cell)[:, None] + images
        j, image = np.nonzero(np.linalg.norm(apart, axis=2) < reach)
        pairs.append(np.column_stack([np.full(len(j), i), i + j, apart[j, image]]))
    table = np.concatenate(pairs)
    atoms, vectors = table[:, :2].astype(np.int32), table[:, 2:]

    parts = [np.zeros(0, TASK)]
    for first, second in itertools.product(range(len(bases)), repeat=2):
        (rows,) = np.nonzero((kinds[atoms] == (first, second)).all(axis=1))
        distances = np.linalg.norm(vectors[rows], axis=1)
        for a, b in itertools.product(primitives[first], primitives[second]) if len(rows) else ():
            radii = _radii(a, b, distances, threshold)
            kept = rows[radii > 0]
            part = np.zeros(len(kept), TASK)
            part["atom"], part["apart"], part["radius"] = (
                atoms[kept],
                vectors[kept],
                radii[radii > 0],
            )
            part["set"], part["primitive"] = (a.set, b.set), (a.number, b.number)
            parts.append(part)
    tasks = np.concatenate(parts)
    blocks, block_of = np.unique(tasks["atom"], axis=0, return_inverse=True)
    sizes = functions_of(kinds, bases)[blocks].prod(axis=1)
    tasks["block"] = (np.cumsum(sizes) - sizes)[block_of.ravel()]
    return tasks.take(np.argsort(tasks["block"], kind="stable"))
