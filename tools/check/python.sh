#!/usr/bin/env bash
# Builds a wheel from a git URL, installs it in a fresh environment, and tests it outside the
# checkout. Then it lints the Python files and the extension.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools/setup.sh git python3-dev python3-venv clang-tidy liblapack3 openmpi-bin
sources=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

tests/install/snapshot.sh "$scratch/origin"
python3 -m venv "$scratch/env"
export PATH=$scratch/env/bin:$PATH
cd "$scratch"
pip wheel --quiet --no-deps "git+file://$scratch/origin" -C cmake.build-type=None \
  -C cmake.define.SMMFORGE_WERROR=ON -C cmake.define.SMMFORGE_AVX=OFF
pip install --quiet ./smmforge-*.whl scipy pyscf mpi4py pytest ruff mypy nanobind
LD_LIBRARY_PATH=$(sed -n 's/^SMMFORGE_NVRTC_DIR:PATH=//p' "$sources/build/CMakeCache.txt")${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} \
  pytest --quiet -p no:cacheprovider "$sources/tests/python"

cd "$sources"
tools/reference.py | diff docs/reference.md - || { echo "run tools/reference.py >docs/reference.md" && exit 1; }
ruff check --no-cache
ruff format --no-cache --check
mypy --cache-dir "$scratch/mypy"
printf '%s\n' runtime/bindings/python/*.cpp | xargs -I {} -P "$(nproc)" \
  clang-tidy --quiet {} -- -std=c++20 -I. -Itemplates -Iruntime/include \
  -isystem "$(sed -n 's/^SMMFORGE_CUDA_INCLUDE_DIR:PATH=//p' build/CMakeCache.txt)" \
  -isystem "$(python -m nanobind --include_dir)" \
  -isystem "$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')"
