#!/usr/bin/env python3
"""Times density matrices of GFN2-xTB beside cuSOLVER's generalised eigensolver.

usage: xtb_densities.py make FOLDER WATER.xyz SIDE    needs tblite, and about fifteen minutes
       xtb_densities.py time FOLDER                   needs CuPy and a GPU

WATER.xyz is a periodic cube of 32 waters, and SIDE its side in Angstrom. `make` converges 250
waters and 500 atoms of aluminium, and keeps what is needed to repeat them in 7 MB. Use
conda-forge's tblite, since PyPI's brings the reference BLAS and is several times slower.
"""

import argparse
import ctypes
import functools
import itertools
import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

BOHR = 0.529177  # in Angstrom
ALUMINIUM_KT = 0.003
CORNERS = np.array(list(itertools.product(range(2), repeat=3)))
FCC_CELLS = list(itertools.product(range(5), repeat=3))


def converged(numbers: Any, positions: Any, side: float, temperature: float) -> tuple[Any, Any]:
    """The self-consistent Hamiltonian of a periodic cube, and its overlap."""
    from tblite.interface import Calculator

    cell = {"lattice": np.eye(3) * side / BOHR, "periodic": np.ones(3, bool)}
    calculator = Calculator("GFN2-xTB", numbers, positions / BOHR, **cell)
    calculator.set("save-integrals", 1)
    calculator.set("temperature", temperature)
    result = calculator.singlepoint()
    s = result.get("overlap-matrix")
    duals = s @ result.get("orbital-coefficients")
    h = (duals * result.get("orbital-energies")) @ duals.T
    return (h + h.T) / 2, s


def make_water(folder: Path, xyz: Path, side: float) -> None:
    atoms = np.loadtxt(xyz, str, skiprows=2, encoding="utf-8-sig")
    is_oxygen, positions = np.char.upper(atoms[:, 0]) == "O", atoms[:, 1:4].astype(float)
    molecules = []
    for oxygen in positions[is_oxygen]:
        bonds = positions[~is_oxygen] - oxygen
        bonds -= side * np.round(bonds / side)
        nearest = bonds[np.argsort(np.linalg.norm(bonds, axis=1))[:2]]
        molecules.append(oxygen % side + np.vstack([np.zeros(3), nearest]))
    random = np.random.default_rng(1)
    cube = np.concatenate([np.array(molecules) + side * corner for corner in CORNERS])
    cube = cube[np.sort(random.permutation(256)[:250])] + 0.02 * random.normal(size=(250, 3, 3))
    h, s = converged(np.tile([8, 1, 1], 250), cube.reshape(-1, 3), 2 * side, 1e-3)

    # Nothing reaches half way across this cube, so each element belongs to the nearest image.
    centres = np.repeat(cube.reshape(-1, 3), np.tile([4, 1, 1], 250), axis=0)
    i, j = np.nonzero((abs(h) > 1e-9) | (abs(s) > 1e-9))
    images = np.round((centres[i] - centres[j]) / (2 * side)).astype(np.int8)
    oxygens = np.concatenate([cube[:, 0] + 2 * side * corner for corner in CORNERS])
    np.savez_compressed(
        folder / "water.npz", i=i, j=j, images=images, h=h[i, j], s=s[i, j], oxygens=oxygens
    )


def make_aluminium(folder: Path) -> None:
    basis = np.array([[0, 0, 0], [0.5, 0.5, 0], [0.5, 0, 0.5], [0, 0.5, 0.5]])
    positions = 4.05 * np.concatenate([basis + cell for cell in FCC_CELLS])
    h, s = converged(np.full(500, 13), positions, 5 * 4.05, ALUMINIUM_KT)
    np.savez_compressed(folder / "aluminium.npz", h=h[:36], s=s[:36])


def repeated_water(kept: Any, name: str) -> Any:
    whole = np.zeros((12000, 12000))
    for corner in CORNERS:
        other = (corner + kept["images"]) % 2
        rows, columns = 1500 * (corner @ [4, 2, 1]), 1500 * (other @ [4, 2, 1])
        whole[rows + kept["i"], columns + kept["j"]] = kept[name]
    return whole


def repeated_aluminium(rows: Any) -> Any:
    by_cell = rows.reshape(36, 5, 5, 5, 36)
    whole = np.concatenate([np.roll(by_cell, at, (1, 2, 3)).reshape(36, -1) for at in FCC_CELLS])
    return (whole + whole.T) / 2


