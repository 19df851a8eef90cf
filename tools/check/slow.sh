#!/usr/bin/env bash
# Runs the tests that tools/test.sh leaves out for their length. It needs that script's build.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tools/env.sh
ctest --test-dir build --label-regex slow --no-tests=error --parallel "$(nproc)" --output-on-failure
