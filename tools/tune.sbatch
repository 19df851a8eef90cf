#!/bin/bash
# Tunes on several GPUs at once, one shard and one database for each task of the array:
#
#   sbatch --array=0-3 --gpus=1 tools/tune.sbatch cp2k.out --budget 10m
#   smmforge db merge --db site.db smmforge-*-of-4.db
#   smmforge db export --db site.db -o site.json
#
# The arguments are those of `smmforge tune`. The array must count from 0 in steps of 1. Submitting
# it again resumes. SMMFORGE names the command, if it is not on the path.
#SBATCH --job-name=smmforge-tune
#SBATCH --output=smmforge-tune-%A-%a.out
set -euo pipefail
exec "${SMMFORGE:-smmforge}" tune "$@" \
  --shard "${SLURM_ARRAY_TASK_ID:?submit this with --array}/${SLURM_ARRAY_TASK_COUNT}"
