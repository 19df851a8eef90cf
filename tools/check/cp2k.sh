#!/usr/bin/env bash
# Runs conda-forge's CP2K as it is and under `smmforge run`, on the CPU back end, and compares the
# two. It needs the build of tools/test.sh and micromamba, and downloads CP2K into build/cp2k once.
# With SHARED_DIR set it runs that folder's sample inputs too.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools/setup.sh python3 python3-venv iproute2

install() {
  [[ -x build/cp2k/$1/bin/cp2k.psmp ]] || tools/conda.sh "build/cp2k/$1" "${@:2}"
}
install 2024.2 'cp2k=2024.2=*openmpi*'
glibc='sysroot_linux-64=2.39=he3f20f0*'
install 2026.2 'cp2k=2026.2=mpi_openmpi*' "$glibc"

# shellcheck disable=SC2016  # the inner shell expands them
{
  if [[ -n ${SHARED_DIR:-} ]]; then
    echo 2024.2 ls-trs4 ls-xtb
    echo 2024.2 ls-trs4-atomic ls-sign
    echo 2024.2 sample-ot rpa
  fi
  echo 2024.2 trs4 spin tc2 sign md ot rtp-density
  echo 2026.2 trs4 tc2 sign3 rtp
} | xargs -L 1 -P "$(nproc)" sh -c 'tests/cp2k/check.py build/bin/smmforge "build/cp2k/$0" "$@"'

check() { tests/cp2k/check.py build/bin/smmforge "build/cp2k/$1" "${@:2}"; }
check 2026.2 trs4 --ranks 2 --pool 1
check 2024.2 md --ranks 3
check 2024.2 sign --ranks 4 --pool 2
check 2024.2 trs4 --ranks 2 --pool 1 --without-gpu 1
check 2024.2 trs4 --ranks 2 --take best
check 2026.2 tc2 --ranks 2 --pool 1 --verify
check 2024.2 sign --verify

dense() { tests/cp2k/dense.py build/bin/smmforge "build/cp2k/$1" "${@:2}"; }
dense 2026.2 all
dense 2024.2 kinetic all-cg-spin diis kpoints kpoints-shared complex-parts --ranks 2 --verify
dense 2024.2 inverse-md kpoints --ranks 4
dense 2026.2 all-cg-spin --ranks 4 --pool 2

{
  echo 2026.2 all
  if [[ -n ${SHARED_DIR:-} ]]; then echo 2024.2 oxide; fi
  echo 2024.2 skewed-spin tpss kpoints gapw
} | xargs -L 1 -P "$(nproc)" sh -c "tests/cp2k/grids.py build/bin/smmforge build/cp2k/\$0 \$*"
grids() { tests/cp2k/grids.py build/bin/smmforge "build/cp2k/$1" "${@:2}"; }
grids 2024.2 pbe halos-skewed changing-cell --ranks 2 --take all
grids 2026.2 halos f-functions --ranks 2 --pool 1 --verify
grids 2024.2 halos --ranks 4 --pool 2

# These start and end whole jobs as clusters do.
[[ -x build/cp2k/python/bin/pytest ]] ||
  { python3 -m venv build/cp2k/python && build/cp2k/python/bin/pip install --quiet pytest; }
for release in 2024.2 2026.2; do
  SMMFORGE_COMMAND=build/bin/smmforge CP2K_PREFIX=build/cp2k/$release \
    build/cp2k/python/bin/pytest --quiet -rs -p no:cacheprovider tests/cp2k
done

# conda-forge compiled its one build with MPICH for Zen 4. MPICH spins while it waits, so it gets no
# more ranks than the smallest machine has cores.
if grep -qw avx512_bf16 /proc/cpuinfo && grep -qw avx512_vbmi2 /proc/cpuinfo; then
  install 2026.2-mpich 'cp2k=2026.2=mpi_mpich*' "$glibc"
  check 2026.2-mpich trs4 --ranks 2 --pool 1
else
  echo "skipped CP2K with MPICH, whose build needs instructions that this processor lacks"
fi
