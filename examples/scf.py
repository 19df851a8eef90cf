#!/usr/bin/env python3
"""A whole SCF whose Fock matrices come from PySCF and whose density matrices come from smmforge.

python scf.py OH       # a radical: two spins share a Fermi level
python scf.py Al cuda  # a metal: the k-points share it
"""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import smmforge
from pyscf import gto, lib
from pyscf.pbc import gto as crystals

TEMPERATURE = 0.01  # kT, in Hartree


class System(NamedTuple):
    """It has a channel for each spin or for each k-point."""

    model: Any  # PySCF's
    overlaps: Any
    weights: list[float]
    electrons: int
    spins: int  # that PySCF counts in the density matrix of one channel
    block_sizes: Any  # a block for each atom


def system_named(name: str) -> System:
    if name == "Al":
        cell = crystals.M(
            atom="Al 0 0 0",
            a=2.025 * (1 - np.eye(3)),
            basis="gth-szv",
            pseudo="gth-pade",
            mesh=[11] * 3,
            spin=1,
            verbose=0,
        )
        cell.spin = 0  # PySCF warns of an odd count otherwise, though the crystal has no spin.
        model = cell.KRKS(kpts=cell.make_kpts([3, 2, 1]))
        count = len(model.kpts)
        return System(model, model.get_ovlp(), [2 / count] * count, 3, 2, [cell.nao])
    atoms = {"OH": "O 0 0 0; H 0 0 0.97", "NO": "N 0 0 0; O 0 0 1.15"}[name]
    molecule = gto.M(atom=atoms, basis="6-31g", spin=1, verbose=0)
    model = molecule.UKS()
    model.grids.level = 1
    sizes = np.diff(molecule.aoslice_by_atom()[:, 2:]).ravel()
    return System(model, [model.get_ovlp()] * 2, [1, 1], molecule.nelectron, 1, sizes)


def run_scf(
    system: System,
    device: str = "cpu",
    method: Any = "best",
    on_step: Callable[[Any, Any], object] = lambda focks, densities: None,
) -> tuple[float, Any]:
    """Returns the free energy, and the report of the last step."""
    model, overlaps, weights, electrons, spins, sizes = system

    def block_matrices(arrays: Any) -> list[smmforge.BlockMatrix]:
        return [
            smmforge.BlockMatrix.from_dense(a, sizes, symmetric=True).to(device) for a in arrays
        ]

    # The overlap is the same in every step, so its inverse root is kept.
    roots = [smmforge.inverse_sqrt(s, threshold=1e-8) for s in block_matrices(overlaps)]
    core, densities, mixer = model.get_hcore(), model.get_init_guess(), lib.diis.DIIS()
    for _ in range(50):
        potential = model.get_veff(dm=densities)
        focks = np.asarray(core + potential)
        ps = smmforge.density_matrices(
            block_matrices(focks),
            None,
            electrons,
            method=method,
            weights=weights,
            temperature=TEMPERATURE,
            inverse_sqrt=roots,
        )
        found = np.array([p.to_dense() for p in ps])
        on_step(focks, found)
        change = spins * found - densities
        if abs(change).max() < 1e-8:
            energy = model.energy_tot(densities, core, potential)
            return energy - TEMPERATURE * ps[0].report.entropy, ps[0].report
        # PySCF's mixer ignores tiny residuals, so they are scaled up.
        densities = mixer.update(densities + change / 2, xerr=change * 1e4).reshape(found.shape)
    raise RuntimeError("the SCF did not converge")


if __name__ == "__main__":
    free_energy, report = run_scf(system_named(sys.argv[1]), *sys.argv[2:])
    print(f"free energy {free_energy:.8f} Ha, Fermi level {report.chemical_potential:.6f} Ha")
