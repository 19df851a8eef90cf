"""How the checks start a CP2K that is installed in a prefix, and what they read from its log."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

ENERGY = re.compile(r"^ +(?:ENERGY\| Total|Total energy:).* (\S+)$", re.MULTILINE)


def cp2k_command(prefix: Path) -> list[str]:
    """A build for a newer glibc than the machine's comes with its own."""
    libc = prefix / "x86_64-conda-linux-gnu/sysroot/lib64"
    loader = libc / "ld-linux-x86-64.so.2"
    through = [str(loader), "--library-path", str(libc)] if loader.exists() else []
    return [*through, str(prefix / "bin/cp2k.psmp")]


def environment(prefix: Path) -> dict[str, str]:
    """Every call is taken, on the CPU back end, and there may be more ranks than cores."""
    return {
        "SMMFORGE_BACKEND": "cpu",
        "SMMFORGE_TAKE": "all",
        "CP2K_DATA_DIR": str(prefix / "share/cp2k/data"),
        "OMP_NUM_THREADS": "1",
        "OMP_PROC_BIND": "false",
        "OPENBLAS_NUM_THREADS": "1",
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_plm": "isolated",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "OMPI_MCA_hwloc_base_binding_policy": "none",
        "OMPI_MCA_mpi_yield_when_idle": "1",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
        "PRTE_MCA_hwloc_default_binding_policy": "none",
    } | dict(os.environ)


def run_case(
    options: argparse.Namespace,
    wrapper: list[str],
    variables: list[str],
    folder: Path,
    *,
    take: str,
    verify: bool,
) -> str:
    """Runs the folder's case.inp on the options' ranks, and returns CP2K's log."""
    launcher = [str(options.prefix / "bin/mpiexec"), "-n", str(options.ranks)]
    command = [*(launcher if options.ranks > 1 else []), *wrapper, *cp2k_command(options.prefix)]
    for variable in variables:
        command += ["-E", variable]
    settings = {
        "SMMFORGE_TAKE": take,
        "SMMFORGE_POOL": str(options.pool or options.ranks),
        "SMMFORGE_VERIFY": str(int(verify)),
    }
    done = subprocess.run(
        [*command, "-i", "case.inp"],
        cwd=folder,
        env=environment(options.prefix) | settings,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
    )
    if done.returncode != 0:
        sys.exit(f"{done.stdout[-2000:]}{done.stderr[-2000:]}\nCP2K's status is {done.returncode}")
    return done.stdout
