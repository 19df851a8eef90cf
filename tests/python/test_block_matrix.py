import numpy as np
import pytest
import scipy.sparse
import smmforge
from numpy.testing import assert_allclose, assert_array_equal
from smmforge import BlockMatrix, BlockPattern

ROWS, COLS = [3, 1, 5, 0, 2], [2, 4, 3]


def blocky(make, rows, cols, seed=1):
    """A dense matrix, and which of its blocks are not zeros."""
    present = np.random.default_rng(seed).random((len(rows), len(cols))) < 0.6
    present &= np.outer(rows, cols) > 0
    values = make(sum(rows), sum(cols))
    values[values == 0] = 1
    return values * present.repeat(rows, 0).repeat(cols, 1), present


def test_dense_arrays_of_any_strides_go_in_and_come_back(lib, whole_numbers):
    dense, present = blocky(whole_numbers, ROWS, COLS)
    for given in lib.put(dense), lib.put(dense.T.copy()).T, lib.put(dense.repeat(2, 1))[:, ::2]:
        a = BlockMatrix.from_dense(given, ROWS, COLS)
        assert (a.shape, a.blocks, a.dtype) == ((11, 9), present.sum(), dense.dtype)
        assert a.device.startswith(lib.device)
        assert_array_equal(a.to_dense(), dense, strict=True)
    assert_array_equal(a.H.to("cpu").to(lib.device).to_dense(), dense.conj().T)
    wide = lib.put(np.ones((11, 18), dense.dtype))
    a.to_dense(out=wide[:, 1::2])
    assert_array_equal(lib.get(wide), np.insert(dense, range(9), 1, axis=1))


def test_lists_and_odd_strides_are_dense_matrices_too():
    for given in [[1, 2], [3, 4]], np.eye(2)[::-1], np.broadcast_to(2.0, (2, 2)):
        a = BlockMatrix.from_dense(given, 1)
        assert_array_equal(a.to_dense(), np.array(given, float), strict=True)
        assert_array_equal(a @ np.broadcast_to(1.0, 2), np.sum(given, axis=1))
    assert BlockMatrix.from_dense(np.zeros((4, 4)), 2).to_scipy().nnz == 0


@pytest.mark.parametrize("form", ["coo", "csr", "csc", "bsr", "lil", "dok", "dia"])
def test_scipy_matrices_go_in_and_come_back(whole_numbers, form):
    dense, present = blocky(whole_numbers, ROWS, COLS)
    a = BlockMatrix.from_scipy(scipy.sparse.coo_array(dense).asformat(form), ROWS, COLS)
    assert a.blocks == present.sum()
    assert_array_equal(a.to_dense(), dense, strict=True)
    assert_array_equal(a.T.to_scipy().toarray(), dense.T, strict=True)


def test_bsr_keeps_its_sizes_and_duplicates_are_added():
    blocks = np.arange(18).reshape(3, 2, 3)
    bsr = scipy.sparse.bsr_array((blocks, [1, 0, 1], [0, 3, 3]), shape=(4, 6))
    a = BlockMatrix.from_scipy(bsr)
    assert (a.blocks, a.to_scipy().blocksize, list(bsr.indices)) == (2, (2, 3), [1, 0, 1])
    assert_array_equal(a.to_scipy().toarray(), bsr.toarray())
    assert_array_equal(a.to_dense(), bsr.toarray())
    twice = scipy.sparse.coo_array(([1, 2], ([1, 1], [0, 0])), shape=(2, 2))
    assert_array_equal(BlockMatrix.from_scipy(twice, [2]).to_dense(), [[0, 0], [3, 0]])


@pytest.mark.parametrize("row_major", [False, True])
def test_blocks_at_any_offsets_go_in_and_come_back(lib, whole_numbers, row_major):
    values, order = whole_numbers(20), "C" if row_major else "F"
    arrays = [2, 1], [3, 2], [0, 2, 2], [1, 0], [13, 2]
    pattern = BlockPattern(*map(lib.put, arrays))
    a = BlockMatrix.from_blocks(pattern, lib.put(values), row_major=row_major)
    top = [values[2:8].reshape(2, 3, order=order), values[13:17].reshape(2, 2, order=order)]
    assert_array_equal(a.to_dense(), np.vstack([np.hstack(top), np.zeros(5)]))
    pattern, packed = a.to_blocks(out=lib.put(values[:10]), row_major=row_major)
    assert (list(pattern.row_starts), list(pattern.columns)) == ([0, 2, 2], [0, 1])
    assert_array_equal(lib.get(packed), np.r_[values[2:8], values[13:17]])


