import importlib.metadata
import importlib.resources
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import smmforge


def test_it_is_typed_and_has_one_version():
    assert importlib.resources.files("smmforge").joinpath("py.typed").is_file()
    assert smmforge.__version__ == importlib.metadata.version("smmforge")


def test_the_command_is_installed():
    command = Path(sys.executable).with_name("smmforge")
    done = subprocess.run([command, "shapes", "2x3x4"], capture_output=True, text=True, check=True)
    assert "2x3x4" in done.stdout
    assert subprocess.run([command, "shapes", "2x3"], capture_output=True).returncode == 2


def test_each_cuda_extra_brings_cublas_and_cusolver() -> None:
    needs = importlib.metadata.requires("smmforge") or []
    for extra in ("cuda12", "cuda13"):
        for library in ("nvidia-cublas", "nvidia-cusolver"):
            assert any(need.startswith(library) and extra in need for need in needs)


def test_statistics_are_printed_at_exit():
    program = "import numpy, smmforge; smmforge.transpose_blocks(numpy.ones(6), [0], (2, 3))"
    variables = os.environ | {"SMMFORGE_STATS": "1"}
    done = subprocess.run([sys.executable, "-c", program], env=variables, capture_output=True)
    assert b"transpose 2x3 f64" in done.stderr


def threaded_product(side):
    ones, c = np.ones(side * side), np.zeros(side * side)
    smmforge.multiply_stack(ones, ones, c, np.zeros((2000, 3), int), (side, side, side))
    return c[0]


def test_forked_workers_go_on_where_their_parent_had_threads():
    assert threaded_product(20) == 40_000
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(threaded_product, [20, 30]).get(30) == [40_000, 60_000]
