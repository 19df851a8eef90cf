#!/usr/bin/env bash
# package.sh [PYTHON_VERSION]: makes a wheel and a tarball in build/packages that need only glibc
# 2.28. The compiler is conda-forge's GCC 11, so it needs micromamba, mamba or conda, and no root.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${1:-3.12}
machine=$(uname -m)
work=$PWD/build/portable-$python
out=$PWD/build/packages

# Later builds of SQLite load ICU.
tools/conda.sh "$work/env" gcc=11 gxx=11 binutils "sysroot_linux-${machine#x86_}=2.28" cmake ninja \
  patchelf fmt nlohmann_json xxhash cli11 libsqlite=3.46 "python=$python" pip
export PATH=$work/env/bin:$PATH CMAKE_PREFIX_PATH=$work/env CC=gcc CXX=g++
export LDFLAGS='-static-libstdc++ -static-libgcc'
pip install --quiet auditwheel
# Otherwise every library would look for its dependencies in this folder.
sed -i 's|%{!static:-rpath [^}]*}||' "$(gcc -print-file-name=specs)"

rm -rf "$work"/{cmake,wheel,tree}
pip wheel --quiet --no-deps --wheel-dir "$work/wheel" . -C build-dir="$work/cmake" -C build.targets=all
LD_LIBRARY_PATH=$work/env/lib auditwheel repair --plat "manylinux_2_28_$machine" --only-plat \
  --wheel-dir "$out" "$work"/wheel/*.whl

version=$(sed -n 's/^project(smmforge VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
name=smmforge-$version-$machine
tree=$work/tree/$name
cmake --install "$work/cmake" --strip --prefix "$tree" >/dev/null
# In a folder of its own, so that it never serves a program that has our lib on its path.
install -D "$work/env/lib/libsqlite3.so.0" "$tree/libexec/libsqlite3.so.0"
# shellcheck disable=SC2016  # the loader expands it
patchelf --set-rpath '$ORIGIN/../libexec' "$tree/bin/smmforge"
tar -C "$work/tree" -czf "$out/$name.tar.gz" "$name"
ls "$out"
