"""Users' own kernels. The tests here need no GPU."""

import gc
import importlib.resources
import os
import subprocess
import sys
import weakref
from pathlib import Path
from typing import Any

import pytest
import smmforge

ROOT = Path(__file__).parents[2]


def blur(**changes: Any) -> smmforge.Kernel:
    keywords: dict[str, Any] = {
        "sizes": ["WIDTH"],
        "tunables": {"THREADS": [128, 256], "TILE": range(1, 4)},
        "legal": lambda p: p.THREADS * p.TILE <= p.WIDTH,
        "launch": lambda p: (1, p.THREADS),
    }
    return smmforge.Kernel(ROOT / "examples/blur.cu", "blur", **keywords | changes)


def test_it_lists_and_compiles_its_configurations() -> None:
    kernel = blur()
    rows = [(128, 1), (128, 2), (256, 1)]
    assert kernel.configurations(WIDTH=256) == [{"THREADS": a, "TILE": b} for a, b in rows]
    cubin = kernel.compile("sm_90", WIDTH=256)
    assert cubin.startswith(b"\x7fELF") and kernel.compile(90, WIDTH=256, TILE=2) != cubin
    with pytest.raises(ValueError, match="not legal"):
        kernel.compile("sm_90", WIDTH=256, TILE=3)
    with pytest.raises(ValueError, match=r"no configuration of user:blur 5 is legal"):
        kernel.compile("sm_90", WIDTH=5)
    with pytest.raises(ZeroDivisionError):
        blur(legal=lambda p: 1 / 0).compile("sm_90", WIDTH=5)


def test_an_error_has_the_users_line(tmp_path: Path) -> None:
    (tmp_path / "mine.h").write_bytes(b"// caf\xe9\r\nint f() { return oops; } // \xe9\r\n")
    source = '#include "mine.h"\n\n__global__ void k() { nothing(); }'
    kernel = smmforge.Kernel(source, "k", include_dirs=[tmp_path])
    with pytest.raises(RuntimeError, match=r"(?s)mine\.h\(2\).*k\.cu\(3\)"):
        kernel.compile("sm_80")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"tunables": {"A": range(10**12)}}, "at most 1048576"),
        ({"tunables": {name: range(100) for name in "ABCD"}}, "too many configurations"),
        ({"tunables": {"A": []}}, "has no values"),
        ({"tunables": {"A": ["1\n#define B"]}}, "is no value for A"),
        ({"tunables": {"A B": [1]}}, "cannot name"),
        ({"sizes": ["stream"]}, "keyword"),
        ({"tolerance": -1}, "tolerance"),
    ],
)
def test_a_bad_description_is_refused(changes: dict[str, Any], words: str) -> None:
    with pytest.raises(ValueError, match=words):
        blur(**changes)


def test_a_kernel_that_its_callback_refers_to_is_collected() -> None:
    holder: list[smmforge.Kernel] = []
    holder.append(blur(legal=holder.count))
    alive = weakref.ref(holder[0])
    del holder
    gc.collect()
    assert alive() is None


def test_the_device_header_is_installed() -> None:
    header = importlib.resources.files("smmforge").joinpath("include/smmforge_device.cuh")
    assert "class BlockProduct" in header.read_text()


def test_launching_and_tuning_on_the_stand_ins(tmp_path: Path) -> None:
    folder = ROOT / "build/tests/standin"
    if not (folder / "libcuda.so.1").exists():
        pytest.skip("tools/test.sh has not built the stand-ins")
    variables = os.environ | {
        "LD_LIBRARY_PATH": str(folder),
        "SMMFORGE_NVRTC": str(folder / "libstandin_nvrtc.so"),
        "SMMFORGE_CACHE_DIR": str(tmp_path),
    }
    inner = Path(__file__).with_name("own_kernels.py")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", inner]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
