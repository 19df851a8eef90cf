"""What every function does with odd arrays."""

import inspect
import operator
import re

import numpy as np
import pytest
import scipy.sparse
import smmforge as sf

ONE = sf.BlockPattern([2], [2], [0, 1], [0])
PLAN = sf.Plan(ONE, ONE, dtype="f4")
GRID = sf.Pencils((8, 8, 2), sz=8)
HLL = sf.Hll.from_coo(scipy.sparse.coo_array(np.tri(4, dtype="f4")))
MATRIX = sf.BlockMatrix.from_dense(np.tri(2, dtype="f4"), 2)
PAIR = sf.GaussianSet(0, [1.0], [[[1.0], [2.0]]])
GAUSSIANS = sf.Gaussians.in_cell([[0, 0, 0]], [0], [[PAIR]], np.diag([4, 5, 5]), (4, 1, 1))
BLOCK, FIELD = (4,), (128,)

# Each call with the shapes of its arrays. Those that it writes are named out or out2.
CALLS = {
    "block_norms": (lambda x, out: sf.block_norms(x, [0] * 4, [4] * 4, out=out), BLOCK),
    "matmul": (lambda x, y, out: sf.matmul(x, y, out=out), (2, 2, 2)),
    "multiply_mixed": (lambda x, y, out: sf.multiply_mixed(x, y, out, [[2] * 3 + [0] * 3]), BLOCK),
    "multiply_stack": (lambda x, y, out: sf.multiply_stack(x, y, out, [0] * 3, (2, 2, 2)), BLOCK),
    "transpose_blocks": (lambda out: sf.transpose_blocks(out, [0], (2, 2)), BLOCK),
    "BlockMatrix.from_blocks": (lambda x: MATRIX.from_blocks(ONE, x).to_dense(), BLOCK),
    "BlockMatrix.from_dense": (lambda x: MATRIX.from_dense(x, 1).to_dense(), (2, 2)),
    "BlockMatrix.matvec": (lambda x: MATRIX.matvec(x), (2, 2)),
    "BlockMatrix.to_blocks": (lambda out: MATRIX.to_blocks(out=out), BLOCK),
    "BlockMatrix.to_dense": (lambda out: MATRIX.to_dense(out=out), (2, 2)),
    "Gaussians.collocate": (lambda x, out: GAUSSIANS.collocate(x, out=out), BLOCK),
    "Gaussians.forces": (lambda x, y: GAUSSIANS.forces(x, y), BLOCK),
    "Gaussians.integrate": (lambda x, out: GAUSSIANS.integrate(x, out=out), BLOCK),
    "Hll.multiply": (lambda x, out: HLL.multiply(x, out=out), BLOCK),
    "Pencils.axpby": (lambda x, out: GRID.axpby(2, x, 3, out), FIELD),
    "Pencils.dot": (lambda x, y: GRID.dot(x, y, "c"), FIELD),
    "Pencils.halo": (lambda x: GRID.halo(x, "x", 2), FIELD),
    "Pencils.reorder": (lambda x, out: GRID.reorder(x, "c", "x", out=out), FIELD),
    "Pencils.split": (lambda x, out, out2: GRID.split(x, "c", out=(out, out2)), FIELD),
    "Pencils.sum_both_into_x": (lambda x, y, out: GRID.sum_both_into_x(out, x, y), FIELD),
    "Pencils.sum_into_x": (lambda x, out: GRID.sum_into_x(out, x, "y"), FIELD),
    "Plan.run": (lambda x, y, out: PLAN.run(x, y, out), BLOCK),
}
ON_BLOCKS = "block_norms", "multiply_mixed", "multiply_stack", "transpose_blocks", "Plan.run"
ON_BLOCKS += "BlockMatrix.from_blocks", "BlockMatrix.to_blocks"
# These make their results, so their input's library must be known.
MAKE_RESULTS = "BlockMatrix.matvec", "Gaussians.forces", "Pencils.halo"


def dtype_for(name):
    return "f8" if name.startswith("Gaussians") else "f4"


def arguments(name):
    call, shape = CALLS[name]
    values = np.arange(np.prod(shape), dtype=dtype_for(name)).reshape(shape)
    return {each: values + i for i, each in enumerate(inspect.signature(call).parameters)}


def cases(keep):
    return [(name, each) for name in CALLS for each in arguments(name) if keep(name, each)]


WRITTEN = cases(lambda name, each: each.startswith("out"))
READ = cases(lambda name, each: not each.startswith("out"))
VALUES = cases(lambda name, each: name in ON_BLOCKS and (name, each) != ("block_norms", "out"))


def outcome(name, **changed):
    """The result, and the arrays afterwards."""
    given = arguments(name)
    result = CALLS[name][0](**given | {each: how(given[each]) for each, how in changed.items()})
    return given, None if any(each.startswith("out") for each in given) else result


class Foreign:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class Old(Foreign):
    """From before DLPack 1.0."""

    def __init__(self, array):
        super().__init__(array)
        self.__dlpack__ = lambda stream=None: array.__dlpack__()


class Immutable(Old):
    __module__ = "jaxlib._jax"
    __dlpack__ = None  # as in JAX, the class has it


def frozen(array):
    array.flags.writeable = False
    return array


def test_the_table_has_every_function_that_takes_an_array():
    names = set(sf.__all__)
    for name in sf.__all__:
        if inspect.isclass(owner := getattr(sf, name)):
            names |= {f"{name}.{each}" for each in vars(owner) if not each.startswith("_")}
    functions = {name: operator.attrgetter(name)(sf) for name in names}
    assert set(CALLS) == {
        name
        for name, function in functions.items()
        if inspect.isroutine(function)
        for each, hint in getattr(function, "__annotations__", {}).items()
        if each != "return" and re.search(r"\b(Any)?Array\b", str(hint))
    }


