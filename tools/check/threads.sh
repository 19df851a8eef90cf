#!/usr/bin/env bash
# Sixteen threads first-call mixed shapes under ThreadSanitizer, on the CPU back end and on the
# stand-in driver. Run tools/test.sh first, which builds the stand-ins.
set -euo pipefail
cd "$(dirname "$0")/../.."
cmake -S . -B build/tsan -G Ninja --log-level=WARNING -DCMAKE_UNITY_BUILD=ON -DCMAKE_BUILD_TYPE=None \
  -DSMMFORGE_AVX=OFF -DCMAKE_CXX_FLAGS='-fsanitize=thread -g1'
cmake --build build/tsan --target smmforge-rank

standin=$PWD/build/tests/standin
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
export LD_LIBRARY_PATH=$standin SMMFORGE_NVRTC=$standin/libstandin_nvrtc.so
export TSAN_OPTIONS=halt_on_error=1 SMMFORGE_THREADS=4
for setting in BACKEND=cpu JIT=async JIT=sync STATS=1 CAPTURE="$scratch" DETERMINISTIC=1; do
  # The sanitizer cannot run in the widest random address spaces.
  env SMMFORGE_BACKEND=cuda SMMFORGE_CACHE_DIR="$(mktemp -dp "$scratch")" "SMMFORGE_$setting" \
    setarch -R build/tsan/bin/smmforge-rank threads
done
