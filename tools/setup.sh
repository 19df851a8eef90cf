#!/usr/bin/env bash
# Installs what a Debian or Ubuntu machine lacks to build smmforge, and any packages named as
# arguments. Without a CUDA toolkit it unpacks NVRTC and the headers from NVIDIA's wheels.
set -euo pipefail
cd "$(dirname "$0")/.."

install_missing() {
  local missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

has_cuda_headers() {
  for root in "${CUDA_HOME:-}" "${CUDA_PATH:-}" build/cuda/nvidia/cu13 /usr/local/cuda /usr; do
    [[ -f $root/include/nvrtc.h ]] && return 0
  done
  return 1
}

install_missing g++ cmake ninja-build libfmt-dev nlohmann-json3-dev libxxhash-dev libcli11-dev \
  libsqlite3-dev "$@"
if ! has_cuda_headers; then
  install_missing python3-pip
  python3 -m pip install --quiet --no-deps --target build/cuda \
    nvidia-cuda-nvrtc==13.0.88 nvidia-cuda-runtime==13.0.96
fi
