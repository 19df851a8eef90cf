#!/usr/bin/env python3
"""Runs CP2K as it is and under `smmforge run`, and compares the two.

usage: check.py SMMFORGE PREFIX CASE... [OPTIONS]

PREFIX is an installation of CP2K. A case is named below, or is an input of
$SHARED_DIR/workloads/cp2k.
"""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from builds import ENERGY, run_case

MULTIPLY = "dbcsr_multiply"
TRS4 = "density_matrix_trs4"
ROOT = "matrix_sqrt_newton_schulz"
SIGN = "matrix_sign_newton_schulz"
HOTELLING = "invert_hotelling"
RTP = "SCF=OT RUN=RT_PROPAGATION MOVES=2 TIMESTEP=0.005 STEPS=40"

# The variables of mixture.inp, and the routines that must be taken.
CASES = {
    "trs4": ("BLOCKS=MOLECULAR", [TRS4, ROOT, MULTIPLY]),
    "spin": ("MODEL=GPW UKS=T MULTIPLICITY=3 STEPS=3 ROOT_ORDER=2", [TRS4, ROOT]),
    "tc2": ("PURIFY=TC2", ["density_matrix_tc2"]),
    "sign": ("PURIFY=SIGN INVERT=HOTELLING STEPS=4", [SIGN, HOTELLING]),
    "sign3": ("PURIFY=SIGN SIGN_ORDER=3 STEPS=3", [SIGN]),
    "md": ("RUN=MD", [TRS4, ROOT, MULTIPLY]),
    "ot": ("MODEL=GPW SCF=OT STEPS=6", [MULTIPLY]),
    "rtp": (RTP, [MULTIPLY]),
    "rtp-density": (RTP + " DENSITY=T EXPONENTIAL=BCH", [MULTIPLY]),
}
SAMPLES = {
    "ls-trs4": [TRS4, ROOT],
    "ls-trs4-atomic": [TRS4, ROOT],
    "ls-sign": [SIGN, HOTELLING],
    "ls-xtb": [TRS4, ROOT],
    "sample-ot": [MULTIPLY],
    "rpa": ["dbm_multiply"],
}
SCF_STEP = re.compile(r"^ SCF +\d+ +-|^ +\d+ (?:OT|P_Mix|NoMix|DIIS)", re.MULTILINE)


def run(options: argparse.Namespace, case: str, wrapper: list[str], folder: Path) -> str:
    if case in CASES:
        source, name, variables = Path(__file__).parent, "mixture", CASES[case][0].split()
    else:
        source = Path(os.environ["SHARED_DIR"]) / "workloads/cp2k"
        name, variables = case.removeprefix("sample-"), ["FILTER=1.0E-8"]
    folder.mkdir()
    shutil.copy(source / f"{name}.inp", folder / "case.inp")
    for file in source.glob("*.xyz"):
        shutil.copy(file, folder)
    return run_case(options, wrapper, variables, folder, take=options.take, verify=options.verify)


def stock_output(options: argparse.Namespace, case: str, scratch: Path) -> str:
    kept: Path = (options.keep or scratch) / f"{options.prefix.name}-{case}-{options.ranks}.out"
    if not kept.exists():
        kept.write_text(run(options, case, [], scratch / "stock"))
    return kept.read_text()


def check(options: argparse.Namespace, case: str, scratch: Path) -> bool:
    stock = stock_output(options, case, scratch)
    report = scratch / "report.json"
    wrapper = [str(options.smmforge), "run", "--report", str(report), "--"]
    if options.without_gpu is not None:
        rank = "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"
        blind = "export SMMFORGE_BACKEND=cuda CUDA_VISIBLE_DEVICES="
        wrapper += ["sh", "-c", f'[ {rank} != {options.without_gpu} ] || {blind}; exec "$@"', "sh"]
    ours = run(options, case, wrapper, scratch / "ours")
    reported = json.loads(report.read_text())
    routines = {each["name"]: each for each in reported["routines"]}

    theirs, mine = ([float(each) for each in ENERGY.findall(out)] for out in (stock, ours))
    apart = max(abs(a - b) for a, b in zip(theirs, mine, strict=True))
    steps = [len(SCF_STEP.findall(out)) for out in (stock, ours)]
    host_flops = float(re.findall(r"^ flops total +(\S+)", ours, re.MULTILINE)[-1])
    needed = CASES[case][1] if case in CASES else SAMPLES[case]
    excuses = ["not covered", "not real doubles"]
    if options.take == "best":
        needed, excuses = needed[:1], [*excuses, "too small to gain", "still starting"]
    if options.without_gpu is not None:
        needed, excuses = [], [*excuses, "there is no GPU"]
    faults = [f"{name} was not taken" for name in needed if routines[name]["taken"] == 0]
    faults += [f"no timer for {name}" for name in needed if f" smmforge_{name}"[:30] not in ours]
    if not apart < 1e-8:
        faults.append("the energies differ")
    if steps[0] != steps[1] or steps[0] == 0:
        faults.append(f"stock took {steps[0]} SCF steps")
    if options.verify and reported.get("verdict") != "passed":
        faults.append("the verdict is not a pass")
    if options.take == "best" and "too small to gain" not in routines[MULTIPLY]["reasons"]:
        faults.append("no product was too small")
    if host_flops > 0 and routines[MULTIPLY]["forwarded"] == 0 and not options.verify:
        faults.append("DBCSR did products that the report does not list")
    for name, routine in routines.items():
        if not needed and routine["taken"] > 0:
            faults.append(f"{name} was taken, though a rank has no GPU")
        if routine.get("difference", 0) > 1e-5:
            faults.append(f"{name} differs from the host's")
        for reason in routine["reasons"]:
            if not any(excuse in reason for excuse in excuses):
                faults.append(f"{name} was forwarded: {reason}")

    calls = [sum(each[key] for each in routines.values()) for key in ("taken", "forwarded")]
    print(
        f"{options.prefix.name} {case}, {options.ranks} ranks in pools of "
        f"{options.pool or options.ranks}: {apart:.0e} Ha apart after {steps[1]} steps, "
        f"{calls[0]} calls taken, {calls[1]} forwarded",
        *faults,
        sep="\n  FAILED: ",
        flush=True,
    )
    return not faults


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("smmforge", type=lambda path: Path(path).resolve())
    parser.add_argument("prefix", type=lambda path: Path(path).resolve())
    parser.add_argument("cases", nargs="+", choices=[*CASES, *SAMPLES])
    parser.add_argument("--ranks", type=int, default=1)
    parser.add_argument("--pool", type=int, help="SMMFORGE_POOL")
    parser.add_argument("--take", choices=["all", "best"], default="all", help="SMMFORGE_TAKE")
    parser.add_argument("--verify", action="store_true", help="SMMFORGE_VERIFY")
    parser.add_argument("--without-gpu", type=int, metavar="RANK", help="then all must forward")
    parser.add_argument("--keep", type=Path, help="a folder that keeps stock's outputs")
    options = parser.parse_args()
    passed = True
    for case in options.cases:
        with tempfile.TemporaryDirectory() as scratch:
            passed &= check(options, case, Path(scratch))
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