def by_bisection(points: Any, chosen: Any) -> Any:
    """Orders the points so that each aligned two, four or eight of them are close together."""
    if len(chosen) <= 2:
        return chosen
    chosen = chosen[np.argsort(points[chosen, np.ptp(points[chosen], axis=0).argmax()])]
    half = len(chosen) // 16 * 8 or len(chosen) // 2
    return np.concatenate([by_bisection(points, part) for part in np.split(chosen, [half])])


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    """The median seconds of three calls after a first one, and the result."""
    import cupy

    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        result = call()
        cupy.cuda.runtime.deviceSynchronize()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:]), result


def by_cusolver(h: Any, s: Any, occupied: int, temperature: float) -> tuple[float, Any]:
    """The seconds of the eigensolver alone, and the density matrix."""
    import cupy

    library = ctypes.CDLL("libcusolver.so.12")
    handle, length = ctypes.c_void_p(), ctypes.c_int()
    vectors, factor, values = h.copy(), s.copy(), cupy.empty(len(h))

    def call(name: str, *arguments: Any) -> None:
        given = [ctypes.c_void_p(a.data.ptr) if hasattr(a, "data") else a for a in arguments]
        if (status := getattr(library, f"cusolverDn{name}")(*given)) != 0:
            raise RuntimeError(f"cusolverDn{name} failed with status {status}")

    call("Create", ctypes.byref(handle))
    problem = handle, 1, 1, 0, len(h), vectors, len(h), factor, len(h), values
    call("Dsygvd_bufferSize", *problem, ctypes.byref(length))
    work, info = cupy.empty(length.value), cupy.zeros(1, "i4")

    def solve() -> None:
        vectors[:], factor[:] = h, s
        call("Dsygvd", *problem, work, length, info)

    seconds, _ = timed(solve)
    energies = values.get()
    low, high = energies[0], energies[-1]
    for _ in range(70):
        level = (low + high) / 2
        occupations = (1 - np.tanh((energies - level) / (2 * max(temperature, 1e-9)))) / 2
        low, high = (level, high) if occupations.sum() < occupied else (low, level)
    return seconds, (vectors.T * cupy.asarray(occupations)) @ vectors


def compare(title: str, pair: list[Any], sizes: list[int], occupied: int, **options: float) -> None:
    import cupy
    import smmforge

    h, s = map(cupy.asarray, pair)
    theirs, exact = by_cusolver(h, s, occupied, options.get("temperature", 0))
    for size in sizes:
        blocks = [smmforge.BlockMatrix.from_dense(m, size, symmetric=True) for m in (h, s)]
        ours, p = timed(functools.partial(smmforge.density_matrix, *blocks, occupied, **options))
        error = float(abs(p.to_dense(out=cupy.empty_like(exact)) - exact).max())
        print(
            f"{title}, blocks of {size}: cuSOLVER {theirs:.3f} s, ours {ours:.3f} s by "
            f"{p.report.method}, {theirs / ours:.2f}x, off by {error:.1e}"
        )


def time_all(folder: Path) -> None:
    metal = np.load(folder / "aluminium.npz")
    pair = [repeated_aluminium(metal[name]) for name in "hs"]
    compare("500 atoms of aluminium", pair, [9], 750, temperature=ALUMINIUM_KT)
    water = dict(np.load(folder / "water.npz"))
    pair = [repeated_water(water, name) for name in "hs"]
    compare("2,000 waters", pair, [6, 24], 8000, filter=1e-7)
    order = (6 * by_bisection(water["oxygens"], np.arange(2000))[:, None] + np.arange(6)).ravel()
    pair = [m[np.ix_(order, order)] for m in pair]
    compare("2,000 waters, sorted in space", pair, [6, 12, 24, 48], 8000, filter=1e-7)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("time").add_argument("folder", type=Path)
    make = commands.add_parser("make")
    for name, kind in ("folder", Path), ("xyz", Path), ("side", float):
        make.add_argument(name, type=kind)
    options = parser.parse_args()
    if options.command == "time":
        os.environ["SMMFORGE_JIT"] = "sync"
        time_all(options.folder)
    else:
        options.folder.mkdir(parents=True, exist_ok=True)
        make_water(options.folder, options.xyz, options.side)
        make_aluminium(options.folder)


if __name__ == "__main__":
    main()
