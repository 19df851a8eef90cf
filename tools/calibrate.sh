#!/bin/bash
# tools/calibrate.sh FOLDER [SECONDS]: takes this node's first GPU from nothing to cost models, in
# FOLDER/models.json. Run again, it adds trials on other shapes. See docs/tuning.md.
set -euo pipefail

if (($# < 1 || $# > 2)) || [[ ! ${2:-540} =~ ^[1-9][0-9]{1,5}$ ]]; then
  echo "usage: $0 FOLDER [SECONDS, from 10 up; 540 by default]" >&2
  exit 2
fi
seconds=${2:-540}
# shellcheck source=tools/lanes.sh
source "$(dirname "$0")/lanes.sh"
mkdir -p -- "$1"
cd -- "$1"

seconds_a_problem=8
export SMMFORGE_PARAMS=${SMMFORGE_PARAMS:-}

# Sets `drawn` to COUNT words, each of three sizes up to MOST. Small sizes are the common ones,
# so a third of the words have none over 32.
draw() {
  local count=$1 most=$2 separator=$3 word limit
  drawn=()
  while ((count-- > 0)); do
    word='' limit=$((most > 32 && RANDOM % 3 == 0 ? 32 : most))
    for _ in m n k; do
      word+=$separator$((1 + RANDOM % limit))
    done
    drawn+=("${word:1}")
  done
}

# Prints tuners' commands for PERCENT of a round's time, none longer than half a round.
plan() {
  local left=$(($1 * round_seconds * lanes / 100)) most=$2 budget
  shift 2
  for (( ; left > 0; left -= budget)); do
    budget=$((left < round_seconds / 2 + seconds_a_problem ? left : round_seconds / 2))
    draw $(((budget + seconds_a_problem / 2) / seconds_a_problem)) "$most" x
    ((${#drawn[@]} == 0)) || echo "$budget $* ${drawn[*]}"
  done
}

kernels() {
  local type pattern patterns=(96:80 128:50 200:15)
  plan 37 128 smmforge tune
  plan 5 64 smmforge tune --b-layout normal
  plan 4 48 smmforge tune --family runs
  plan 3 48 env SMMFORGE_DETERMINISTIC=1 smmforge tune
  for pattern in "${patterns[@]}"; do
    plan 3 40 smmforge tune --family patch --pattern "$pattern"
  done
  for type in f32 c64 c128; do
    plan 10 128 smmforge tune --type $type
    plan 4 32 smmforge tune --type $type --family patch --pattern "${patterns[RANDOM % 3]}"
  done
}

routes() {
  local type
  for type in f64 f64 f64 f64 f32 c64 c128 c128; do
    draw 3 24 ,
    echo "$((round_seconds * lanes / 8 + 1)) smmforge tune --routes --trials 10 --type $type" \
      "$((2 + RANDOM % 10)) ${drawn[0]} $((12 + RANDOM % 24)) ${drawn[1]%,*}" \
      "$((1 + RANDOM % 80)) ${drawn[2]} $((2 + RANDOM % 30))"
  done
}

run_and_fit() {
  run_round
  smmforge fit --db trials.db -o models.json
  SMMFORGE_PARAMS=$SMMFORGE_PARAMS:models.json
}

# A later round starts from the choices of the model so far, and so meets its mistakes.
[[ ! -f models.json ]] || SMMFORGE_PARAMS=$SMMFORGE_PARAMS:models.json
round_seconds=$((seconds * 40 / 100))
for _ in first second; do
  kernels >round
  run_and_fit
done
round_seconds=$((seconds * 12 / 100))
routes >round
run_and_fit
