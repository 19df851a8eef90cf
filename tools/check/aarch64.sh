#!/usr/bin/env bash
# Cross-compiles for aarch64 and runs the CPU tests under qemu-user. Debian's arm64 libraries are
# unpacked under build/, not installed. Tests that start other programs are left out, and so is a
# fork with threads, on which qemu itself aborts.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools/setup.sh g++-aarch64-linux-gnu qemu-user

root=$PWD/build/aarch64/root
if [[ ! -d $root ]]; then
  mkdir -p build/aarch64/apt/partial
  apt=(apt-get -qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64 -oAPT::Sandbox::User=root
    "-oDir::State::Lists=$PWD/build/aarch64/apt" -oDir::Cache::pkgcache= -oDir::Cache::srcpkgcache=)
  "${apt[@]}" update
  boost=$(dpkg-query -Wf '${Depends}' libboost-context-dev | sed 's/libboost-context\([0-9.]*\)-dev.*/\1/')
  (cd build/aarch64 && "${apt[@]}" download libfmt-dev libfmt9 nlohmann-json3-dev libxxhash-dev libcli11-dev \
    libsqlite3-dev libsqlite3-0 libgtest-dev libgmock-dev librapidcheck-dev \
    "libboost$boost-dev" "libboost-context$boost-dev" "libboost-context$boost.0")
  for package in build/aarch64/*.deb; do dpkg-deb -x "$package" "$root"; done
fi

cmake -S . -B build/aarch64 -G Ninja --log-level=WARNING -DCMAKE_UNITY_BUILD=ON -DSMMFORGE_WERROR=ON \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_PREFIX_PATH="$root/usr" \
  -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
  -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-aarch64;-L;/usr/aarch64-linux-gnu"
cmake --build build/aarch64 --target smmforge smmforge-tests
ctest --test-dir build/aarch64 --parallel "$(nproc)" --output-on-failure \
  -R '^(cpu\.|Each/CpuMultiply|Api|Planning|Cache|Format1|Corpus|Log|MatrixMarket|StackFile|PerfFile|Heuristic)' \
  -E 'Tune|BenchReplays'
