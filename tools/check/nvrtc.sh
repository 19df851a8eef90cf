#!/usr/bin/env bash
# Compiles every family with NVRTC 12.0, the oldest that is supported. It needs tools/test.sh's build.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools/setup.sh python3-pip
oldest=$PWD/build/nvrtc-12.0
[[ -d $oldest ]] || python3 -m pip install --quiet --no-deps --target "$oldest" nvidia-cuda-nvrtc-cu12==12.0.140
export SMMFORGE_NVRTC=$oldest/nvidia/cuda_nvrtc/lib/libnvrtc.so.12
build/bin/smmforge info | grep '^nvrtc  *12\.0 '
build/bin/smmforge-tests --gtest_brief=1 --gtest_filter='*EveryTemplate.Compiles/90:UserKernel.*:DeviceHeader.*'
