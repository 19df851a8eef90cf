"""Copies and pickles of every public class."""

import copy
import gc
import inspect
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import smmforge

VALUES = np.arange(1.0, 5)


def pattern(side):
    return smmforge.BlockPattern([side], [side], [0, 1], [0])


def one_set(weight):
    return smmforge.GaussianSet(0, [100.0], [[[weight]]])


def four_points(side):
    return smmforge.GridLevel((4, 1, 1), side * np.eye(3))


def at_origin(functions, level):
    """Its one task touches only the first point of a grid with steps of 1."""
    tasks = np.zeros(1, smmforge.Gaussians.TASK)
    tasks["radius"] = 0.6
    return smmforge.Gaussians([[0, 0, 0]], [0], [[functions]], [level], tasks)


def is_small(configuration):
    return configuration.TILE < 4


# For each class: how to make one of two different objects, how to use it, and what the first gives.
CLASSES = {
    "BlockMatrix": (
        lambda n, device: smmforge.BlockMatrix.from_dense(n * np.tri(4), [1, 3]).to(device).T,
        lambda made, put: made @ put(VALUES),
        [10, 9, 7, 4],
    ),
    "BlockPattern": (
        lambda n, device: pattern(2 * n),
        lambda made, put: put(smmforge.Plan(made, made).run(VALUES, VALUES)),
        [7, 10, 15, 22],
    ),
    "Gaussians": (
        lambda n, device: at_origin(one_set(n), four_points(1)),
        lambda made, put: made.collocate(put([3.0])),
        [3, 0, 0, 0],
    ),
    "GaussianSet": (
        lambda n, device: one_set(n),
        lambda made, put: at_origin(made, four_points(1)).collocate(put([3.0])),
        [3, 0, 0, 0],
    ),
    "GridLevel": (
        lambda n, device: four_points(n),
        lambda made, put: at_origin(one_set(1), made).collocate(put([3.0])),
        [3, 0, 0, 0],
    ),
    "Hll": (
        lambda n, device: smmforge.Hll.from_coo(n * scipy.sparse.eye(4)),
        lambda made, put: made @ put(VALUES),
        VALUES,
    ),
    "Kernel": (
        lambda n, device: smmforge.Kernel("", "k", tunables={"TILE": [n, 3, 5]}, legal=is_small),
        lambda made, put: put([each["TILE"] for each in made.configurations()]),
        [1, 3],
    ),
    "Pencils": (
        lambda n, device: smmforge.Pencils((8 // n, 8, 2), sz=8),
        lambda made, put: made.dot(put(np.ones(128)), put(np.ones(128)), "x"),
        128,
    ),
    "Plan": (
        lambda n, device: smmforge.Plan(pattern(2 // n), pattern(2 // n), device=device),
        lambda made, put: made.run(put(VALUES), put(VALUES)),
        [7, 10, 15, 22],
    ),
}


def test_the_table_has_every_class():
    assert set(CLASSES) == {n for n in smmforge.__all__ if inspect.isclass(getattr(smmforge, n))}


@pytest.mark.parametrize("how", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
@pytest.mark.parametrize("name", CLASSES)
def test_a_copy_outlives_its_original(lib, name, how):
    make, use, expected = CLASSES[name]
    original = make(1, lib.device)
    use(original, lib.put)
    copied = how(original)
    del original
    gc.collect()
    others = [make(2, lib.device) for _ in range(4)]  # one of them gets the freed memory
    result = use(copied, lib.put)
    np.testing.assert_array_equal(result if np.isscalar(result) else lib.get(result), expected)
    assert others


def test_pickles_work_in_another_process():
    program = """
import pickle, sys, numpy, test_handles
for name, made in pickle.load(sys.stdin.buffer).items():
    _, use, expected = test_handles.CLASSES[name]
    numpy.testing.assert_array_equal(use(made, numpy.array), expected)
    print(name)
"""
    sent = pickle.dumps({name: make(1, "cpu") for name, (make, *_) in CLASSES.items()})
    command = [sys.executable, "-B", "-c", program]
    done = subprocess.run(command, input=sent, cwd=Path(__file__).parent, capture_output=True)
    assert done.stdout.decode().split() == list(CLASSES), done.stderr.decode()


def test_matrices_that_the_first_release_pickled_open_with_their_values():
    found = pickle.loads((Path(__file__).parents[1] / "formats/matrices-1.pickle").read_bytes())
    assert {name: (m.symmetry, m.to_dense().tolist()) for name, m in found.items()} == {
        "general": ("general", [[1, 2, 0], [3, 4, 0], [5, 6, 7]]),
        "hermitian": ("hermitian", [[1, 1j], [-1j, 2]]),
        "complex symmetric": ("symmetric", [[1, 1j], [1j, 2]]),
        "antisymmetric": ("antisymmetric", [[0, 1], [-1, 0]]),
        "lopsided": ("symmetric", [[1, 20], [2, 30]]),
        "solved": ("symmetric", [[0.5, 0], [0, 0.25]]),
    }
    assert found["solved"].report[:2] == ("inverse", 6)
