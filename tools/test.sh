#!/usr/bin/env bash
# Sets up, builds and runs the tests. Arguments go to CMake. Tests that need a GPU are skipped
# without one, and those on outside data unless SHARED_DIR names its folder. The slowest are
# left to tools/check/slow.sh.
set -euo pipefail
cd "$(dirname "$0")/.."
tools/setup.sh libgtest-dev libgmock-dev librapidcheck-dev libboost-context-dev gfortran git \
  pkg-config dpkg-dev file liblapack3
source tools/env.sh
cmake -S . -B build -G Ninja -DCMAKE_UNITY_BUILD=ON -DSMMFORGE_TESTS=ON "$@"
cmake --build build --parallel "$(nproc)"
ctest --test-dir build --label-exclude slow --parallel "$(($(nproc) < 8 ? $(nproc) : 8))" --output-on-failure
