import pickle

import numpy as np
import pytest
import smmforge

CELL = np.array([[5.0, 0.0, 0.0], [1.0, 5.5, 0.0], [0.5, -0.7, 6.0]])
PERIOD = (24, 25, 27)
POSITIONS = np.array([[0.3, 0.2, 0.1], [1.7, 0.9, -0.4], [9.0, 3.0, 2.5]])
KINDS = [0, 1, 0]


def bases():
    random = np.random.default_rng(3)
    return [
        [smmforge.GaussianSet(0, [1.1, 0.7], random.normal(size=(2, 1, 1)))],
        [
            smmforge.GaussianSet(1, [0.9], random.normal(size=(1, 3, 4))),
            smmforge.GaussianSet(2, [1.2], random.normal(size=(1, 2, 10))),
        ],
    ]


def listed(positions=POSITIONS):
    return smmforge.Gaussians.in_cell(positions, KINDS, bases(), CELL, PERIOD, threshold=1e-13)


def functions_on_grid():
    """Each function, summed over its images, as [function, z, y, x]."""
    z, y, x = np.meshgrid(*(np.arange(n) / n for n in PERIOD[::-1]), indexing="ij")
    points = np.stack([x, y, z], axis=-1) @ CELL
    images = np.stack(np.meshgrid(*[np.arange(-3, 4)] * 3), axis=-1).reshape(-1, 3) @ CELL
    functions = []
    for position, kind in zip(POSITIONS, KINDS, strict=True):
        for each in bases()[kind]:
            values = 0
            for image in images:
                x, y, z = np.moveaxis(points - position - image, -1, 0)
                terms = np.array([x**0, x, y, z, x * x, x * y, x * z, y * y, y * z, z * z])
                for exponent, weights in zip(each.exponents, each.weights, strict=True):
                    polynomials = np.tensordot(weights, terms[: weights.shape[1]], 1)
                    values += polynomials * np.exp(-exponent * (x * x + y * y + z * z))
            functions.extend(values)
    return np.array(functions)


@pytest.fixture(scope="module")
def functions():
    return functions_on_grid()


@pytest.fixture
def density():
    values = np.random.default_rng(4).normal(size=(7, 7))
    return values + values.T


@pytest.fixture
def potential():
    return np.random.default_rng(5).normal(size=PERIOD[::-1])


def test_a_density_is_the_sum_of_the_functions_products(lib, functions, density):
    tasks = listed()
    (grid,) = tasks.split(tasks.collocate(lib.put(tasks.blocks_of(density))))
    expected = np.einsum("ab,azyx,bzyx->zyx", density, functions, functions)
    np.testing.assert_allclose(lib.get(grid), expected, atol=1e-10)


def test_a_potentials_matrix_is_the_sum_over_the_points(lib, functions, potential):
    tasks = pickle.loads(pickle.dumps(listed()))
    matrix = tasks.matrix_of(lib.get(tasks.integrate(lib.put(potential))))
    expected = np.einsum("zyx,azyx,bzyx->ab", potential, functions, functions)
    np.testing.assert_allclose(matrix, expected, atol=1e-9)


@pytest.mark.parametrize("tau", [False, True])
def test_the_forces_are_the_gradient_of_the_energy(lib, density, potential, tau):
    def energy(positions):
        tasks = listed(positions)
        return tasks.collocate(tasks.blocks_of(density), tau=tau) @ potential.ravel()

    tasks = listed()
    _, forces, _ = tasks.forces(lib.put(potential), lib.put(tasks.blocks_of(density)), tau=tau)
    move = 1e-4 * np.random.default_rng(6).normal(size=POSITIONS.shape)
    change = (energy(POSITIONS + move) - energy(POSITIONS - move)) / 2
    assert (lib.get(forces) * move).sum() == pytest.approx(change, rel=1e-6)


def test_the_example_of_the_manual_counts_two_electrons():
    exponent = 0.8
    s = smmforge.GaussianSet(0, [exponent], [[[(2 * exponent / np.pi) ** 0.75]]])
    tasks = smmforge.Gaussians.in_cell([[0, 0, 0]], [0], [[s]], 8 * np.eye(3), (32, 32, 32))
    (rho,) = tasks.split(tasks.collocate(tasks.blocks_of([[2.0]])))
    assert rho.sum() * 0.25**3 == pytest.approx(2, abs=1e-9)


def test_wrong_arguments_raise(potential):
    tasks = listed()
    level = smmforge.GridLevel(PERIOD, CELL / np.array(PERIOD)[:, None])
    spoilt = tasks.tasks.copy()
    spoilt["primitive"][3] = 9
    flat = smmforge.GaussianSet(1, [1.0], [1.0])

    def made(given=tasks.tasks, kinds=KINDS, sets=None):
        return lambda: smmforge.Gaussians(POSITIONS, kinds, sets or bases(), [level], given)

    for call, kind, cause in [
        (made(spoilt), ValueError, "task 3 is malformed"),
        (made(np.zeros(3)), TypeError, "Gaussians.TASK"),
        (made(kinds=[0, 1, 2]), ValueError, "kinds must be from 0 to 1"),
        (made(kinds=[0, 1]), ValueError, "positions must have the shape"),
        (made(sets=[[flat], [flat]]), ValueError, r"must have \(1, functions, 4\)"),
        (lambda: listed(POSITIONS * np.nan), ValueError, "position of atom 0 is not finite"),
        (lambda: tasks.collocate(np.ones(3)), ValueError, "3 elements"),
        (lambda: tasks.collocate(np.ones(tasks.length, np.float32)), TypeError, "float32"),
        (lambda: tasks.integrate(potential.T), ValueError, r"\[z, y, x\]"),
        (lambda: tasks.blocks_of(np.eye(6)), ValueError, r"\(7, 7\)"),
        (lambda: tasks.blocks_of(np.triu(np.ones((7, 7)))), ValueError, "symmetric"),
    ]:
        with pytest.raises(kind, match=cause):
            call()
