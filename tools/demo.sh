#!/usr/bin/env bash
# Sets up and builds, then checks and times a sample stack before and after a short tuning. It uses
# a GPU if there is one, else the CPU.
set -euo pipefail
cd "$(dirname "$0")/.."
tools/setup.sh
source tools/env.sh
cmake -S . -B build -G Ninja -DCMAKE_UNITY_BUILD=ON -DSMMFORGE_TESTS=OFF --log-level=WARNING
cmake --build build --parallel "$(nproc)" --target smmforge_cli smmforge smmforge_dbcsr

smmforge=$PWD/build/bin/smmforge
mkdir -p build/demo
cd build/demo
rm -f smmforge.db site.json

# The product of two matrices of 28 x 28 blocks of 23 x 23, each with one block in five absent.
awk -v side=28 -v block=529 'BEGIN {
  for (i = 0; i < side; i++) for (j = 0; j < side; j++) for (l = 0; l < side; l++)
    if ((i + 2 * l) % 5 && (3 * l + j) % 5)
      line[count++] = (i * side + l) * block + 1 " " (l * side + j) * block + 1 " " \
                      (i * side + j) * block + 1
  print 23, 23, 23, count, side * side * block, side * side * block, side * side * block
  for (e = 0; e < count; e++) print line[e]
}' >sample.stack

export SMMFORGE_SHIPPED_PARAMS=0
echo "== before tuning"
"$smmforge" bench sample.stack
echo "== tuning"
"$smmforge" tune sample.stack --budget 10s -o site.json
echo "== after tuning"
SMMFORGE_PARAMS=site.json "$smmforge" bench sample.stack
