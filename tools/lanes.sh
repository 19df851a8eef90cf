# shellcheck shell=bash
# For scripts that keep one GPU busy with several tuners. They take turns on it, and while one
# times, the others compile and check.
PATH=$PATH:$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")/build/bin
export SMMFORGE_BACKEND=cuda
lanes=$((($(env -u OMP_NUM_THREADS nproc) + 2) / 3))

# Runs the lines of "BUDGET COMMAND..." in the file `round`, and adds their trials and records to
# trials.db.
run_round() {
  # shellcheck disable=SC2016
  sort -srn round | xargs -L 1 -P "$lanes" --process-slot-var=LANE \
    bash -c '"$@" --budget "$0" --threads 4 --db "lane$LANE.db"' >>tune.log 2>&1 ||
    echo "some trials failed; see $PWD/tune.log" >&2
  smmforge db merge --db trials.db lane*.db
  rm lane*.db round
}
