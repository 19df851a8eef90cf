#!/usr/bin/env python3
"""Compares CP2K's Gaussians on grids and its plane waves under `smmforge run` with stock.

usage: grids.py SMMFORGE PREFIX CASE... [OPTIONS]

PREFIX is an installation of CP2K. A case is named below, and `all` stands for all that need no
outside input.
"""

from comparison import Case, Suite, main

GRIDS = "grid_collocate_task_list grid_integrate_task_list"
TRANSFERS = "density_rs2pw potential_pw2rs fft_wrap_pw1pw2"
CHAIN = f"{GRIDS} {TRANSFERS} xc_vxc_pw_create pw_poisson_solve"
INNER = f"{GRIDS} {TRANSFERS} xc_pw_gradient xc_pw_divergence"
SKEWED = "ANGLES=80,105,70"
VACUUM = "PERIODIC=NONE STRESS=NONE SIDES=8,8,8 CUTOFF=60"
VARIANT = "SHORTCUT=0 FUNCTIONAL=VARIANT VARIANT"
HALOS = "LAYOUT=DISTRIBUTED SIDES=4.6,4.8,16 REACH=1.0E-4"

CASES = {
    "pbe": Case("", f"{CHAIN} xc_exc_calc"),
    "skewed-spin": Case(f"{SKEWED} UKS=T", CHAIN),
    "f-functions": Case("O_BASIS=TZV2PX-MOLOPT-GTH STEPS=2 REACH=1.0E-3", CHAIN),
    "pade": Case("FUNCTIONAL=PADE LEVELS=1", CHAIN),
    "pade-spin-vacuum": Case(f"FUNCTIONAL=PADE UKS=T {VACUUM} POISSON=ANALYTIC", CHAIN),
    "pbe-spin-vacuum": Case(f"UKS=T {VACUUM} POISSON=MT", CHAIN),
    "blyp-odd": Case("FUNCTIONAL=BLYP SIDES=4.5,4.9,6.1", CHAIN),
    "blyp-spin-wavelet": Case(f"FUNCTIONAL=BLYP UKS=T {VACUUM} POISSON=WAVELET", GRIDS, "Poisson"),
    "revpbe": Case(f"{VARIANT}=REVPBE", CHAIN),
    "pbesol-spin": Case(f"{VARIANT}=PBESOL UKS=T", CHAIN),
    "core-correction": Case("POTENTIALS=NLCC_POTENTIALS POTENTIAL=GTH-NLCC-PBE", CHAIN),
    "tpss": Case(f"FUNCTIONAL=TPSS {SKEWED} STEPS=3", INNER),
    "r2scan-spin": Case("SHORTCUT=0 FUNCTIONAL=R2SCAN UKS=T STEPS=3", INNER),
    "kpoints": Case(f"KPOINTS=3 OT=F MIXING=T {SKEWED}", CHAIN),
    "gapw": Case("METHOD=GAPW STRESS=NONE STEPS=3", f"{GRIDS} {TRANSFERS}"),
    "all-electron": Case(
        "STRESS=NONE METHOD=GAPW POTENTIAL=ALL H_BASIS=6-31G* O_BASIS=6-31G* OT=F STEPS=2", GRIDS
    ),
    "md": Case("RUN=MD STEPS=3", CHAIN),
    "changing-cell": Case("RUN=MD ENSEMBLE=NPE_F STEPS=3 ANGLES=88,91,92", CHAIN),
    "halos": Case(HALOS, CHAIN),
    "halos-skewed": Case(f"{HALOS} ANGLES=85,95,80", CHAIN),
    "grids-alone": Case(HALOS, GRIDS, take="grids"),
    "waves-alone": Case(HALOS, TRANSFERS, take="waves"),
    # The levels are first kept on the GPU, and must then be made again for CP2K.
    "splines": Case("SPLINES=T INTERPOLATOR=SPLINE3", GRIDS, "splines"),
    "back-end": Case("BACKEND=REFERENCE STEPS=2", TRANSFERS, "chooses a back end"),
    "oxide": Case("", CHAIN, sample="oxide"),
}

if __name__ == "__main__":
    main(Suite("grids", CASES, take="grids,waves", more_steps=0))
