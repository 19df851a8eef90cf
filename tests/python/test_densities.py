"""Density matrices at a temperature and with weights, against LAPACK's eigenvectors."""

import numpy as np
import pytest
import scipy.linalg
import scipy.optimize
import smmforge
from numpy.testing import assert_allclose
from scipy.special import entr, expit
from smmforge import BlockMatrix, density_matrices, density_matrix

WARM = ["expansion", "diagonalise"]
COLD = ["trs4", "tc2", "sign", "diagonalise"]


def with_spectrum(random, spectrum, complex_=False):
    side = len(spectrum)
    start = random.normal(size=(side, side))
    vectors = np.linalg.qr(start + 1j * random.normal(size=start.shape) if complex_ else start)[0]
    return (vectors * spectrum) @ vectors.conj().T


def pencil(random, energies, complex_=False, condition=30):
    """An H and an S with those energies."""
    root = with_spectrum(random, np.geomspace(1, condition**-0.5, len(energies)), complex_)
    return root @ with_spectrum(random, energies, complex_) @ root, root @ root


def blocks(dense, lib=None):
    side = len(dense)
    sizes = [3] * (side // 3) + [side % 3] * (side % 3 > 0)
    dense = (dense + dense.conj().T) / 2
    return BlockMatrix.from_dense(dense if lib is None else lib.put(dense), sizes, symmetric=True)


def by_lapack(solutions, weights, occupied, kt, level=None):
    """Returns each P, each energy-weighted matrix, the level and the entropy."""

    def count(mu):
        return sum(
            w * expit((mu - e) / kt).sum() for w, (e, _) in zip(weights, solutions, strict=True)
        )

    if level is None:
        level = scipy.optimize.brentq(lambda mu: count(mu) - occupied, -1e3, 1e3, xtol=1e-16)
    ps, ws, entropy = [], [], 0
    for weight, (energies, vectors) in zip(weights, solutions, strict=True):
        f = expit((level - energies) / kt)
        ps.append((vectors * f) @ vectors.conj().T)
        ws.append((vectors * f * energies) @ vectors.conj().T)
        entropy += weight * (entr(f) + entr(expit((energies - level) / kt))).sum()
    return ps, ws, level, entropy


def assert_matrices(found, expected, tolerance=1e-9):
    for matrix, right in zip(found, expected, strict=True):
        assert_allclose(matrix.to_dense(), right, atol=tolerance, rtol=0)


@pytest.mark.parametrize("method", WARM)
@pytest.mark.parametrize("seed", range(12))
def test_random_metals_agree_with_lapack(seed, method):
    random = np.random.default_rng(seed)
    sides = random.integers(1, 20, random.integers(1, 4))
    pencils = [pencil(random, random.uniform(-1, 2, n), random.random() < 0.5) for n in sides]
    weights = random.uniform(0.1, 2, len(sides))
    occupied = random.uniform(0.02, 0.98) * weights @ sides
    kt = 10 ** random.uniform(-3.5, 0.5)
    solutions = [scipy.linalg.eigh(*each) for each in pencils]
    ps, ws, level, entropy = by_lapack(solutions, weights, occupied, kt)
    hs, ss = ([blocks(each[i]) for each in pencils] for i in (0, 1))
    options = {"weights": weights, "temperature": kt, "method": method, "energy_weighted": True}
    for count, mu in (occupied, None), (None, level):
        found = density_matrices(hs, ss, count, chemical_potential=mu, **options)
        assert_matrices(found[0] + found[1], ps + ws)
        report = found[0][0].report
        assert report.method == method and report.error < 1e-9
        assert_allclose(
            [report.chemical_potential, report.entropy, report.occupied],
            [level, entropy, occupied],
            atol=1e-9,
            rtol=0,
        )


@pytest.mark.parametrize("method", WARM)
@pytest.mark.parametrize("occupied", [0, 1e-3, 3.999, 4, 4.1, 5, 6, 8.5, 9])
@pytest.mark.parametrize("kt", [1e-4, 0.02])
def test_a_degenerate_level_between_gaps_takes_any_count(occupied, kt, method):
    h, s = pencil(np.random.default_rng(1), [-20, -1.2, -0.7, -0.6, -0.2, -0.2, 0.3, 0.9, 3])
    p = density_matrix(blocks(h), blocks(s), occupied, method=method, temperature=kt)
    level = {0: -1e3, 9: 1e3}.get(occupied)
    ps, _, _, entropy = by_lapack([scipy.linalg.eigh(h, s)], [1], occupied, kt, level)
    assert_matrices([p], ps)
    assert p.report.entropy == pytest.approx(entropy, abs=1e-9)


@pytest.mark.parametrize("method", COLD)
def test_spins_share_a_level_at_zero_temperature(lib, method):
    random = np.random.default_rng(2)
    up, s = pencil(random, [-2, -1, -0.8, -0.5, 0.4, 1, 2])
    down = up + 1.05 * s
    hs = [blocks(up, lib), blocks(down, lib)]
    ps, ws = density_matrices(
        hs, blocks(s, lib), 4.5, 0, method, weights=[1, 0.5], energy_weighted=True
    )
    solutions = [scipy.linalg.eigh(h, s) for h in (up, down)]
    right = by_lapack(solutions, [1, 0.5], None, 1e-9, level=-0.2)
    assert_matrices(ps + ws, right[0] + right[1])
    assert -0.5 < ps[1].report.chemical_potential < 0.05
    assert (ps[0].report.occupied, ps[0].report.entropy) == (4.5, 0)
    with pytest.raises(ValueError, match=r"no gap.*temperature"):
        density_matrices(hs, blocks(s, lib), 4.25, 0, method, weights=[1, 0.5])


@pytest.mark.parametrize("method", ["sign", "diagonalise"])
def test_a_chemical_potential_fills_the_states_under_it(method):
    h, s = pencil(np.random.default_rng(3), [-2, -1, 0.5, 1, 2])
    for level, count in (-50, 0), (0.4, 2), (1.5, 4), (1e300, 5):
        p = density_matrix(blocks(h), blocks(s), None, method=method, chemical_potential=level)
        vectors = scipy.linalg.eigh(h, s)[1][:, :count]
        assert_matrices([p], [vectors @ vectors.T])
        assert (p.report.occupied, p.report.chemical_potential) == (count, level)
    with pytest.raises(ValueError, match="no gap"):
        density_matrix(blocks(h), blocks(s), None, method=method, chemical_potential=0.5)


@pytest.mark.parametrize("method", ["trs4", *WARM])
def test_a_kept_root_serves_in_place_of_s_and_saves_its_flops(method):
    random = np.random.default_rng(4)
    h, s = pencil(random, np.r_[-1:-0.5:5j, 0:2:9j], True, condition=1e4)
    kt = 0.05 if method != "trs4" else 0
    ps = by_lapack([scipy.linalg.eigh(h, s)], [1], 5, kt or 1e-9, None if kt else -0.2)[0]
    options = {"method": method, "temperature": kt}
    z = smmforge.inverse_sqrt(blocks(s))
    kept = density_matrix(blocks(h), None, 5, inverse_sqrt=z, **options)
    assert_matrices([kept], ps, 1e-8)
    if method != "diagonalise":
        assert kept.report.flops < density_matrix(blocks(h), blocks(s), 5, **options).report.flops
    # With S too, the root of a similar S is refined, and that of another is refused.
    near = smmforge.inverse_sqrt(blocks(s + 1e-6 * np.eye(14)))
    assert_matrices(
        [density_matrix(blocks(h), blocks(s), 5, inverse_sqrt=near, **options)], ps, 1e-8
    )
    with pytest.raises(ValueError, match="inverse_sqrt is too far"):
        density_matrix(blocks(h), blocks(s), 5, inverse_sqrt=3 * z, **options)


@pytest.mark.parametrize(("method", "kt"), [("trs4", 0), ("expansion", 2), ("diagonalise", 0.1)])
def test_a_threshold_drops_near_dependent_functions(method, kt):
    random = np.random.default_rng(5)
    functions = random.normal(size=(30, 8))
    functions = np.c_[functions, functions[:, 0], functions[:, 3] + 1e-5 * random.normal(size=30)]
    s = functions.T @ functions / 30
    h = functions.T @ with_spectrum(random, np.linspace(-3, 5, 30)) @ functions / 30
    values, vectors = np.linalg.eigh(s)
    x = vectors[:, 2:] / np.sqrt(values[2:])
    energies, inner = np.linalg.eigh(x.T @ h @ x)
    level = None if kt else energies[4:6].mean()
    ps, _, _, entropy = by_lapack([(energies, x @ inner)], [1], 5, kt or 1e-9, level)

    z = smmforge.inverse_sqrt(blocks(s), threshold=1e-7)
    assert_matrices(
        [z, smmforge.inverse(blocks(s), threshold=1e-7)], [x @ vectors[:, 2:].T, x @ x.T]
    )
    assert z.report.dropped == 2
    for overlap, more in (
        (s, {"threshold": 1e-7}),
        (None, {"inverse_sqrt": z}),
        (s, {"inverse_sqrt": z}),
    ):
        given = blocks(h), None if overlap is None else blocks(overlap)
        p = density_matrix(*given, 5, method=method, temperature=kt, **more)
        assert_matrices([p], ps)
        assert p.report.dropped == 2
        assert p.report.entropy == pytest.approx(entropy, abs=1e-9)
        with pytest.raises(ValueError, match="occupied is 9, but must be from 0 to 8"):
            density_matrix(*given, 9, method=method, temperature=kt, **more)
    with pytest.raises(ValueError, match="positive definite"):
        density_matrix(blocks(h), blocks(s), 5, method=method, temperature=kt)


def test_the_expansion_keeps_a_chain_sparse_and_within_its_filter():
    side, kt = 900, 0.1
    h = (
        -np.eye(side, k=1)
        - np.eye(side, k=-1)
        + np.diag(np.random.default_rng(6).normal(size=side))
    )
    p = density_matrix(blocks(h), None, 400.5, 1e-6, temperature=kt)
    assert p.report.method == "expansion"
    assert p.blocks < 0.2 * (side // 3) ** 2 / 2
    ps, _, level, _ = by_lapack([np.linalg.eigh(h)], [1], 400.5, kt)
    assert_matrices([p], ps, 1e-5)
    assert p.report.chemical_potential == pytest.approx(level, abs=1e-5)


def test_a_small_matrix_is_diagonalised_and_a_real_s_meets_a_complex_h(whole_numbers):
    dtype = whole_numbers(1).dtype
    random = np.random.default_rng(7)
    h = with_spectrum(random, np.linspace(-1, 1, 8), dtype.kind == "c").astype(dtype)
    s = with_spectrum(random, np.linspace(0.5, 1.5, 8)).astype(np.finfo(dtype).dtype)
    ps = by_lapack([scipy.linalg.eigh(h, s)], [1], 3.5, 0.05)[0]
    for method in "best", "expansion":
        p = density_matrix(blocks(h), blocks(s), 3.5, method=method, temperature=0.05)
        assert (p.dtype, p.report.method) == (dtype, method.replace("best", "diagonalise"))
        assert_matrices([p], ps, 2e3 * np.finfo(dtype).eps)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"temperature": -1}, "temperature is -1"),
        ({"temperature": np.nan}, "temperature is nan"),
        ({"temperature": np.inf}, "temperature is inf"),
        ({"temperature": 1e-30, "occupied": 2.5}, "temperature is too low"),
        ({"temperature": 1e-30, "occupied": 2.5, "method": "expansion"}, "temperature is too low"),
        ({"temperature": 0, "occupied": 2.5}, "occupied is 2.5.*whole number"),
        ({"occupied": -0.5}, "occupied is -0.5"),
        ({"occupied": 8.5}, "occupied is 8.5, but must be from 0 to 8"),
        ({"occupied": np.nan}, "occupied is nan"),
        ({"occupied": None}, "either occupied or chemical_potential"),
        ({"chemical_potential": 0}, "either occupied or chemical_potential"),
        ({"occupied": None, "chemical_potential": np.nan}, "chemical_potential is nan"),
        ({"weights": [1, 0]}, "weight 1 is 0"),
        ({"weights": [-1, 1]}, "weight 0 is -1"),
        ({"weights": [1, np.nan]}, "weight 1 is nan"),
        ({"weights": [1]}, "weights has the shape"),
        ({"threshold": -1}, "threshold is -1"),
        ({"method": "trs4"}, "trs4 needs a temperature of 0"),
        ({"method": "expansion", "temperature": 0}, "expansion needs a temperature above 0"),
        ({"ss": [None]}, "ss has 1 matrices"),
    ],
)
def test_a_bad_argument_is_refused_by_name(changes, cause):
    h = blocks(np.diag([-1.0, 0, 1, 2]))
    with pytest.raises(ValueError, match=cause):
        density_matrices([h, h], **({"ss": None, "occupied": 3, "temperature": 0.1} | changes))


def test_the_solvers_take_an_order_and_a_loose_filter():
    s = blocks(with_spectrum(np.random.default_rng(8), np.geomspace(1e-3, 1, 9)))
    for solver in smmforge.sign, smmforge.sqrt, smmforge.inverse_sqrt:
        second, third = solver(s, order=2), solver(s, order=3)
        assert third.report.iterations < second.report.iterations
        loose = solver(s, 1e-12, loose=True)
        assert_matrices([third, loose], [second.to_dense()] * 2, 1e-8)
        with pytest.raises(ValueError, match="order is 4"):
            solver(s, order=4)
    root, inverse_root = smmforge.square_roots(s)
    assert_matrices([root @ root, root @ inverse_root], [s.to_dense(), np.eye(9)])
