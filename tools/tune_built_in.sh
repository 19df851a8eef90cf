#!/bin/bash
# tools/tune_built_in.sh FOLDER [STACK...]: tunes the problems of the built-in records on this
# node's first GPU, into FOLDER/records.json. The stack files join the synthetic stacks of the five
# heaviest shapes. See docs/tuning.md.
set -euo pipefail

if (($# < 1)); then
  echo "usage: $0 FOLDER [STACK...]" >&2
  exit 2
fi
# shellcheck source=tools/lanes.sh
source "$(dirname "$0")/lanes.sh"
stacks=
for stack in "${@:2}"; do
  stack=$(realpath -e -- "$stack")
  stacks+=$(printf '%q ' "$stack")
done
mkdir -p -- "$1"
cd -- "$1"

heaviest=(23x23x23 13x13x5 5x5x5 22x32x22 32x32x9)
# OT gives these thin shapes, whose best parameters a short search misses.
thin=(5x32x{5,13} 13x32x5)
# With those, the shapes behind 95% of the flops of each of seven CP2K logs.
logged=(
  5x5x{8,13,128} 5x8x{5,13} 5x13x{5,8,13,128} 6x6x{9,22} 9x1x{9,22} 9x6x{6,9,22}
  9x9x{6,32} 9x{13,22,25}x32 9x22x6 9x32x{9,13,22,25,32} 13x5x{5,8,13,128} 13x8x{5,13}
  13x{9,22}x32 13x13x{8,32,128} 13x32x{9,13,22,32} 22x1x{9,22} 22x6x{6,9,22} 22x{9,22}x6
  22x{9,13,22,25}x32 22x32x{9,13,25,32} 25x{9,22,25}x32 25x32x{9,22,25,32} 32x32x{13,22,25}
  128x128x736 736x128x{128,736}
)
# The sizes of atoms in common bases, and of some molecules and densified blocks.
sizes=({2..4} {6..10} {12..19} 21 22 {25..29} 31 32 34 35 {40..43} 45 51 64)
in_every_type=(5 9 13 22 26 32)

# Prints commands that tune the INPUTs, a few in each, so that the lanes end together.
# The higher BUDGET goes first.
plan() {
  local budget=$1 flags=$2 at
  for ((at = 3; at <= $#; at += 5)); do
    echo "$budget smmforge tune $flags ${*:at:5}"
  done
}

{
  echo "400 smmforge tune --trials 160 $stacks${heaviest[*]}"
  plan 300 "--trials 240" "${thin[@]}"
  plan 300 "--family pencil --trials 20" 256x256x256
  for type in f64 c128; do
    plan 300 "--family hll --type $type --trials 24 --pattern irregular" 140x140x140
    plan 100 "--family hll --type $type --trials 24 --pattern 27-point" 72x72x72
    plan 100 "--family hll --type $type --trials 24 --pattern 7-point" 110x110x110
  done
  # A record serves small products too, whose last wave of patches counts.
  for pattern in 96:80,200:80 128:50,300:50 400:15,400:25; do
    plan 250 "--family patch --trials 32 --pattern $pattern" 5 13 23 32
  done
  # These sizes are the degrees 0 to 6 of Gaussians' polynomials.
  for family in collocate integrate; do
    plan 150 "--family $family --trials 8" 1,2,3,4 5,6,7
  done
  plan 200 "--trials 56" 96 128 "${logged[@]}" "${sizes[@]}"
  plan 200 "--family runs --trials 32" {3..9} 13 23 32
  plan 200 "--type c128 --trials 48" 5x5x13 5x13x{5,13} 13x5x{5,13} 13x13x5
  for type in f32 c64 c128; do
    plan 250 "--family patch --type $type --trials 16 --pattern 96:80,200:15" 13 23
    plan 300 "--type $type --trials 128" 23
    plan 200 "--type $type --trials 48" "${in_every_type[@]}"
    plan 100 "--family transpose --type $type --trials 12" 5 13 23 32
  done
  plan 100 "--family transpose --trials 16" 5 23 "${sizes[@]}" \
    5x{8,13,32} 6x{9,22} 8x{5,13} 9x{6,32} 13x{5,8,32} 22x{6,32} 25x32 32x{9,13,22,25}
} >round
run_round
smmforge db export --db trials.db -o records.json
