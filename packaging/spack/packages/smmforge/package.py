"""The Spack recipe. It builds the main branch of the checkout that it is in."""

from pathlib import Path

from spack.package import *


class Smmforge(CMakePackage):
    """GPU kernels and solvers that speed up an unchanged CP2K, with block-sparse algebra,
    Gaussians on grids, and an autotuner for any CUDA kernel."""

    git = Path(__file__).resolve().parents[4].as_uri()

    license("BSD-3-Clause")

    version("main", branch="main")

    variant("tools", default=True, description="Build the smmforge command, which holds the tuner")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("fmt@9:", type="build")
    depends_on("nlohmann-json@3.11:", type="build")
    depends_on("xxhash@0.8:", type="build")
    depends_on("cuda@12:", type=("build", "run"))
    depends_on("cli11@2:", type="build", when="+tools")
    depends_on("sqlite", when="+tools")

    conflicts("%gcc@:10", msg="smmforge needs the C++20 of GCC 11")

    def cmake_args(self) -> list[str]:
        return [
            self.define("CUDAToolkit_ROOT", self.spec["cuda"].prefix),
            self.define("SMMFORGE_TESTS", False),
            self.define_from_variant("SMMFORGE_TOOLS", "tools"),
        ]