@pytest.mark.parametrize("kind", ["symmetric", "antisymmetric", "hermitian"])
def test_a_symmetric_matrix_stores_one_triangle(lib, whole_numbers, kind):
    x = whole_numbers(9, 9)
    dense = x + {"symmetric": x.T, "antisymmetric": -x.T, "hermitian": x.conj().T}[kind]
    for symmetric in (kind, True) if np.array_equal(dense, dense.conj().T) else (kind,):
        a = BlockMatrix.from_dense(lib.put(dense), COLS, symmetric=symmetric)
        assert a.blocks == 6
        assert_array_equal(a.to_dense(), dense)
        assert_array_equal(a.to_scipy().toarray(), dense)
        assert_array_equal((a.T @ a).to_dense(), dense.T @ dense)
        with pytest.raises(ValueError, match="the matrix is not"):
            BlockMatrix.from_scipy(scipy.sparse.coo_array(x), COLS, symmetric=symmetric)


def test_true_says_in_every_call_that_a_matrix_equals_its_adjoint():
    dense = np.array([[1, 1j], [-1j, 2]])
    h = BlockMatrix.from_dense(dense, 1, symmetric=True)
    assert_array_equal(smmforge.multiply(h, h, symmetric=True).to_dense(), [[2, 3j], [-3j, 5]])
    assert_array_equal(BlockMatrix.from_blocks(*h.to_blocks(), symmetric=True).to_dense(), dense)
    other = BlockMatrix.from_dense([[1, 1j], [1j, 2]], 2, symmetric="symmetric")
    with pytest.raises(ValueError, match="not Hermitian"):
        BlockMatrix.from_dense(other.to_dense(), 1, symmetric=True)
    with pytest.raises(ValueError, match="not Hermitian"):
        BlockMatrix.from_blocks(*other.to_blocks(), symmetric=True)


def test_a_product_is_symmetric_only_if_the_call_says_so():
    a, s = (
        BlockMatrix.from_dense(x, 1, symmetric=True) for x in ([[1, 2], [2, 3]], [[1, 0], [0, 10]])
    )
    assert_array_equal(smmforge.multiply(a, s, beta=1, c=a).to_dense(), [[2, 22], [4, 33]])
    assert smmforge.multiply(a, a, beta=1, c=a, symmetric=True).symmetry == "symmetric"


def test_nothing_hides_a_lack_of_symmetry():
    among_many = scipy.sparse.eye(100_000, dtype="f4", format="lil")
    among_many[7, 5] = 0.01
    for call in (
        lambda: BlockMatrix.from_dense([[2, 1, 0], [50, 2, 0], [np.nan, 0, 2]], 1, symmetric=True),
        lambda: BlockMatrix.from_dense([[2, 1], [0, 2]], 1, symmetric=True),
        lambda: BlockMatrix.from_scipy(among_many, 4, symmetric=True),
        lambda: BlockMatrix.from_dense([[1e-30, 1e-30], [0, 1e-30]], 1).bounds(30),
    ):
        with pytest.raises(ValueError, match="not symmetric"):
            call()


@pytest.mark.parametrize("scale", [1e-23, 1, 1e19])
def test_lanczos_finds_the_same_ends_at_any_scale(scale):
    a = BlockMatrix.from_dense(np.diag(np.linspace(1, 4, 40) * scale).astype("f4"), 4)
    assert_allclose(a.bounds(100), [scale, 4 * scale], 1e-5)


def test_arithmetic_matches_numpy(lib, whole_numbers):
    (x, _), (y, _), (z, _) = (blocky(whole_numbers, ROWS, COLS, seed) for seed in (1, 2, 3))
    a, b = (BlockMatrix.from_dense(lib.put(each), ROWS, COLS) for each in (x, y))
    factor = x.dtype.type(2 + 1j if x.dtype.kind == "c" else 2)
    for formula in (
        lambda a, b: a.T @ b,
        lambda a, b: a @ b.conj().T,
        lambda a, b: a + b,
        lambda a, b: a.T - b.T.conj(),
        lambda a, b: -(factor * a) + b * 3 + a / 2,
    ):
        assert_array_equal(formula(a, b).to_dense(), formula(x, y), strict=True)
    square, dense = (a.T @ b).H, (x.T @ y).conj().T
    assert_array_equal(square.shifted(factor).to_dense(), dense + factor * np.eye(9))
    assert (square.trace(), a.dot(b), a.H.dot(b.T)) == (dense.trace(), np.vdot(x, y), (x * y).sum())
    assert isinstance(square.trace(), complex if x.dtype.kind == "c" else float)
    norms = a.norm(), a.norm("largest"), a.T.norm("row-sum")
    assert_allclose(norms, [np.linalg.norm(x), abs(x).max(), abs(x).sum(0).max()], 1e-6)
    for columns in z, z[:, 2], z[:, :1]:
        for put, get in (lib.put, lib.get), (np.array, np.array):
            assert_array_equal(get(a.H @ put(columns)), x.conj().T @ columns, strict=True)
    assert_array_equal(z.T @ a, z.T @ x)
    assert_array_equal(a.to_dense(), x)


