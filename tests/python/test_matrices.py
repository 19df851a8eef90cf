import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg as solvers
import smmforge


def test_hll_matches_scipy(lib, whole_numbers):
    random = np.random.default_rng(2)
    places = random.integers(0, 70, 300), random.integers(0, 9, 300)  # with duplicates
    coo = scipy.sparse.coo_array((whole_numbers(300), places), shape=(75, 9))
    x, y = whole_numbers(9), whole_numbers(75)
    matrix = smmforge.Hll.from_coo(coo)
    np.testing.assert_array_equal(lib.get(matrix @ lib.put(x)), coo @ x)
    other = smmforge.Hll(*map(lib.put, places), lib.put(coo.data), coo.shape, hack_size=4)
    out = other.multiply(lib.put(x), alpha=2, beta=-1, out=lib.put(y))
    np.testing.assert_array_equal(lib.get(out), 2 * (coo @ x) - y)
    np.testing.assert_array_equal(other.arrays()["idisp"], coo.tocsr().indptr)


def test_hll_takes_whole_numbers_and_refuses_what_does_not_fit():
    matrix = smmforge.Hll.from_coo(scipy.sparse.csr_matrix([[1, 2], [0, 3]]))
    np.testing.assert_array_equal(matrix @ np.ones(2), [3, 3])
    for call, kind, cause in [
        (lambda: matrix @ np.ones(3), ValueError, "x has 3 elements"),
        (lambda: matrix @ np.ones(2, np.float32), TypeError, "x is float32"),
        (lambda: matrix.multiply(np.ones(2), beta=1), ValueError, "needs out"),
        (lambda: smmforge.Hll([2], [0], [1.0], (2, 2)), ValueError, "out of range"),
        (lambda: smmforge.Hll([0], [0, 1], [1.0], (2, 2)), ValueError, "differ in length"),
        (
            lambda: smmforge.Hll([0, 0], [0, 0], [1, 1], (1, 1), duplicates="error"),
            ValueError,
            "dup",
        ),
        (lambda: smmforge.Hll.from_coo(np.eye(2)), TypeError, "no sparse matrix"),
    ]:
        with pytest.raises(kind, match=cause):
            call()


def test_hll_multiplies_columns_with_any_strides(lib, whole_numbers):
    dense = whole_numbers(70, 9) * (np.random.default_rng(4).random((70, 9)) < 0.4)
    matrix, x = smmforge.Hll.from_coo(scipy.sparse.coo_array(dense)), whole_numbers(9, 14)
    for pick in np.s_[:, :], np.s_[:, ::2], np.s_[:, 3], np.s_[:, :1], np.s_[:, :0]:
        for given in lib.put(x), lib.put(x.T.copy()).T:
            np.testing.assert_array_equal(
                lib.get(matrix @ given[pick]), dense @ x[pick], strict=True
            )
    y = whole_numbers(14, 70)
    out = matrix.multiply(lib.put(x), alpha=2, beta=3, out=lib.put(y).T)
    np.testing.assert_array_equal(lib.get(out), 2 * dense @ x + 3 * y.T)
    np.testing.assert_array_equal(lib.get(matrix.H @ lib.put(y[0])), dense.conj().T @ y[0])
    np.testing.assert_array_equal(y @ matrix, y @ dense)
    with pytest.raises(ValueError, match="x has 14 columns, but out has 1"):
        matrix.multiply(lib.put(x), out=lib.put(y[0]))


def test_scipy_s_solvers_take_an_hll():
    m = scipy.sparse.diags([-1.0, 2.5, -1.0], [-1, 0, 1], shape=(70, 70))
    hll, b = smmforge.Hll.from_coo(m), np.arange(70)
    for solve in solvers.cg, solvers.gmres, solvers.bicg, solvers.lsqr:
        np.testing.assert_allclose(m @ solve(hll, b)[0], b, atol=0.1)
    np.testing.assert_allclose(m @ solvers.gmres(hll, 1j * b)[0], 1j * b, atol=0.1)
    single = smmforge.Hll.from_coo(m.astype("f4"))
    np.testing.assert_allclose(m @ solvers.cg(single, 1.0 * b)[0], b, atol=0.1)
    largest = np.linalg.eigvalsh(m.toarray())[-3:]
    np.testing.assert_allclose(solvers.eigsh(hll, 3)[0], largest)
    np.testing.assert_allclose(np.sort(solvers.svds(hll, 3)[1]), largest)
    np.testing.assert_array_equal(solvers.aslinearoperator(hll) @ np.eye(70), m.toarray())


def as_bsr(pattern, values):
    rows, cols = pattern.row_sizes[0], pattern.col_sizes[0]
    blocks = values.reshape(-1, cols, rows).transpose(0, 2, 1)
    shape = pattern.row_sizes.sum(), pattern.col_sizes.sum()
    return scipy.sparse.bsr_array((blocks, pattern.columns, pattern.row_starts), shape=shape)


def random_pattern(row_sizes, col_sizes):
    present = np.random.default_rng(3).random((len(row_sizes), len(col_sizes))) < 0.3
    csr = scipy.sparse.csr_array(present)
    return smmforge.BlockPattern(row_sizes, col_sizes, csr.indptr, csr.indices)


@pytest.mark.parametrize("route", ["patches", "stacks"])
def test_plan_matches_scipy(lib, whole_numbers, route):
    a, b = random_pattern([5] * 9, [13] * 7), random_pattern([13] * 7, [4] * 11)
    plan = smmforge.Plan(a, b, dtype=whole_numbers(0).dtype, device=lib.device, route=route)
    left, right = whole_numbers(plan.a_length), whole_numbers(plan.b_length)
    c = plan.run(lib.put(left), lib.put(right))
    assert plan.run(lib.put(left), lib.put(right), c, alpha=3, beta=-1) is c
    expected = 2 * as_bsr(a, left).toarray() @ as_bsr(b, right).toarray()
    np.testing.assert_array_equal(as_bsr(plan.result, lib.get(c)).toarray(), expected)
    assert plan.flops == plan.products * 5 * 13 * 4 * (8 if left.dtype.kind == "c" else 2)


def test_plan_keeps_a_pattern_filters_and_refuses_what_does_not_fit():
    full = smmforge.BlockPattern([1, 1], [1, 1], [0, 2, 4], [0, 1, 0, 1])
    corner = smmforge.BlockPattern([1, 1], [1, 1], [0, 1, 1], [0])
    values = np.array([1.0, 2, 3, 4])
    np.testing.assert_array_equal(
        smmforge.Plan(full, full, corner, filter=4).run(values, values), [6]
    )
    for call, kind, cause in [
        (lambda: smmforge.Plan(full, full).run(values[1:], values), ValueError, "needs 4"),
        (lambda: smmforge.Plan(full, full).run(values, values, values), ValueError, "overlap"),
        (lambda: smmforge.Plan(full, full, dtype="f4").run(values, values), TypeError, "float32"),
        (lambda: smmforge.Plan(full, random_pattern([1], [1])), ValueError, "block rows of b"),
        (lambda: smmforge.Plan(full, values), TypeError, "BlockPattern"),
        (lambda: smmforge.Plan(full, full, device="tpu"), ValueError, "device is 'tpu'"),
        (lambda: smmforge.BlockPattern([1], [1], [0, 9], [0]), ValueError, "9 blocks, but 1"),
    ]:
        with pytest.raises(kind, match=cause):
            call()
