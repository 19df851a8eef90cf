#!/usr/bin/env python3
"""Compares CP2K's dense algebra and OT under `smmforge run` with stock.

usage: dense.py SMMFORGE PREFIX CASE... [OPTIONS]

PREFIX is an installation of CP2K. A case is named below, and `all` stands for all of them.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from builds import ENERGY, cp2k_command, environment

KERNELS = "qs_ot_get_p qs_ot_get_orbitals qs_ot_get_derivative qs_ot_destroy"
COPIES = "copy_dbcsr_to_fm copy_fm_to_dbcsr"
EIGENSOLVER = "choose_eigv_solver cp_dbcsr_plus_fm_fm_t"


class Case(NamedTuple):
    variables: str  # of dense.inp
    taken: str  # the routines that must be taken
    reason: str = ""  # that must be given for a forward
    take: str = "products,dense"
    client: str = ""  # a library of tests/clients that is preloaded too
    verifies: bool = False


CASES = {
    "kinetic": Case("OUTER=1", f"{KERNELS} {COPIES} cp_fm_cholesky_invert cp_fm_uplo_to_full"),
    "all-cg-spin": Case(
        "PRECONDITIONER=FULL_ALL MINIMIZER=CG UKS=T MULTIPLICITY=3",
        f"{KERNELS} cp_fm_cholesky_reduce cp_dbcsr_sm_fm_multiply parallel_gemm_fm",
    ),
    "single-broyden": Case("PRECONDITIONER=FULL_SINGLE MINIMIZER=BROYDEN", KERNELS),
    "inverse-md": Case("PRECONDITIONER=FULL_SINGLE_INVERSE RUN=MD GUESS=PS STEPS=5", KERNELS),
    "overlap-geometry": Case("PRECONDITIONER=FULL_S_INVERSE RUN=GEO_OPT STEPS=5", KERNELS),
    "none-sd": Case("PRECONDITIONER=NONE MINIMIZER=SD", KERNELS),
    "converged": Case("PRECONDITIONER=FULL_ALL STEPS=60", KERNELS),
    "rotation": Case("ROTATION=T", "dbcsr_multiply qs_ot_destroy", "ROTATION"),
    "irac": Case("ALGORITHM=IRAC", "dbcsr_multiply qs_ot_destroy"),
    "smear": Case("SCF=SMEAR", f"{EIGENSOLVER} cp_fm_cholesky_restore"),
    "diis": Case("SCF=DIIS CHOLESKY=REDUCE STEPS=40", f"{EIGENSOLVER} cp_fm_symm"),
    "inverse": Case("SCF=DIIS CHOLESKY=INVERSE RUN=MD STEPS=4", "cp_fm_triangular_invert"),
    "lowdin": Case("SCF=SMEAR CHOLESKY=OFF UKS=T", EIGENSOLVER),
    "kpoints": Case("SCF=DIIS KPOINTS=4 STEPS=40", f"cp_cfm_geeig {COPIES}"),
    "kpoints-shared": Case("SCF=SMEAR KPOINTS=3 GROUP=0 STEPS=4", "cp_cfm_geeig"),
    "kpoints-real": Case("SCF=SMEAR KPOINTS=1 WAVES=REAL STEPS=4", "cp_fm_geeig"),
    # CP2K's own eigenvectors miss this bound too, by less than the tenfold at which it aborts.
    "check": Case("SCF=SMEAR CHECK=5.0E-16 STEPS=2", "cp_fm_cholesky_restore", "EPS_CHECK_DIAG"),
    # The same bound has cp_cfm_geeig forwarded, and so its parts are called.
    "complex-parts": Case(
        "SCF=SMEAR KPOINTS=3 CHECK=5.0E-16 STEPS=2",
        "cp_cfm_cholesky_decompose cp_cfm_triangular_invert cp_cfm_triangular_multiply",
        "EPS_CHECK_DIAG",
    ),
    "limits": Case("SCF=SMEAR STEPS=4", "dbcsr_multiply", "leaves it out", "products"),
    "random-limits": Case(
        "PRECONDITIONER=FULL_ALL STEPS=3", "dbcsr_multiply", client="random_limits", verifies=True
    ),
    # The gradient needs a Cholesky factor, so CP2K must take over in the middle of each step.
    "handed-back": Case(
        "PRECONDITIONER=FULL_ALL",
        "qs_ot_get_p qs_ot_get_orbitals",
        "not positive definite",
        client="failing_cholesky",
    ),
    "small": Case("STEPS=3", "", "too small to gain", "best"),
}
EXCUSES = ["not covered", "not real doubles", "leaves it out"]
SCF_STEP = re.compile(r"^ +\d+ (?:OT|\S+/Diag\.)", re.MULTILINE)
FORCE = re.compile(r"^ (?:FORCES\| +\d+| +\d+ +\d+ +[OH])((?: +-?\d\.\d{9}\S+){3})", re.MULTILINE)


def run(options: argparse.Namespace, case: Case, wrapper: list[str], folder: Path) -> str:
    shutil.copy(Path(__file__).with_name("dense.inp"), folder)
    launcher = [str(options.prefix / "bin/mpiexec"), "-n", str(options.ranks)]
    command = [*(launcher if options.ranks > 1 else []), *wrapper, *cp2k_command(options.prefix)]
    command += [word for variable in case.variables.split() for word in ("-E", variable)]
    settings = {
        "SMMFORGE_TAKE": case.take,
        "SMMFORGE_POOL": str(options.pool or options.ranks),
        "SMMFORGE_VERIFY": str(int(options.verify or case.verifies)),
    }
    done = subprocess.run(
        [*command, "-i", "dense.inp"],
        cwd=folder,
        env=environment(options.prefix) | settings,
        capture_output=True,
        text=True,
        timeout=900,
    )
    if done.returncode != 0:
        sys.exit(f"{done.stdout[-2000:]}{done.stderr[-2000:]}\nCP2K's status is {done.returncode}")
    return done.stdout


def largest_difference(pattern: re.Pattern[str], stock: str, ours: str) -> float:
    theirs, mine = (" ".join(pattern.findall(out)).split() for out in (stock, ours))
    return max(abs(float(a) - float(b)) for a, b in zip(theirs, mine, strict=True))


def faults_in(report: dict[str, Any], case: Case, verifies: bool) -> list[str]:
    routines = {each["name"]: each for each in report["routines"]}
    reasons = [(name, reason) for name, each in routines.items() for reason in each["reasons"]]
    faults = [f"{name} was not taken" for name in case.taken.split() if not routines[name]["taken"]]
    if case.reason and not any(case.reason in reason for _, reason in reasons):
        faults.append(f"no call was forwarded for '{case.reason}'")
    if case.take != "best":
        excuses = [*EXCUSES, case.reason] if case.reason else EXCUSES
        odd = [each for each in reasons if not any(excuse in each[1] for excuse in excuses)]
        faults += [f"{name} was forwarded: {reason}" for name, reason in odd]
    if verifies and case.taken and report.get("verdict") != "passed":
        worst = max(routines.values(), key=lambda each: each.get("difference", 0))
        faults.append(f"the verdict is not a pass; the worst routine is {worst}")
    return faults


def check(options: argparse.Namespace, name: str, folder: Path) -> bool:
    case = CASES[name]
    kept: Path = (
        options.keep or folder
    ) / f"{options.prefix.name}-dense-{name}-{options.ranks}.out"
    if not kept.exists():
        kept.write_text(run(options, case, [], folder))
    stock = kept.read_text()
    wrapper = [str(options.smmforge), "run", "--report", "report.json", "--"]
    if case.client:
        client = (options.smmforge.parents[1] / f"tests/standin/lib{case.client}.so").resolve(True)
        wrapper += ["sh", "-c", f'LD_PRELOAD="{client}:$LD_PRELOAD" exec "$@"', "sh"]
    ours = run(options, case, wrapper, folder)
    report = json.loads((folder / "report.json").read_text())

    faults = faults_in(report, case, options.verify or case.verifies)
    energy, force = (largest_difference(each, stock, ours) for each in (ENERGY, FORCE))
    steps = [len(SCF_STEP.findall(out)) for out in (stock, ours)]
    if not (energy < 1e-8 and force < 1e-7):
        faults.append("the energies or the forces differ")
    if abs(steps[0] - steps[1]) > 1 or steps[0] == 0:
        faults.append(f"stock took {steps[0]} SCF steps")
    calls = [sum(each[key] for each in report["routines"]) for key in ("taken", "forwarded")]
    print(
        f"{options.prefix.name} {name}, {options.ranks} ranks in pools of "
        f"{options.pool or options.ranks}: {energy:.0e} Ha and {force:.0e} Ha/bohr apart after "
        f"{steps[1]} steps, {calls[0]} calls taken, {calls[1]} forwarded",
        *faults,
        sep="\n  FAILED: ",
        flush=True,
    )
    return not faults


def main() -> None:
    parser = argparse.ArgumentParser()
    for name in "smmforge", "prefix":
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("cases", nargs="+", choices=[*CASES, "all"])
    for name in "ranks", "pool":
        parser.add_argument(f"--{name}", type=int, default=int(name == "ranks"))
    parser.add_argument("--verify", action="store_true", help="SMMFORGE_VERIFY")
    parser.add_argument("--keep", type=Path, help="a folder that keeps stock's outputs")
    options = parser.parse_args()
    failures = 0
    for name in CASES if "all" in options.cases else options.cases:
        with tempfile.TemporaryDirectory() as folder:
            failures += not check(options, name, Path(folder))
    sys.exit(min(failures, 1))


if __name__ == "__main__":
    main()
