"""Runs the cases of one input as stock and under `smmforge run`, and compares the two."""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from builds import ENERGY, run_case


class Case(NamedTuple):
    variables: str  # of the input; a comma stands for a space within a value
    taken: str  # the routines that must be taken
    reason: str = ""  # that must be given for a forward
    take: str = ""  # SMMFORGE_TAKE, if it is not the suite's
    client: str = ""  # a library of tests/clients that is preloaded too
    verifies: bool = False
    sample: str = ""  # an input of $SHARED_DIR/workloads/cp2k, in place of the suite's


class Suite(NamedTuple):
    name: str  # of the input beside this file
    cases: dict[str, Case]
    take: str
    more_steps: int  # by which the count of SCF steps may differ from stock's


EXCUSES = ["not covered", "not real doubles", "leaves it out"]
SCF_STEP = re.compile(r"^ +\d+ (?:OT|\S+/Diag\.)", re.MULTILINE)
FORCE = re.compile(
    r"^ (?:FORCES\| +\d+| +\d+ +\d+ +[A-Z]\w?)((?: +-?\d\.\d{7}\S+){3})", re.MULTILINE
)
STRESS = re.compile(r"^ STRESS\| +[xyz]((?: +-?\d\.\d+E\S+){3})", re.MULTILINE)
ATOMIC_PRESSURE = {"GPa": 29421.0, "bar": 2.9421e8}


def run(
    options: argparse.Namespace, suite: Suite, case: Case, wrapper: list[str], folder: Path
) -> str:
    source = (
        Path(os.environ["SHARED_DIR"], "workloads/cp2k") if case.sample else Path(__file__).parent
    )
    shutil.copy(source / f"{case.sample or suite.name}.inp", folder / "case.inp")
    return run_case(
        options,
        wrapper,
        [variable.replace(",", " ") for variable in case.variables.split()],
        folder,
        take=case.take or options.take or suite.take,
        verify=options.verify or case.verifies,
    )


def largest_difference(pattern: re.Pattern[str], stock: str, ours: str) -> float:
    theirs, mine = (" ".join(pattern.findall(out)).split() for out in (stock, ours))
    return max(abs(float(a) - float(b)) for a, b in zip(theirs, mine, strict=True))


def stress_difference(stock: str, ours: str) -> float:
    unit = re.search(r"stress tensor \[(\w+)\]", stock)
    return largest_difference(STRESS, stock, ours) / ATOMIC_PRESSURE[unit[1]] if unit else 0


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


def check(options: argparse.Namespace, suite: Suite, name: str, folder: Path) -> bool:
    case = suite.cases[name]
    title = f"{options.prefix.name} {suite.name} {name}"
    kept: Path = (options.keep or folder) / f"{title} {options.ranks}.out".replace(" ", "-")
    if not kept.exists():
        kept.write_text(run(options, suite, case, [], folder))
    stock = kept.read_text()
    wrapper = [str(options.smmforge), "run", "--report", "report.json", "--"]
    if case.client:
        client = (options.smmforge.parents[1] / f"tests/standin/lib{case.client}.so").resolve(True)
        wrapper += ["sh", "-c", f'LD_PRELOAD="{client}:$LD_PRELOAD" exec "$@"', "sh"]
    ours = run(options, suite, case, wrapper, folder)
    report = json.loads((folder / "report.json").read_text())

    faults = faults_in(report, case, options.verify or case.verifies)
    energy, force = (largest_difference(each, stock, ours) for each in (ENERGY, FORCE))
    stress = stress_difference(stock, ours)
    steps = [len(SCF_STEP.findall(out)) for out in (stock, ours)]
    if not (energy < 1e-8 and force < 1e-7 and stress < 1e-9):
        faults.append("the energies, the forces or the stress differ")
    if abs(steps[0] - steps[1]) > suite.more_steps or steps[0] == 0:
        faults.append(f"stock took {steps[0]} SCF steps")
    calls = [sum(each[key] for each in report["routines"]) for key in ("taken", "forwarded")]
    print(
        f"{title}, {options.ranks} ranks in pools of {options.pool or options.ranks}: "
        f"{energy:.0e} Ha, {force:.0e} Ha/bohr and {stress:.0e} Ha/bohr^3 apart after "
        f"{steps[1]} steps, {calls[0]} calls taken, {calls[1]} forwarded",
        *faults,
        sep="\n  FAILED: ",
        flush=True,
    )
    return not faults


def main(suite: Suite) -> None:
    parser = argparse.ArgumentParser()
    for name in "smmforge", "prefix":
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("cases", nargs="+", choices=[*suite.cases, "all"])
    for name in "ranks", "pool":
        parser.add_argument(f"--{name}", type=int, default=int(name == "ranks"))
    parser.add_argument("--take", help="SMMFORGE_TAKE, for the cases that set none")
    parser.add_argument("--verify", action="store_true", help="SMMFORGE_VERIFY")
    parser.add_argument("--keep", type=Path, help="a folder that keeps stock's outputs")
    options = parser.parse_args()
    own = [name for name, case in suite.cases.items() if not case.sample]
    failures = 0
    for name in own if "all" in options.cases else options.cases:
        with tempfile.TemporaryDirectory() as folder:
            failures += not check(options, suite, name, Path(folder))
    sys.exit(min(failures, 1))
