import numpy as np
import pytest
import smmforge

SHAPES = [
    ((7, 5, 13), (7, 13, 9)),
    ((5, 13), (13, 9)),
    ((7, 5, 13), (13, 9)),
    ((1, 5, 13), (7, 13, 9)),
    ((2, 3, 5, 13), (2, 3, 13, 9)),
    ((2, 1, 4, 5, 13), (3, 1, 13, 9)),
    ((13,), (7, 13, 9)),
    ((7, 5, 13), (13,)),
    ((13,), (13,)),
    ((0, 5, 13), (0, 13, 9)),
    ((2, 0, 5, 13), (13, 9)),
    ((7, 5, 0), (7, 0, 9)),
]


def test_shapes_are_numpy_s(lib, whole_numbers):
    for shapes in SHAPES:
        x, y = (whole_numbers(*shape) for shape in shapes)
        found = smmforge.matmul(lib.put(x), lib.put(y))
        np.testing.assert_array_equal(lib.get(found), x @ y, err_msg=str(shapes), strict=True)


def test_views_are_taken_where_they_lie(lib, whole_numbers):
    views = [
        lambda whole: whole[:6, :6, :6],
        lambda whole: whole[:6, :6, :6].swapaxes(1, 2),
        lambda whole: whole[::2, 1::2, ::2].swapaxes(0, 2),
    ]
    x, y = whole_numbers(12, 12, 12), whole_numbers(12, 12, 12)
    for left in views:
        for right in views:
            for result in views:
                expected, found = x.copy(), lib.put(x)
                result(expected)[:] = left(x) @ right(y)
                smmforge.matmul(left(lib.put(x)), right(lib.put(y)), out=result(found))
                np.testing.assert_array_equal(lib.get(found), expected)
    np.testing.assert_array_equal(smmforge.matmul(x[::-1], y[:, ::-1]), x[::-1] @ y[:, ::-1])


def test_wrong_arguments_raise():
    x = np.ones((4, 3, 2, 2))
    repeated = np.lib.stride_tricks.as_strided(x.copy(), strides=(0, 32, 16, 8))
    for arguments, out, kind, cause in [
        ((x, np.ones((3, 2))), None, ValueError, "2 columns"),
        ((x, np.ones((2, 2, 2))), None, ValueError, "do not match"),
        ((x, np.array(1.0)), None, ValueError, "at least one axis"),
        ((x, x.astype("f4")), None, TypeError, "y is float32"),
        ((x.astype(int), x), None, TypeError, "real or complex"),
        ((x, x), np.ones((12, 2, 2)), ValueError, "out has the shape"),
        ((x, x), repeated, ValueError, "overlap each other"),
        ((x[:2], np.ones((2, 1, 2, 2))), x[2:0:-1], ValueError, "x and out overlap"),
    ]:
        with pytest.raises(kind, match=cause):
            smmforge.matmul(*arguments, out=out)
