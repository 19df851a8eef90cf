import numpy as np
import pytest
import smmforge


def block(values, offset, rows, cols):
    return values[offset : offset + rows * cols].reshape(cols, rows).T


@pytest.mark.parametrize("transposed", [False, True])
def test_stack_and_mixed_match_numpy(lib, whole_numbers, transposed):
    a, b, c = whole_numbers(40), whole_numbers(50), whole_numbers(33)
    stack = np.array([[0, 1, 17], [19, 22, 0], [3, 0, 17]], np.int32)
    expected = c.copy()
    for i, j, k in stack:
        right = block(b, j, 4, 7).T if transposed else block(b, j, 7, 4)
        block(expected, k, 3, 4)[:] += 3 * block(a, i, 3, 7) @ right
    a, b, c = map(lib.put, (a, b, c))
    smmforge.multiply_stack(a, b, c, lib.put(stack), (3, 4, 7), b_transposed=transposed)
    smmforge.multiply_stack(a, b, c, stack.tolist(), (3, 4, 7), alpha=-2, b_transposed=transposed)
    tasks = [[3, 4, 7, *entry] for entry in stack]
    smmforge.multiply_mixed(a, b, c, tasks, alpha=4, b_transposed=transposed)
    np.testing.assert_array_equal(lib.get(c), expected)


def test_transposes_and_norms_match_numpy(lib, whole_numbers):
    values = whole_numbers(14)
    data = lib.put(values)
    smmforge.transpose_blocks(data, [8, 1], (2, 3))
    np.testing.assert_array_equal(block(lib.get(data), 8, 3, 2), block(values, 8, 2, 3).T)
    norms = smmforge.block_norms(data, lib.put(np.int32([1, 0])), [6, 0])
    np.testing.assert_array_equal(lib.get(norms), [np.vdot(values[1:7], values[1:7]).real, 0])


@pytest.mark.parametrize(
    ("stack", "cause"),
    [
        ([[5, 0, 0]], "offset 5 of a, which has 8"),
        ([[0, -1, 0]], "offset -1 of b"),
        ([[0, 0, 0], [0, 0, 1]], "overlap"),
        ([[0, 0, 2**31 - 1]], "of c"),
        ([[0, 0], [0, 0], [0, 0]], "rows of 3"),
    ],
)
def test_a_wrong_offset_raises_and_leaves_c_alone(lib, stack, cause):
    a, c = lib.put(np.ones(8)), lib.put(np.ones(8))
    for given in stack, lib.put(np.int32(stack)):
        with pytest.raises(ValueError, match=cause):
            smmforge.multiply_stack(a, a, c, given, (2, 2, 2))
    np.testing.assert_array_equal(lib.get(c), 1)


def test_wrong_blocks_raise(lib):
    data = lib.put(np.ones(8))
    for call, cause in [
        (lambda: smmforge.transpose_blocks(data, [3], (2, 3)), "block 0, at offset 3"),
        (lambda: smmforge.transpose_blocks(data, [3, 0], (2, 2)), "overlap"),
        (lambda: smmforge.transpose_blocks(data, [0], (-2, -2)), "a side"),
        (lambda: smmforge.block_norms(data, [0, 2**31 - 1], [1, 9]), "block 1"),
        (lambda: smmforge.block_norms(data, [0], [-1]), "block 0"),
        (lambda: smmforge.block_norms(data, [0, 1], [1]), "but lengths"),
        (lambda: smmforge.block_norms(data, [2**32], [1]), "32 bits"),
        (lambda: smmforge.multiply_mixed(data, data, data, [[3, 3, 3, 0, 0, 0]]), "which has 8"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


def test_a_wrong_dtype_or_stride_raises(lib):
    good = lib.put(np.ones(8))
    for a, c, kind, cause in [
        (lib.put(np.ones(8, np.float32)), good, TypeError, "a is float32, but must be float64"),
        (good[::2], good, ValueError, "a is not contiguous"),
        (good, good.reshape(2, 4)[:, :2], ValueError, "c is not contiguous"),
        ([1.0] * 8, good, TypeError, "a is a list"),
    ]:
        with pytest.raises(kind, match=cause):
            smmforge.multiply_stack(a, good, c, [[0, 0, 0]], (1, 1, 1))
    for dtype in np.int64, np.float16:
        with pytest.raises(TypeError, match="must be real or complex"):
            smmforge.transpose_blocks(lib.put(np.ones(8, dtype)), [0], (2, 2))
    with pytest.raises(TypeError, match="whole numbers"):
        smmforge.multiply_stack(good, good, good, [[0.0, 0, 0]], (1, 1, 1))
    with pytest.raises(TypeError, match="alpha is complex"):
        smmforge.multiply_stack(good, good, good, [[0, 0, 1]], (1, 1, 1), alpha=1j)


def test_odd_numpy_arrays_raise():
    frozen = np.ones(4)
    frozen.flags.writeable = False
    for data, kind, cause in [
        (frozen, ValueError, "read-only"),
        (np.ones(4)[::-1], ValueError, "not contiguous"),
        (np.ones(4, ">f8"), TypeError, "no native number"),
        (np.ones(4, object), TypeError, "no native number"),
        (np.zeros(33, np.uint8)[1:].view(np.float64), ValueError, "not aligned"),
    ]:
        with pytest.raises(kind, match=cause):
            smmforge.transpose_blocks(data, [0], (2, 2))


def test_arrays_in_two_places_raise(lib):
    if lib.device == "cpu":
        pytest.skip("it needs a GPU")
    with pytest.raises(ValueError, match="a is in host memory, but must be on GPU 0"):
        smmforge.multiply_stack(np.ones(1), np.ones(1), lib.put([1.0]), [[0, 0, 0]], (1, 1, 1))
