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
  -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
  -DCMAKE_CXX_FLAGS='-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all -gline-tables-only'
cmake --build build/fuzz --target smmforge-fuzz

for reader in "${readers[@]}"; do
  mkdir -p "build/fuzz/$reader/found"
  (
    cd "build/fuzz/$reader"
    FUZZ_READER=$reader setarch -R ../bin/smmforge-fuzz -runs="$runs" -seed=1 -max_len=2048 -timeout=10 \
      found "$corpus/$reader" 2>log || { tail -n 60 log && exit 1; }
    echo "$reader: $(tail -n 1 log)"
  )
done
