# shellcheck shell=bash
# Source this in the checkout. It selects the compiler and libraries that tools/setup.sh took from
# conda-forge, if it took any.
if [[ -d build/env ]]; then
  export PATH=$PWD/build/env/bin:$PATH CMAKE_PREFIX_PATH=$PWD/build/env CC=gcc CXX=g++ FC=gfortran
  # Its libraries may need a later libstdc++ than the compiler's own.
  export LDFLAGS=-L$PWD/build/env/lib
fi
