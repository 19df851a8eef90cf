/* The density matrix of a ring of sites at a temperature, over MPI. Each rank makes some rows. */
#include <math.h>
#include <mpi.h>
#include <smmforge.h>
#include <stdio.h>

enum { kSites = 120 };

static void must(smmforge_status status) {
  if (status == SMMFORGE_OK) return;
  fprintf(stderr, "%s\n", smmforge_last_error());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  int32_t sizes[kSites];
  int32_t starts[kSites + 1] = {0};
  int32_t columns[2 * kSites];
  double values[2 * kSites];
  int count = 0;
  for (int site = 0; site < kSites; starts[++site] = count) {
    sizes[site] = 1;
    for (int step = -1; step <= 1 && site % ranks == rank; step += 2) {
      columns[count] = (site + step + kSites) % kSites;
      values[count++] = -0.5;
    }
  }
  const smmforge_matrix_shape shape = {
      .struct_size = sizeof shape, .rows = kSites, .row_sizes = sizes};
  const smmforge_block_csr rows = {
      .struct_size = sizeof rows, .row_starts = starts, .columns = columns, .values = values};
  smmforge_context* context = NULL;
  smmforge_matrix* own = NULL;
  smmforge_matrix* h = NULL;
  must(smmforge_create(NULL, &context));
  must(smmforge_matrix_from_blocks(context, &shape, &rows, NULL, &own));
  must(smmforge_matrix_distribute(own, MPI_Comm_c2f(MPI_COMM_WORLD), 0, &h));

  const smmforge_matrix* hamiltonians[] = {h};
  const smmforge_density_problem problem = {.struct_size = sizeof problem,
                                            .count = 1,
                                            .h = hamiltonians,
                                            .occupied = 60.5,
                                            .temperature = 0.1};
  smmforge_solver_report report = {.struct_size = sizeof report};
  smmforge_matrix* p = NULL;
  double energy[2];
  must(smmforge_matrix_densities(&problem, NULL, &p, NULL, &report));
  must(smmforge_matrix_dot(p, h, energy));

  double exact = 0;
  for (int k = 0; k < kSites; ++k) {
    const double level = -cos(2 * acos(-1) * k / kSites);
    exact += level / (1 + exp((level - report.chemical_potential) / problem.temperature));
  }
  if (rank == 0)
    printf("%.5f electrons, energy %.6f, exact %.6f\n", report.occupied, energy[0], exact);

  smmforge_matrix_destroy(p);
  smmforge_matrix_destroy(h);
  smmforge_matrix_destroy(own);
  smmforge_destroy(context);
  return MPI_Finalize();
}
