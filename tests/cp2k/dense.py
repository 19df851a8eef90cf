#!/usr/bin/env python3
"""Compares CP2K's dense algebra and OT under `smmforge run` with stock.

usage: dense.py SMMFORGE PREFIX CASE... [OPTIONS]

PREFIX is an installation of CP2K. A case is named below, and `all` stands for all of them.
"""

from comparison import Case, Suite, main

KERNELS = "qs_ot_get_p qs_ot_get_orbitals qs_ot_get_derivative qs_ot_destroy"
COPIES = "copy_dbcsr_to_fm copy_fm_to_dbcsr"
EIGENSOLVER = "choose_eigv_solver cp_dbcsr_plus_fm_fm_t"

CASES = {
    "kinetic": Case("OUTER=1", f"{KERNELS} {COPIES} cp_fm_cholesky_invert cp_fm_uplo_to_full"),
    "all-cg-spin": Case(
        "PRECONDITIONER=FULL_ALL MINIMIZER=CG UKS=T MULTIPLICITY=3",
        f"{KERNELS} cp_fm_cholesky_reduce cp_dbcsr_sm_fm_multiply parallel_gemm_fm",
    ),
    "single-broyden": Case("PRECONDITIONER=FULL_SINGLE MINIMIZER=BROYDEN", KERNELS),
    "inverse-md": Case("PRECONDITIONER=FULL_SINGLE_INVERSE RUN=MD GUESS=PS STEPS=5", KERNELS),
    "overlap-geometry": Case("PRECONDITIONER=FULL_S_INVERSE RUN=GEO_OPT STEPS=5", KERNELS),
    "none-sd": Case("PRECONDITIONER=NONE MINIMIZER=SD", KERNELS),
    "converged": Case("PRECONDITIONER=FULL_ALL STEPS=60", KERNELS),
    "rotation": Case("ROTATION=T", "dbcsr_multiply qs_ot_destroy", "ROTATION"),
    "irac": Case("ALGORITHM=IRAC", "dbcsr_multiply qs_ot_destroy"),
    "smear": Case("SCF=SMEAR", f"{EIGENSOLVER} cp_fm_cholesky_restore"),
    "diis": Case("SCF=DIIS CHOLESKY=REDUCE STEPS=40", f"{EIGENSOLVER} cp_fm_symm"),
    "inverse": Case("SCF=DIIS CHOLESKY=INVERSE RUN=MD STEPS=4", "cp_fm_triangular_invert"),
    "lowdin": Case("SCF=SMEAR CHOLESKY=OFF UKS=T", EIGENSOLVER),
    "kpoints": Case("SCF=DIIS KPOINTS=4 STEPS=40", f"cp_cfm_geeig {COPIES}"),
    "kpoints-shared": Case("SCF=SMEAR KPOINTS=3 GROUP=0 STEPS=4", "cp_cfm_geeig"),
    "kpoints-real": Case("SCF=SMEAR KPOINTS=1 WAVES=REAL STEPS=4", "cp_fm_geeig"),
    # CP2K's own eigenvectors miss this bound too, by less than the tenfold at which it aborts.
    "check": Case("SCF=SMEAR CHECK=5.0E-16 STEPS=2", "cp_fm_cholesky_restore", "EPS_CHECK_DIAG"),
    # The same bound has cp_cfm_geeig forwarded, and so its parts are called.
    "complex-parts": Case(
        "SCF=SMEAR KPOINTS=3 CHECK=5.0E-16 STEPS=2",
        "cp_cfm_cholesky_decompose cp_cfm_triangular_invert cp_cfm_triangular_multiply",
        "EPS_CHECK_DIAG",
    ),
    "limits": Case("SCF=SMEAR STEPS=4", "dbcsr_multiply", "leaves it out", "products"),
    "random-limits": Case(
        "PRECONDITIONER=FULL_ALL STEPS=3", "dbcsr_multiply", client="random_limits", verifies=True
    ),
    # The gradient needs a Cholesky factor, so CP2K must take over in the middle of each step.
    "handed-back": Case(
        "PRECONDITIONER=FULL_ALL",
        "qs_ot_get_p qs_ot_get_orbitals",
        "not positive definite",
        client="failing_cholesky",
    ),
    "small": Case("STEPS=3", "", "too small to gain", "best"),
}

if __name__ == "__main__":
    main(Suite("dense", CASES, take="products,dense", more_steps=1))
