#!/usr/bin/env bash
# Installs what the machine lacks to build smmforge, and any Debian packages named as arguments. It
# uses apt where it can. Otherwise it needs no root, and takes everything from conda-forge into
# build/env, which tools/env.sh puts on the path. Without a CUDA toolkit that suits the driver, it
# fetches NVRTC and the headers as build/cuda/root.
set -euo pipefail
cd "$(dirname "$0")/.."

# Debian's names of what conda-forge calls otherwise. An empty name is not needed there.
declare -A conda_names=(
  [g++]="gcc=13 gxx=13 binutils sysroot_linux-$(uname -m | sed s/x86_//)=2.28"
  [gfortran]=gfortran=13 [ninja-build]=ninja [libfmt-dev]=fmt [nlohmann-json3-dev]=nlohmann_json
  [libxxhash-dev]=xxhash [libcli11-dev]=cli11 [libsqlite3-dev]=libsqlite [libgtest-dev]=gtest
  [libgmock-dev]=gmock [librapidcheck-dev]=rapidcheck [libboost-context-dev]=libboost-devel
  [libxsmm-dev]=libxsmm [clang-tidy]=clang-tools [python3-dev]=python [python3-venv]=python
  [liblapack3]=liblapack [openmpi-bin]=openmpi [libopenmpi-dev]=openmpi [dpkg-dev]="" [file]=""
)
declare -A least_versions=([g++]=4:11 [cmake]=3.22)

# Runs apt-get, and waits up to ten minutes while another program holds one of its locks. Its own
# time-out does not cover that of `update`.
patient_apt() {
  local errors tries
  for ((tries = 0; tries < 120; ++tries)); do
    errors=$("${as_root[@]}" env LC_ALL=C DEBIAN_FRONTEND=noninteractive apt-get -qq "$@" 2>&1 >/dev/null) &&
      return
    [[ $errors == *"Could not get lock"* ]] || break
    ((tries > 0)) || echo "waiting for another program to finish with apt" >&2
    sleep 5
  done
  echo "$errors" >&2
  return 1
}

# A passing failure must not change the compiler for good.
apt_failed() {
  echo "apt is busy or failed, as it says above. Run this again later, or run \`mkdir -p build/env\`" \
    "first to take the compiler and libraries from conda-forge." >&2
  exit 1
}

# Fails if apt is not there, may not be used, or does not have the packages.
install_with_apt() {
  local package state missing=() as_root=()
  [[ ! -d build/env ]] && command -v apt-get >/dev/null || return 1
  for package in "$@"; do
    local least=${least_versions[$package]:-0~}
    state=$(dpkg-query -Wf '${db:Status-Status} ${Version}' "$package" 2>/dev/null)
    [[ $state == installed* ]] && dpkg --compare-versions "${state#* }" ge "$least" ||
      missing+=("$package (>= $least)")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    # A cluster reports those who try sudo without the right to it.
    [[ " $(id -nG) " =~ \ (sudo|admin|wheel)\  ]] || sudo -nl >/dev/null 2>&1 || return 1
    as_root=(sudo)
  fi
  echo "installing ${missing[*]%% *}" >&2
  patient_apt update || apt_failed
  patient_apt satisfy --simulate --no-install-recommends "${missing[@]}" || return 1
  patient_apt satisfy --no-install-recommends "${missing[@]}" || apt_failed
}

conda_into() {
  tools/conda.sh "$@" && return
  echo "apt cannot install what is missing here either. You can also provide GCC 11, CMake 3.22, fmt," \
    "nlohmann/json, xxHash, CLI11, SQLite and CUDA 12 or later, and run CMake as docs/install.md says." >&2
  exit 1
}

install_with_conda() {
  local package name all=() complete=true
  for package in "$@"; do
    for name in ${conda_names[$package]-$package}; do
      all+=("$name")
      compgen -G "build/env/conda-meta/${name%%=*}-[0-9]*.json" >/dev/null || complete=false
    done
  done
  if [[ ! -d build/env/conda-meta ]]; then
    conda_into build/env "${all[@]}"
    rm -rf build/CMakeCache.txt build/CMakeFiles # they name another compiler
  elif ! $complete; then
    conda_into build/env "${all[@]}"
  fi
}

# The major release of CUDA that the driver can load code from, or nothing without a driver.
driver_release() {
  local release
  release=$(nvidia-smi 2>/dev/null | sed -n 's/.*CUDA[A-Z ]* Version: *\([0-9]*\)\..*/\1/p') || true
  # CUDA 13 no longer compiles for GPUs before sm_75.
  if nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
    grep -E '^([1-6]\.|7\.[0-4])' >/dev/null; then
    release=12
  fi
  echo "$release"
}

# Of the first toolkit that cmake/cuda.cmake would find.
toolkit_release() {
  local root
  for root in build/cuda/root "${CUDA_HOME:-}" "${CUDA_PATH:-}" /usr/local/cuda /usr; do
    [[ -f $root/include/nvrtc.h && -f $root/include/cuda.h ]] || continue
    sed -n 's/^#define CUDA_VERSION \([0-9]*\)[0-9][0-9][0-9].*/\1/p' "$root/include/cuda.h"
    return
  done
  echo 0
}

fetch_cuda() {
  local release=$1 folder pip=(python3 -m pip install --quiet --no-deps --target build/cuda)
  rm -rf build/cuda
  mkdir -p build/cuda
  if ! install_with_apt python3-pip; then
    install_with_conda "${needed[@]}"
    conda_into build/cuda/env "cuda-version=$release" cuda-nvrtc-dev cuda-cudart-dev
    folder=env/targets/$(ls build/cuda/env/targets)
  elif ((release == 12)); then
    "${pip[@]}" nvidia-cuda-nvrtc-cu12==12.9.86 nvidia-cuda-runtime-cu12==12.9.79
    folder=nvidia/cuda_nvrtc
    cp -r build/cuda/nvidia/cuda_runtime/include build/cuda/$folder
  else
    "${pip[@]}" nvidia-cuda-nvrtc==13.0.88 nvidia-cuda-runtime==13.0.96
    folder=nvidia/cu13
  fi
  ln -s "$folder" build/cuda/root
  if [[ -f build/CMakeCache.txt ]]; then
    sed -i -E '/^SMMFORGE_(CUDA_INCLUDE|NVRTC)_DIR:/s/=.*/=NOTFOUND/' build/CMakeCache.txt
  fi
}

needed=(g++ cmake ninja-build libfmt-dev nlohmann-json3-dev libxxhash-dev libcli11-dev
  libsqlite3-dev "$@")
install_with_apt "${needed[@]}" || install_with_conda "${needed[@]}"

# With no driver, as on a login node, 12 is the release that any GPU node can use.
driver=$(driver_release)
toolkit=$(toolkit_release)
if ((toolkit < 12 || (driver >= 12 && toolkit > driver))); then
  fetch_cuda $((driver >= 13 ? 13 : 12))
fi
