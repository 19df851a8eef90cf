// The density matrix of a ring of sites whose bonds are strong and weak in turn, by purification.
// The ring has a gap, so the matrix stays sparse, and its energy is known in closed form.
#include <cmath>
#include <cstdio>
#include <smmforge_matrix.hpp>

namespace {

constexpr int kBlock = 8;
constexpr int kBlocks = 64;
constexpr int kSites = kBlock * kBlocks;
constexpr double kStrong = -1;
constexpr double kWeak = -0.4;

smmforge::BlockMatrix<double> hamiltonian(const smmforge::Context& context) {
  std::vector<double> dense(size_t{kSites} * kSites);
  for (int i = 0; i < kSites; ++i) {
    const int next = (i + 1) % kSites;
    dense[i + next * kSites] = dense[next + i * kSites] = i % 2 == 0 ? kStrong : kWeak;
  }
  const std::vector<int32_t> sizes(kBlocks, kBlock);
  return smmforge::BlockMatrix<double>::from_dense(context, {sizes, sizes, SMMFORGE_SYMMETRIC},
                                                   dense.data());
}

double exact_energy() {
  double sum = 0;
  for (int k = 0; k < kSites / 2; ++k)
    sum -= std::abs(kStrong + kWeak * std::polar(1.0, 4 * M_PI * k / kSites));
  return sum;
}

}  // namespace

int main() try {
  const smmforge::Context context;
  const auto h = hamiltonian(context);

  smmforge::Solver solver;
  solver.filter = 1e-9;
  solver.on_iteration = [](const smmforge_solver_report& report) {
    std::fprintf(stderr, "%s %2ld: error %.1e\n", report.method, report.iterations, report.error);
  };
  const auto p = solver.density(h, nullptr, kSites / 2);

  std::printf("%.4f electrons, energy %.6f (exact %.6f)\n", p.trace(), p.dot(h), exact_energy());
  std::fprintf(stderr, "%ld blocks, |P P - P| = %.1e\n", p.info().blocks, (p * p - p).norm());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
