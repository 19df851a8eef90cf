"""What test_ranks.py runs under mpiexec. Every rank also computes each result alone."""

import resource
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import smmforge
from mpi4py import MPI
from numpy.testing import assert_allclose
from smmforge import BlockMatrix

WORLD = MPI.COMM_WORLD
SIZES = [3, 1, 4, 2, 2, 1, 3]
ROW_OF = np.repeat(np.arange(len(SIZES)), SIZES)


def operands(dtype):
    """A general matrix, an H and an S."""
    random = np.random.default_rng(1)
    a, b = random.normal(size=(2, 16, 16)) + 1j * random.normal(size=(2, 16, 16))
    a, b = (
        each.astype(dtype) if "complex" in dtype else each.real.astype(dtype) for each in (a, b)
    )
    a[:3, 4:8] = 0
    s = b @ b.conj().T / 32 + np.eye(16, dtype=dtype)
    made = (a, False), ((a + a.conj().T) / 8, True), (s, True)
    return [BlockMatrix.from_dense(x, SIZES, symmetric=symmetric) for x, symmetric in made]


def results(a, h, s):
    x = np.arange(32).reshape(16, 2).astype(a.dtype) / 32
    yield from (a @ h, a.H @ a.conj(), a.T + 2j * h - s, h.shifted(1), a.filtered(3), a.imag)
    yield smmforge.multiply(h, h, 2, -1, s, 1e-2, symmetric=True)
    yield from (a.multiply(h), h.multiply(s), h.scaled(x[:, 0]), s.astype(complex))
    yield from (a.trace(), a.dot(h), s.norm(), h.norm("row-sum"), a.bounds(), h.bounds(40, 0))
    yield from (a.diagonal(), h.block(3, 0), a.T.block(2, 0), a @ x, h @ x[:, 1], x.T @ a)
    yield from (smmforge.inverse(s, 1e-9), smmforge.sign(h), z := smmforge.inverse_sqrt(s))
    yield from smmforge.density_matrix(h, s, 7, energy_weighted=True)
    ps = smmforge.density_matrices(
        [h, 0.5 * h], None, 9.3, weights=[1, 0.5], temperature=0.02, inverse_sqrt=z
    )
    yield from (*ps, ps[0].report.entropy, ps[0].report.chemical_potential)
    yield smmforge.density_matrix(h, s, 5.5, temperature=0.2, threshold=1.1)


def agree(folder):
    # Ranks that share cores are slow, so the larger jobs take fewer types.
    for dtype in {4: ["complex128"], 6: ["float64"]}.get(WORLD.size, ["complex128", "float32"]):
        alone = operands(dtype)
        spread = [each.distribute(WORLD, whole=True) for each in alone]
        for right, found in zip(results(*alone), results(*spread), strict=True):
            if isinstance(right, BlockMatrix):
                assert (found.symmetry, found.ranks) == (right.symmetry, WORLD.size)
                right, found = right.to_dense(), found.to_dense()
            assert_allclose(found, right, atol=2e-4 if dtype == "float32" else 1e-10, rtol=0)

    dense = alone[0].to_dense()
    owners = np.arange(len(SIZES)) % WORLD.size
    own_rows = dense * (owners[ROW_OF] == WORLD.rank)[:, None]
    a = BlockMatrix.from_dense(own_rows, SIZES).distribute(WORLD)
    assert WORLD.allreduce(a.blocks) == alone[0].blocks
    assert (a.collect(owners).to_dense() == own_rows).all()
    assert (a.to_scipy().toarray() == dense).all()
    a.to_matrix_market(Path(folder, "a.mtx"))
    assert (BlockMatrix.from_matrix_market(Path(folder, "a.mtx")).to_dense() == dense).all()

    # A matrix outlives the communicator that it was made with.
    half = WORLD.Split(WORLD.rank % 2)
    a = alone[0].distribute(half, whole=True)
    half.Free()
    assert_allclose((a @ a).to_dense(), dense @ dense, atol=1e-4)
    if WORLD.size > 1:
        fail_together(folder)


def fail_together(folder):
    whole = operands("float64")[1]
    h = whole.distribute(WORLD, whole=True)
    is_last = WORLD.rank == WORLD.size - 1

    def stop(report):
        if is_last and report.iterations == 3:
            raise RuntimeError("stopped")

    poisoned = whole.to_dense()
    poisoned[15, 15] = np.nan
    poisoned = BlockMatrix.from_dense(poisoned, SIZES).distribute(WORLD, whole=True)
    for call, cause in [
        (lambda: smmforge.sign(h, callback=stop), "stopped"),
        (lambda: smmforge.sign(poisoned), "NaN"),
        (lambda: smmforge.sign(h, 1e-5 if is_last else 1e-6), "differ in the arguments"),
        (lambda: smmforge.density_matrix(h, None, 5, temperature=-is_last), "arguments"),
        (lambda: smmforge.density_matrix(h, None, "5" if is_last else 5), "real number"),
        (lambda: smmforge.density_matrix(h, None, 5, method="diagonalise"), "several ranks"),
        (lambda: h.trace() if is_last else h.norm(), "the function that they call"),
        (lambda: h @ np.ones(3 if is_last else 16), "does not suit"),
        (lambda: h.block(9 if is_last else 0, 0), "block row is 9"),
        (lambda: h + (whole if is_last else h), "all be whole"),
        (lambda: whole.distribute(WORLD), "two ranks gave the block"),
        (lambda: (whole.astype("f4") if is_last else whole).distribute(WORLD), "type"),
        (lambda: whole.distribute(MPI.COMM_NULL), "no communicator"),
        (lambda: h.to_matrix_market(Path(folder, "nowhere", "h.mtx")), "nowhere"),
    ]:
        with pytest.raises(Exception, match=cause):
            call()
        assert h.trace() == pytest.approx(whole.trace())


def memory(block_rows):
    """Prints the greatest peak of any rank's resident memory, beyond Python's own, in KiB."""
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    rows, side = int(block_rows), 16
    random = np.random.default_rng(2)
    inner, outer = random.normal(size=(2, side, side)) / 20
    inner = inner + inner.T + np.diag(np.repeat([-1, 1], side // 2))
    own = scipy.sparse.diags((np.arange(rows) % WORLD.size == WORLD.rank) * 1.0).tocsr()
    own.eliminate_zeros()
    parts = (0, inner), (1, outer), (-1, outer.T)
    h = sum(scipy.sparse.kron(own @ scipy.sparse.eye(rows, k=k), x, "bsr") for k, x in parts)
    h = BlockMatrix.from_scipy(h).distribute(WORLD)
    p = smmforge.density_matrix(h, None, rows * side // 2, 1e-5, "trs4")
    assert p.trace() == pytest.approx(rows * side // 2, abs=0.1)
    peak = WORLD.allreduce(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before, MPI.MAX)
    if WORLD.rank == 0:
        print(peak)


if __name__ == "__main__":
    {"agree": agree, "memory": memory}[sys.argv[1]](*sys.argv[2:])