@pytest.mark.parametrize(("name", "each"), WRITTEN)
def test_outputs_must_be_writable(name, each):
    for how in frozen, lambda array: Foreign(frozen(array)):
        with pytest.raises(ValueError, match="read-only"):
            outcome(name, **{each: how})
    with pytest.raises(ValueError, match="immutable"):
        outcome(name, **{each: Immutable})
    for how in Old, Foreign:
        np.testing.assert_equal(outcome(name, **{each: how}), outcome(name))


@pytest.mark.parametrize(("name", "each"), READ)
def test_read_only_inputs_are_read(name, each):
    np.testing.assert_equal(outcome(name, **{each: frozen}), outcome(name))
    if name not in MAKE_RESULTS:
        for how in Old, Immutable, lambda array: Foreign(frozen(array)):
            np.testing.assert_equal(outcome(name, **{each: how}), outcome(name))


@pytest.mark.parametrize(("name", "each"), WRITTEN)
def test_an_output_may_share_a_buffer_but_no_element(name, each):
    call, shape = CALLS[name]
    size = np.prod(shape)
    for other in arguments(name).keys() - {each}:
        buffer = np.ones(2 * size, dtype_for(name))
        given = arguments(name) | {other: buffer[:size].reshape(shape)}
        for start in 0, size - 1:
            with pytest.raises(ValueError, match="overlap"):
                call(**given | {each: buffer[start : start + size].reshape(shape)})
        np.testing.assert_array_equal(buffer, 1)
        call(**given | {each: buffer[size:].reshape(shape)})


def test_disjoint_blocks_of_one_buffer_are_legal(lib):
    v = lib.put(np.arange(1.0, 5))
    with pytest.raises(ValueError, match="overlap"):
        sf.multiply_stack(v, v, v, [[0, 0, 1], [1, 0, 2]], (1, 1, 1))
    sf.multiply_stack(v, v, v, [[0, 2, 1], [2, 2, 3]], (1, 1, 1))
    np.testing.assert_array_equal(lib.get(v), [1, 5, 3, 13])
    w = lib.put(np.float32([1, 2, 3]))
    sf.block_norms(w, [0], [2], out=w[2:])
    np.testing.assert_array_equal(lib.get(w), [1, 2, 5])


@pytest.mark.parametrize(("name", "each"), VALUES)
def test_values_that_are_not_flat_are_refused(name, each):
    with pytest.raises(ValueError, match=r"\(1, 2, 2\).*transpose\(0, 2, 1\)"):
        outcome(name, **{each: lambda array: array.reshape(1, 2, 2)})


def test_the_remedy_for_row_major_blocks_is_right():
    a, b = (
        scipy.sparse.bsr_array(np.float32(x), blocksize=(2, 2)) for x in (np.tri(2), [[1, 2]] * 2)
    )
    c = PLAN.run(*(each.data.transpose(0, 2, 1).ravel() for each in (a, b)))
    np.testing.assert_array_equal(c.reshape(2, 2).T, (a @ b).toarray())


def test_hll_keeps_a_column_and_warns_of_other_shapes():
    x = np.arange(4, dtype="f4")
    np.testing.assert_array_equal(
        HLL @ x.reshape(4, 1), np.float32([[0], [1], [3], [6]]), strict=True
    )
    with pytest.warns(UserWarning, match=r"x has the shape \(2, 2\).*\(4, 4\)") as caught:
        np.testing.assert_array_equal(HLL @ x.reshape(2, 2), [0, 1, 3, 6])
    assert caught[0].filename == __file__
    with pytest.raises(ValueError, match="Fortran order"):
        HLL @ x.reshape(2, 2).T
    with pytest.warns(UserWarning, match=r"out has the shape \(2, 2\)"):
        HLL.multiply(x, out=np.zeros((2, 2), "f4"))


def test_fields_of_one_layout_and_shape_need_one_order():
    u = np.arange(128.0).reshape(8, 8, 2)
    v = np.asfortranarray(u)
    for call in (
        lambda: GRID.dot(u, v, "c"),
        lambda: GRID.dot(v, u, "y"),
        lambda: GRID.axpby(1, u, 1, v),
        lambda: GRID.reorder(u, "c", "c", out=v),
        lambda: GRID.split(u, "y", out=(v, np.empty(128))),
    ):
        with pytest.raises(ValueError, match="memory orders differ"):
            call()
    assert GRID.dot(v, v, "c") == GRID.dot(v, v.T, "c") == 690880


def test_a_cartesian_field_has_x_fastest():
    grid = sf.Pencils((5, 8, 2), sz=8)
    u = np.zeros((8, 8, 2))
    u[:5] = 1
    for call in (
        lambda: grid.dot(u, u.ravel(), "c"),
        lambda: grid.reorder(u, "c", "x"),
        lambda: grid.reorder(np.ones(128), "x", "c", out=u.copy()),
        lambda: grid.split(u, "c"),
    ):
        with pytest.raises(ValueError, match="fastest first, are x, y, z"):
            call()
    for right in np.asfortranarray(u), u.T.copy(), u.T.reshape(16, 8), u.T.ravel():
        assert grid.dot(right, right, "c") == 80


def test_a_wrong_length_is_named():
    with pytest.raises(ValueError, match="row_starts has 4 elements, but must have 3"):
        sf.BlockPattern([2, 2], [2, 2], [0, 1, 2, 2], [0, 1])
