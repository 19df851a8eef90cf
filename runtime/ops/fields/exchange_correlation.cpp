#include "runtime/ops/fields/exchange_correlation.hpp"

namespace smmforge::ops {

ExchangeCorrelation exchange_correlation(const fields::Functional& functional,
                                         std::span<const MeshField> densities,
                                         std::span<const Waves> waves, bool wants_potentials) {
  using kernel::functional::kSums;
  constexpr Index kMostParts = 8192;  // These are enough warps to fill any GPU several times.
  const Queue& queue = densities.front().queue();
  const Index points = densities.front().points();
  const int parts = static_cast<int>(
      std::min(kernel::ceil_div<Index>(points, 4 * Index{kernel::kWarpSize}), kMostParts));
  std::vector<double> sums(size_t{kSums} * parts);
  const Buffer device_sums = queue.scratch<double>(sums.size());
  kernel::functional::Arguments args{
      .functional = functional, .points = points, .sums = device_sums.as<double>(), .parts = parts};

  ExchangeCorrelation result;
  std::vector<MeshField> gradients;
  for (size_t spin = 0; spin < densities.size(); ++spin) {
    args.densities[spin] = densities[spin].values();
    args.potentials[spin] = result.potentials.emplace_back(queue, densities[spin].mesh()).values();
    if (!fields::needs_gradients(functional)) continue;
    const auto differentiate = [&](const Waves& density) {
      for (int axis = 0; axis < 3; ++axis)
        args.gradients[spin][axis] = gradients.emplace_back(density.derivative(axis)).values();
    };
    waves.empty() ? differentiate(densities[spin].waves()) : differentiate(waves[spin]);
  }
  queue.context->run(fields::functional_problem(functional, static_cast<int>(densities.size())),
                     args, queue.stream);
  if (!wants_potentials) result.potentials.clear();
  for (size_t spin = 0; spin < result.potentials.size() && !gradients.empty(); ++spin)
    add_divergence(result.potentials[spin], -1, std::span(gradients).subspan(3 * spin, 3));

  queue.backend().download(sums.data(), device_sums.as(), sums.size() * sizeof(double),
                           queue.stream);
  std::array<long double, kSums> totals{};
  for (size_t i = 0; i < sums.size(); ++i) totals.at(i % kSums) += sums[i];
  constexpr std::array kSumOfElement{1, 2, 3, 2, 4, 5, 3, 5, 6};
  result.energy = static_cast<double>(totals[0]);
  std::ranges::transform(kSumOfElement, result.virial.begin(),
                         [&](int sum) { return static_cast<double>(totals.at(sum)); });
  return result;
}

}  // namespace smmforge::ops
