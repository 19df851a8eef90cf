"""Products of Gaussians on periodic grids. docs/gaussians.md has the mathematics."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import AnyArray, address, empty_like, indices
from ._calls import Call, made_by, on_host
from ._gaussian_tasks import TASK, GaussianSet, checked_set, functions_of, periodic_tasks
from ._handles import Handle, Remade

__all__ = ["GaussianSet", "Gaussians", "GridLevel"]

_LEVEL = np.dtype(
    [*((name, "i4", 3) for name in ("period", "sides", "shift", "border")), ("steps", "f8", (3, 3))]
)
_SET = np.dtype([("sizes", "i4", 4), ("exponents", np.uintp), ("weights", np.uintp)])


class GridLevel(NamedTuple):
    """A box of a periodic grid. Row c of `steps` leads from one point to the next along axis c."""

    period: Sequence[int]
    steps: ArrayLike
    sides: Sequence[int] | None = None
    shift: Sequence[int] = (0, 0, 0)
    border: Sequence[int] = (0, 0, 0)


def _level_record(level: GridLevel) -> tuple[Any, ...]:
    sizes = (
        level.period,
        level.period if level.sides is None else level.sides,
        level.shift,
        level.border,
    )
    record = *(indices(each, "a level's sizes") for each in sizes), np.asarray(level.steps, float)
    if [each.shape for each in record] != [(3,)] * 4 + [(3, 3)]:
        raise ValueError("a level needs three of each size, and steps of shape (3, 3)")
    if (record[1] < 1).any():
        raise ValueError(f"a level's sides are {record[1]}, but must be positive")
    return record


class Gaussians:
    """A list of tasks, each the product of two primitives, for one geometry.

    `bases` has a list of sets for each kind of atom, and `tasks` has the dtype `Gaussians.TASK`.
    The list is prepared once on each device that it is used on.
    """

    TASK = TASK

    def __init__(
        self,
        positions: ArrayLike,
        kinds: ArrayLike,
        bases: Sequence[Sequence[GaussianSet]],
        levels: Sequence[GridLevel],
        tasks: NDArray[Any],
        *,
        length: int | None = None,
        stepped: bool = False,
    ) -> None:
        self._positions = np.array(on_host(positions, "positions"), float, order="C")
        self._kinds = indices(on_host(kinds, "kinds"), "kinds")
        if self._kinds.ndim != 1 or self._positions.shape != (len(self._kinds), 3):
            raise ValueError(
                "positions must have the shape (atoms, 3), and kinds the shape (atoms,)"
            )
        if getattr(tasks, "dtype", None) != TASK:
            raise TypeError("tasks must be a NumPy array with the dtype Gaussians.TASK")
        self._bases = [[checked_set(each) for each in basis] for basis in bases]
        self._levels = np.array([_level_record(level) for level in levels], _LEVEL)
        self._stepped = bool(stepped)
        self._functions = functions_of(self._kinds, self._bases)
        self.tasks = tasks.flatten()
        self.tasks.flags.writeable = False
        self.shapes = [tuple(int(side) for side in sides[::-1]) for sides in self._levels["sides"]]
        self.points = sum(map(math.prod, self.shapes))
        self.length = self._least_length() if length is None else int(length)
        self._handles: Remade[int | None, Handle] = Remade()
        with Call(None) as call:
            self._handle(call)

    @classmethod
    def in_cell(
        cls,
        positions: ArrayLike,
        kinds: ArrayLike,
        bases: Sequence[Sequence[GaussianSet]],
        cell: ArrayLike,
        period: Sequence[int],
        *,
        threshold: float = 1e-12,
    ) -> "Gaussians":
        """Lists every product over `threshold`, with all periodic images, on one whole grid.

        The rows of `cell` are the lattice vectors. The images of a pair of atoms share its block.
        """
        lattice = np.asarray(cell, float)
        if lattice.shape != (3, 3) or not abs(np.linalg.det(lattice)) > 0:
            raise ValueError("cell must have three finite rows that span space")
        if not 0 < threshold < 1:
            raise ValueError(f"threshold is {threshold}, but must be between 0 and 1")
        counts = _level_record(GridLevel(period, lattice))[0]
        level = GridLevel(period, lattice / counts[:, None])
        empty = cls(positions, kinds, bases, [level], np.zeros(0, TASK))
        tasks = periodic_tasks(empty._positions, empty._kinds, empty._bases, lattice, threshold)
        return cls(positions, kinds, bases, [level], tasks)

    def _least_length(self) -> int:
        """A task with an atom that does not exist is left for the library to name."""
        if len(self.tasks) == 0 or len(self._functions) == 0:
            return 0
        sizes = self._functions.take(self.tasks["atom"], mode="clip").prod(axis=1)
        return int((np.clip(self.tasks["block"], 0, 1 << 47) + sizes).max())

    def _handle(self, call: Call) -> int:
        if call.gpu not in self._handles:
            sets = np.array(
                [
                    (
                        (kind, each.l, *each.weights.shape[:2]),
                        address(each.exponents),
                        address(each.weights),
                    )
                    for kind, basis in enumerate(self._bases)
                    for each in basis
                ],
                _SET,
            )
            listed = [
                (len(each), each.ctypes.data)
                for each in (self._levels, sets, self._positions, self.tasks)
            ]
            arrays = *listed[0], *listed[1], *listed[2], self._kinds.ctypes.data, *listed[3]
            given = _core.GaussianInput(*arrays, self.length, self._stepped)
            made = made_by(_core.gaussians_create, call.context, given.address, call.stream)
            self._handles.setdefault(call.gpu, Handle(made, _core.gaussians_destroy))
        return self._handles[call.gpu].address

    def _each_block(self) -> list[tuple[slice, slice, slice]]:
        """Each block's place in an array of blocks, and its rows and columns in a matrix."""
        offsets, first = np.unique(self.tasks["block"], return_index=True)
        starts = np.concatenate([[0], np.cumsum(self._functions)])
        return [
            (
                slice(offset, offset + self._functions[i] * self._functions[j]),
                slice(starts[i], starts[i + 1]),
                slice(starts[j], starts[j + 1]),
            )
            for offset, (i, j) in zip(offsets, np.sort(self.tasks["atom"][first]), strict=True)
        ]

    def blocks_of(self, matrix: ArrayLike) -> NDArray[np.float64]:
        """The array of blocks that holds a symmetric matrix over all atoms' functions."""
        whole = np.asarray(on_host(matrix, "matrix"))
        side = int(self._functions.sum())
        if whole.shape != (side, side) or whole.dtype.kind not in "fiu":
            raise ValueError(f"matrix must be real and have the shape {(side, side)}")
        if np.abs(whole - whole.T).max(initial=0) > 1e-10 * np.abs(whole).max(initial=0):
            raise ValueError("matrix must be symmetric")
        blocks = np.zeros(self.length)
        for place, rows, columns in self._each_block():
            blocks[place] = whole[rows, columns].ravel("F")
        return blocks

    def matrix_of(self, blocks: ArrayLike) -> NDArray[np.float64]:
        """The symmetric matrix that an array of blocks holds. The blocks of one pair add up."""
        values = np.asarray(on_host(blocks, "blocks"))
        if values.shape != (self.length,):
            raise ValueError(f"blocks has the shape {values.shape}, but must have {(self.length,)}")
        matrix = np.zeros((self._functions.sum(),) * 2)
        for place, rows, columns in self._each_block():
            block = values[place].reshape(matrix[rows, columns].shape, order="F")
            matrix[rows, columns] += block
            if rows != columns:
                matrix[columns, rows] += block.T
        return matrix

    def split(self, grids: Any) -> list[Any]:
        """Views of the levels in an array of grids, each with the indices [z, y, x]."""
        ends = np.cumsum([0, *map(math.prod, self.shapes)]).tolist()
        return [
            grids.reshape(-1)[ends[i] : ends[i + 1]].reshape(shape)
            for i, shape in enumerate(self.shapes)
        ]

    def _grids(self, call: Call, array: Any, name: str, written: bool = False) -> int:
        view = call.view(array, name, written)
        if len(view.axes) > 1 and (view.order != "C" or [view.shape] != self.shapes):
            raise ValueError(
                f"{name} must be flat, or in C order with the shape of the only level, as [z, y, x]"
            )
        return view.expect("float64", self.points)

    def collocate(
        self,
        density: AnyArray,
        *,
        tau: bool = False,
        out: AnyArray | None = None,
        stream: object = None,
    ) -> AnyArray:
        """The density of an array of blocks on all levels, or its kinetic energy density."""
        with Call.beside(density, "density", stream) as call:
            source = call.blocks(density, "density").expect("float64", self.length)
            grids = empty_like(density, (self.points,), "float64") if out is None else out
            target = self._grids(call, grids, "out", written=True)
            _core.gaussians_collocate(
                call.context, self._handle(call), bool(tau), source, target, call.stream, 0
            )
        return grids

    def integrate(
        self,
        grids: AnyArray,
        *,
        tau: bool = False,
        out: AnyArray | None = None,
        stream: object = None,
    ) -> AnyArray:
        """The blocks of a potential's matrix. The sums over the points have no volume element."""
        with Call.beside(grids, "grids", stream) as call:
            return self._integrate(call, grids, tau, out, (0, 0, 0))

    def forces(
        self, grids: AnyArray, density: AnyArray, *, tau: bool = False, stream: object = None
    ) -> tuple[AnyArray, AnyArray, AnyArray]:
        """What `integrate` gives, then the forces on the atoms, and the virial."""
        with Call.beside(grids, "grids", stream) as call:
            forces = empty_like(grids, self._positions.shape, "float64")
            virial = empty_like(grids, (3, 3), "float64")
            source = call.blocks(density, "density").expect("float64", self.length)
            others = (
                source,
                call.view(forces, "forces", True).address,
                call.view(virial, "virial", True).address,
            )
            return self._integrate(call, grids, tau, None, others), forces, virial

    def _integrate(
        self,
        call: Call,
        grids: AnyArray,
        tau: bool,
        out: AnyArray | None,
        others: tuple[int, int, int],
    ) -> AnyArray:
        source = self._grids(call, grids, "grids")
        blocks = empty_like(grids, (self.length,), "float64") if out is None else out
        target = call.blocks(blocks, "out", written=True).expect("float64", self.length)
        _core.gaussians_integrate(
            call.context, self._handle(call), bool(tau), source, target, *others, call.stream, 0
        )
        return blocks
