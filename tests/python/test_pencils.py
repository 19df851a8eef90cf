import numpy as np
import pytest
import smmforge


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_operations_match_numpy(lib, dtype):
    grid = smmforge.Pencils((13, 16, 3), sz=8, order="gpu")
    assert (grid.padded, grid.size) == ((16, 16, 3), 768)
    cube = np.random.default_rng(1).integers(-9, 9, (3, 16, 16)).astype(dtype)  # k, j, i
    lines = cube.reshape(3, 2, 8, 16).transpose(1, 0, 3, 2)  # group of j, k, i, lane

    ux = grid.reorder(lib.put(cube.ravel()), "c", "x")
    np.testing.assert_array_equal(lib.get(ux), lines.ravel())
    start, end = grid.halo(ux, "x", 2)
    np.testing.assert_array_equal(lib.get(start), lines[:, :, :2].ravel())
    np.testing.assert_array_equal(lib.get(end), lines[:, :, 11:13].ravel())
    assert grid.dot(ux, ux, "x") == (cube[:, :, :13] ** 2).sum()

    uy, uz = grid.split(ux)
    grid.sum_into_x(ux, uy, "y")
    grid.sum_into_x(ux, uz, "z")
    grid.axpby(2, grid.reorder(uz, "z", "y"), 3, uy)
    grid.sum_both_into_x(ux, uy, uz)
    assert grid.reorder(ux, "x", "c", out=uz) is uz
    np.testing.assert_array_equal(lib.get(uz), 9 * cube.ravel())


def test_wrong_arguments_raise(lib):
    grid = smmforge.Pencils((8, 8, 2), sz=8)
    field = lib.put(np.ones(128))
    for call, kind, cause in [
        (lambda: grid.reorder(field[1:], "c", "x"), ValueError, "127 elements"),
        (lambda: grid.reorder(field, "c", "w"), ValueError, "one of x, y, z, c"),
        (lambda: grid.reorder(field, "c", "x", out=field), ValueError, "overlap"),
        (lambda: grid.reorder(lib.put(np.ones(128, complex)), "c", "x"), ValueError, "f32 or f64"),
        (
            lambda: grid.dot(field, lib.put(np.ones(128, np.float32)), "x"),
            TypeError,
            "y is float32",
        ),
        (lambda: grid.sum_into_x(field, field, "c"), ValueError, "one of y, z"),
        (lambda: grid.halo(field, "z", 3), ValueError, "depth is 3"),
        (lambda: smmforge.Pencils((8, 8, 2), sz=4), ValueError, "width is 4"),
        (lambda: smmforge.Pencils((8, 8)), ValueError, "three sizes"),
    ]:
        with pytest.raises(kind, match=cause):
            call()
