"""The example's SCF runs, against LAPACK in every step and against PySCF's own SCF at the end."""

import runpy
from pathlib import Path

import pytest
import scipy.linalg
from numpy.testing import assert_allclose
from test_densities import by_lapack

pytest.importorskip("pyscf")
example = runpy.run_path(str(Path(__file__).parents[2] / "examples/scf.py"))


@pytest.mark.parametrize("name", ["OH", "NO", "Al"])
def test_a_radical_and_a_metal_go_through_a_whole_scf(name):
    system, kt = example["system_named"](name), example["TEMPERATURE"]

    def compare(focks, densities):
        solutions = [scipy.linalg.eigh(*each) for each in zip(focks, system.overlaps, strict=True)]
        right = by_lapack(solutions, system.weights, system.electrons, kt)[0]
        assert_allclose(densities, right, atol=1e-9, rtol=0)

    results = [example["run_scf"](system, "cpu", way, compare) for way in ("expansion", "best")]
    stock = system.model.smearing(sigma=kt, method="fermi").run(conv_tol=1e-11)
    for free_energy, report in results:
        assert report.entropy > 0.01
        assert free_energy == pytest.approx(stock.e_free, abs=1e-7)  # Its Fermi level is coarser.
    assert results[0][0] == pytest.approx(results[1][0], abs=1e-9)
