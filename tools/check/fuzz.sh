#!/usr/bin/env bash
# fuzz.sh [RUNS [READER...]]: fuzzes the file readers with libFuzzer under ASan and UBSan. A finding
# is left in build/fuzz/READER. Once it is mended, it belongs in tests/fuzz/corpus/READER.
set -euo pipefail
cd "$(dirname "$0")/../.."
corpus=$PWD/tests/fuzz/corpus
runs=${1:-5000}
readers=("${@:2}")
(($# > 1)) || mapfile -t readers < <(ls "$corpus")

tools/setup.sh clang libclang-rt-dev
cmake -S . -B build/fuzz -G Ninja --log-level=WARNING -DCMAKE_UNITY_BUILD=ON -DCMAKE_BUILD_TYPE=None \
  -DSMMFORGE_AVX=OFF -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
  -DCMAKE_CXX_FLAGS='-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all -gline-tables-only'
cmake --build build/fuzz --target smmforge-fuzz

fuzz() {
  mkdir -p "build/fuzz/$1/found"
  cd "build/fuzz/$1" || return
  FUZZ_READER=$1 setarch -R ../bin/smmforge-fuzz -runs="$runs" -seed=1 -max_len=2048 -timeout=10 \
    found "$corpus/$1" 2>log || { tail -n 60 log && return 1; }
  echo "$1: $(tail -n 1 log)"
}
export -f fuzz
export corpus runs
# shellcheck disable=SC2016  # the inner shell expands it
printf '%s\n' "${readers[@]}" | xargs -d '\n' -n 1 -P "$(nproc)" bash -c 'fuzz "$0"'
