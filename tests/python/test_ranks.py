"""Matrices and solvers over MPI. on_ranks.py has what the ranks do."""

import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import smmforge

HERE = Path(__file__).parent
needs_mpi = pytest.mark.skipif(
    not (shutil.which("mpiexec") and importlib.util.find_spec("mpi4py")), reason="there is no MPI"
)


def on_ranks(count, *arguments):
    start = ["sh", "-c", '. "$0" && exec mpiexec "$@"', HERE.parent / "install/mpi.sh"]
    program = [sys.executable, "-m", "mpi4py", HERE / "on_ranks.py", *arguments]
    done = subprocess.run([*start, "-n", str(count), *program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@needs_mpi
@pytest.mark.parametrize("count", [1, 2, 4, 6])
def test_ranks_agree_with_one_and_fail_together(count, tmp_path):
    on_ranks(count, "agree", tmp_path)


@needs_mpi
def test_one_of_four_ranks_needs_under_half_the_memory():
    one, four = (int(on_ranks(count, "memory", "1500")) for count in (1, 4))
    assert four < one / 2


def test_a_process_without_mpi_is_told_so():
    with pytest.raises(RuntimeError, match="has loaded no shared library of MPI"):
        smmforge.BlockMatrix.from_dense(np.eye(2), 1).distribute(0)
