"""Runs `smmforge tune` for Kernel.tune. A crash there cannot harm the caller's process."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from . import _core


class Progress(NamedTuple):
    """The state of a search. `params` and `gain` belong to the fastest trial so far."""

    problem: str
    seconds: float
    budget: float
    trials: int
    space: int
    gain: float
    params: str


class Bar:
    """Draws on standard error. It redraws one line on a terminal and in a notebook."""

    def __init__(self) -> None:
        self._in_place = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._drawn = -1
        self._width = 0

    def __call__(self, state: Progress) -> None:
        share = min(1.0, max(state.seconds / state.budget, state.trials / state.space))
        filled = int(20 * share)
        best = f", best {state.gain:.2f}x" if state.gain > 0 else ""
        line = (
            f"[{'#' * filled:<20}] {state.seconds:.0f}s {state.problem}, "
            f"{state.trials} of {state.space} tried{best}"
        )
        if self._in_place:
            self._width = max(self._width, len(line))
            print(f"\r{line:<{self._width}}", end="", file=sys.stderr, flush=True)
        elif filled // 2 > self._drawn:
            self._drawn = filled // 2
            print(line, file=sys.stderr, flush=True)

    def finish(self, line: str) -> None:
        start = "\r" if self._width else ""
        print(f"{start}{line:<{self._width}}", file=sys.stderr, flush=True)


def _environment(gpu: int, params: str | None) -> dict[str, str]:
    """The tuner works on the first GPU that it can see, with the compiler of this process."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    files = [os.environ.get("SMMFORGE_PARAMS"), params]
    return os.environ | {
        "CUDA_VISIBLE_DEVICES": visible.split(",")[gpu] if visible else str(gpu),
        "CUDA_DEVICE_MAX_CONNECTIONS": "1",  # It uses one stream at a time.
        "SMMFORGE_SHIPPED_PARAMS": "0",
        "SMMFORGE_NVRTC": _core.nvrtc_path(),
        "SMMFORGE_PARAMS": ":".join(file for file in files if file),
    }


def run_tuner(
    words: list[str], gpu: int, params: str | None, show: Callable[[Progress], object] | None
) -> dict[str, Any]:
    """Returns the command's JSON. It has no result if the search had been finished before."""
    command = [os.fspath(Path(__file__).with_name("smmforge")), "tune", "--backend=cuda"]
    messages = []
    with subprocess.Popen(
        [*command, "--json", "--progress-lines", *words],
        env=_environment(gpu, params),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    ) as tuner:
        assert tuner.stdout is not None and tuner.stderr is not None
        try:
            for line in tuner.stderr:
                if not line.startswith('{"problem":'):
                    messages.append(line.removeprefix("smmforge: "))
                elif show is not None:
                    show(Progress(**json.loads(line)))
        except BaseException:
            tuner.send_signal(signal.SIGINT)  # It keeps its trials, and removes its scratch files.
            tuner.communicate()
            raise
        printed = tuner.stdout.read()
    said = "".join(line for line in messages if not line.startswith("tuning ")).strip()
    if tuner.returncode != 0:
        raise (ValueError if tuner.returncode == 2 else RuntimeError)(said or "the tuner has died")
    outcome: dict[str, Any] = json.loads(printed)
    if not outcome["results"] and ": tuned before" not in said:
        raise RuntimeError(f"the budget was too short for a result: {said}")
    return outcome
