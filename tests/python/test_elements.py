"""Blocks, diagonals, elementwise products, types, SciPy's operators and Matrix Market files."""

import itertools

import numpy as np
import pytest
import scipy.io
import scipy.sparse.linalg
from numpy.testing import assert_allclose, assert_array_equal
from smmforge import BlockMatrix, multiply

SIZES = [2, 0, 3, 1]
FIRSTS = np.cumsum([0, *SIZES])
MIRRORS = {
    "general": lambda x: 0 * x,
    "symmetric": lambda x: x.T,
    "antisymmetric": lambda x: -x.T,
    "hermitian": lambda x: x.conj().T,
}


@pytest.fixture
def pairs(lib, whole_numbers):
    """Matrices of each symmetry and their views, with their dense twins. A block is absent."""
    made = []
    for symmetry, mirror in MIRRORS.items():
        dense = whole_numbers(6, 6)
        dense[:2, 5] = dense[5, :2] = 0
        dense += mirror(dense)
        matrix = BlockMatrix.from_dense(lib.put(dense), SIZES, symmetric=symmetry)
        made += [(matrix, dense), (matrix.H, dense.conj().T)]
    return made


def test_blocks_and_diagonals_are_those_of_the_dense_matrix(pairs):
    for matrix, dense in pairs:
        assert_array_equal(matrix.diagonal(), dense.diagonal(), strict=True)
        for i, j in itertools.product(range(4), repeat=2):
            right = dense[FIRSTS[i] : FIRSTS[i + 1], FIRSTS[j] : FIRSTS[j + 1]]
            assert_array_equal(matrix.block(i, j), right, strict=True)
        assert_array_equal(matrix.block(-1, -2), dense[5:, 2:5])
        with pytest.raises(IndexError, match="block column is 4"):
            matrix.block(0, 4)


def test_the_elementwise_product_keeps_what_symmetry_it_can(pairs):
    for (x, dense_x), (y, dense_y) in itertools.product(pairs, repeat=2):
        assert_array_equal(x.multiply(y).to_dense(), dense_x * dense_y)
    symmetric, antisymmetric = pairs[2][0], pairs[4][0]
    assert symmetric.multiply(antisymmetric).symmetry == "antisymmetric"
    assert antisymmetric.multiply(antisymmetric).symmetry == "symmetric"


def test_vectors_scale_the_rows_and_columns(pairs, whole_numbers):
    left, right, full = whole_numbers(6), whole_numbers(6), whole_numbers(6, 6)
    for matrix, dense in pairs:
        assert_array_equal(matrix.scaled(left, right).to_dense(), left[:, None] * dense * right)
        for factor in left[:, None], right, right[None, :], full, 2, 1j * left:
            assert_array_equal(matrix.multiply(factor).to_dense(), dense * factor)
        both = matrix.scaled(left.real, left.real)
        assert both.symmetry == matrix.symmetry
        assert_array_equal(both.to_dense(), np.outer(left.real, left.real) * dense)
    with pytest.raises(ValueError, match=r"right has the shape \(5,\)"):
        pairs[0][0].scaled(right=right[:5])


def test_types_change_and_real_operands_meet_complex_ones(pairs):
    for matrix, dense in pairs:
        for dtype in "complex64", "complex128":
            assert_array_equal(matrix.astype(dtype).to_dense(), dense.astype(dtype), strict=True)
        real, imag = matrix.real, matrix.imag
        assert_array_equal(real.to_dense(), dense.real, strict=True)
        assert_array_equal((real + 1j * imag).to_dense(), dense)
        turned = 1j * matrix
        assert_array_equal((real @ turned).to_dense(), dense.real @ (1j * dense))
        assert_array_equal(
            multiply(real, real, 2j, 1, real).to_dense(), 2j * dense.real @ dense.real + dense.real
        )
        assert real.dot(turned) == np.vdot(dense.real, 1j * dense)
        assert_array_equal(real @ (1j * dense), dense.real @ (1j * dense))
        assert_array_equal(turned @ dense.real.copy(), 1j * dense @ dense.real)
        with pytest.warns(np.exceptions.ComplexWarning):
            assert_array_equal(turned.astype(float).to_dense(), -dense.imag)


def test_scipys_solvers_take_a_matrix_as_an_operator():
    random = np.random.default_rng(1)
    tall = random.normal(size=(12, 9)) + 1j * random.normal(size=(12, 9))
    square = (tall.conj().T @ tall).real
    a, s = BlockMatrix.from_dense(tall, 3), BlockMatrix.from_dense(square, 3, symmetric=True)
    linalg, b = scipy.sparse.linalg, np.arange(12)
    assert_allclose(linalg.lsqr(a, b, atol=0, btol=0)[0], np.linalg.lstsq(tall, b, None)[0], 1e-6)
    assert_allclose(sorted(linalg.svds(a, 2)[1]), np.linalg.svd(tall)[1][1::-1])
    assert_allclose(linalg.eigsh(s, 2)[0], np.linalg.eigvalsh(square)[-2:])
    for solver in linalg.cg, linalg.gmres, linalg.bicg:
        assert_allclose(square @ solver(s, 1j + b[:9])[0], 1j + b[:9], atol=1e-3)
    assert_allclose(linalg.aslinearoperator(a).H @ np.eye(12, dtype=int), tall.conj().T)


def test_matrix_market_files_keep_everything_and_agree_with_scipy(pairs, tmp_path):
    file = tmp_path / "a.mtx"
    for matrix, dense in pairs:
        third = matrix / 3
        third.to_matrix_market(file)
        assert_array_equal(scipy.io.mmread(file).toarray(), third.to_dense())
        back = BlockMatrix.from_matrix_market(file, dtype=matrix.dtype, device=matrix.device)
        assert_array_equal(back.to_dense(), third.to_dense(), strict=True)
        assert (list(back.row_sizes), back.blocks) == (SIZES, third.blocks)
        for form in dense, scipy.sparse.coo_array(dense):
            scipy.io.mmwrite(file, form)
            for sizes, expected in (None, [6]), (4, [4, 2]), (SIZES, SIZES):
                back = BlockMatrix.from_matrix_market(file, sizes)
                assert_array_equal(back.to_dense(), dense)
                assert list(back.col_sizes) == expected


def test_a_file_that_does_not_suit_is_refused_with_the_cause(tmp_path):
    file = tmp_path / "a.mtx"
    with pytest.raises(FileNotFoundError):
        BlockMatrix.from_matrix_market(file)
    file.write_bytes(
        b"\xef\xbb\xbf%%matrixmarket MATRIX coordinate complex general\r\n"
        b"\r\n2\t2 1\r\n2 1 1D60 0\r\n"
    )
    matrix = BlockMatrix.from_matrix_market(file)
    assert matrix.to_dense()[1, 0] == 1e60
    for options, cause in [
        ({"dtype": float}, "is complex"),
        ({"dtype": "complex64"}, "row 2 and column 1 is too large for c64"),
        ({"row_sizes": [1, 2]}, "has 2 rows, but the block sizes add up to 3"),
    ]:
        with pytest.raises(ValueError, match=cause):
            BlockMatrix.from_matrix_market(file, **options)
    file.write_text("%%MatrixMarket matrix coordinate real general\n2 2 1\n3 1 1\n")
    with pytest.raises(ValueError, match=r"a\.mtx:3: the row is '3'"):
        BlockMatrix.from_matrix_market(file)
    with pytest.raises((ValueError, RuntimeError), match="nowhere"):
        matrix.to_matrix_market(tmp_path / "nowhere" / "a.mtx")
