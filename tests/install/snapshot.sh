#!/usr/bin/env bash
# snapshot.sh FOLDER: makes a git repository of the sources as they are now, committed or not.
set -euo pipefail
sources=$(cd "$(dirname "$0")/../.." && pwd)
git init --quiet --initial-branch=main "$1"
git -C "$1" --work-tree="$sources" add -- CMakeLists.txt LICENSE README.md CONTRIBUTING.md pyproject.toml \
  cmake docs examples generator params runtime templates tools tuning
git -C "$1" -c user.name=test -c user.email= commit --quiet --message=Snapshot
