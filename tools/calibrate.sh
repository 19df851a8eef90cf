#!/bin/bash
# tools/calibrate.sh FOLDER [SECONDS] is the older spelling of `smmforge calibrate`.
PATH=$PATH:$(dirname "$0")/../build/bin
exec smmforge calibrate --budget "${2:-9m}" -- "${1:?usage: smmforge calibrate FOLDER}"
