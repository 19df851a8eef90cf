"""Tunes blur.cu and uses the winner. It needs a GPU and CuPy."""

from pathlib import Path

import cupy
import smmforge

blur = smmforge.Kernel(
    Path(__file__).with_name("blur.cu"),
    "blur",
    sizes=["WIDTH"],
    tunables={"THREADS": [128, 64, 256], "TILE": [1, 2, 4]},
    legal=lambda p: p.THREADS * p.TILE <= 512,
    launch=lambda p: (-(-p.WIDTH // (p.THREADS * p.TILE)), p.THREADS),
)

x = cupy.arange(4096, dtype="float32")
out = cupy.empty_like(x)
print(blur(out, x, 3.0, WIDTH=x.size))
blur.tune(out, x, 3.0, WIDTH=x.size, budget="30s", output="site.json")
print(blur(out, x, 3.0, WIDTH=x.size), out.get()[100])