def test_multiply_filters_and_keeps_a_pattern(lib):
    x = np.array([[1, 1e-4, 0], [0, 2, 0], [0, 1, 3]])
    a, c = (BlockMatrix.from_dense(lib.put(each), 1) for each in (x, np.eye(3)[::-1].copy()))
    assert_allclose(smmforge.multiply(a, a, 2, 3, a).to_dense(), 2 * x @ x + 3 * x)
    kept = smmforge.multiply(a, a.T, beta=1, c=c, keep_pattern=True)
    assert kept.blocks == 3
    assert_allclose(kept.to_dense(), (x @ x.T + 1) * c.to_dense())
    filtered = smmforge.multiply(a, a, filter=1e-2)
    assert (filtered.blocks, filtered.report.flops, a.filtered(1e-2).blocks) == (4, 10, 4)
    assert_array_equal(filtered.to_dense(), [[1, 0, 0], [0, 4, 0], [0, 5, 9]])
    gram = smmforge.multiply(a.T, a, symmetric=True)
    assert gram.symmetry == "symmetric"
    assert_allclose(gram.to_dense(), x.T @ x)
    assert_allclose(gram.bounds(20), np.linalg.eigvalsh(x.T @ x)[::2], 1e-6)
    assert_allclose(a.bounds(), [1 - 1e-4, 4])


def test_wrong_arguments_raise():
    dense = np.ones((4, 4))
    a, one = BlockMatrix.from_dense(dense, 2), BlockPattern([2], [2], [0, 1], [0])
    far = BlockPattern([2], [2], [0, 1], [0], [2**32])
    for call, kind, cause in [
        (lambda: BlockMatrix.from_dense(dense, [2, 3]), ValueError, "row_sizes adds up to 5"),
        (lambda: BlockMatrix.from_dense(dense, 2, [5, -1]), ValueError, "negative"),
        (lambda: BlockMatrix.from_dense(dense[0], 2), ValueError, "two axes"),
        (lambda: BlockMatrix.from_dense(dense.astype("f2"), 2), TypeError, "float16"),
        (lambda: BlockMatrix.from_dense(dense, 2, 1, True), ValueError, "equal row_sizes"),
        (lambda: BlockMatrix.from_scipy(dense, 2), TypeError, "no sparse matrix"),
        (lambda: BlockMatrix.from_scipy(scipy.sparse.eye(4)), ValueError, "row_sizes is needed"),
        (lambda: BlockMatrix.from_blocks(one, np.ones(3)), ValueError, "needs 4"),
        (lambda: BlockMatrix.from_blocks(far, np.ones(4)), ValueError, "needs 4294967300"),
        (lambda: smmforge.Plan(far, one), ValueError, "32 bits"),
        (lambda: a + BlockMatrix.from_dense(dense.astype("f4"), 2), TypeError, "one dtype"),
        (lambda: a + BlockMatrix.from_dense(dense, 1), ValueError, "4 block rows"),
        (lambda: a @ BlockMatrix.from_dense(dense, 1), ValueError, "4 block rows"),
        (lambda: a @ np.ones(3), ValueError, r"\(3,\)"),
        (lambda: a @ np.ones((4, 1, 1)), ValueError, "one axis or two"),
        (lambda: a * a, TypeError, "unsupported operand"),
        (lambda: dense + a, TypeError, "."),
        (lambda: a.dot(dense), TypeError, "must be a BlockMatrix"),
        (lambda: a.filtered(-1), ValueError, "-1"),
        (lambda: a.to("tpu"), ValueError, "tpu"),
        (lambda: a.to_dense(out=np.ones((2, 8))), ValueError, "shape"),
        (lambda: smmforge.multiply(a, a, beta=1), ValueError, "needs c"),
    ]:
        with pytest.raises(kind, match=cause):
            call()
