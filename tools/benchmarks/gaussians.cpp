// How the time and the memory of Gaussians on grids grow with the number of atoms. The system is a
// liquid of repeated cells with products of degree 2, which are the commonest in water.
//
//   smmforge-gaussians [CELLS...]     Each is a number of cells along one axis.
#include <cstdio>

#include "generator/core/words.hpp"
#include "tuning/timing/runner.hpp"
#include "tuning/timing/timer.hpp"
#include "tuning/workloads/gaussian_workload.hpp"

namespace {

using namespace smmforge;

double median_milliseconds(const ops::Queue& queue, const std::function<void()>& body) {
  std::vector<double> times(7);
  for (double& time : times) {
    queue.wait();
    time = seconds_of([&] {
      body();
      queue.wait();
    });
  }
  return median(times) * 1e3;
}

void measure(const ops::Queue& queue, int cells) {
  const ops::Context& context = *queue.context;
  const GaussianRecipe recipe =
      repeated_cell(liquid_cell(gaussians::Cell::kOrthorhombic, 2), cells);
  const std::array clients{ops::ClientTasks{recipe.tasks, {0}, recipe.length}};
  std::optional<ops::GaussianList> list;
  const double listing = median_milliseconds(
      queue, [&] { list.emplace(context, recipe.system, clients, queue.stream); });
  ops::Storage storage(queue);
  double* const blocks = storage.zeros<double>(list->length());
  double* const grids = storage.zeros<double>(list->points());
  const double collocation = median_milliseconds(
      queue, [&] { list->collocate(context, false, blocks, grids, queue.stream); });
  const double integration = median_milliseconds(
      queue, [&] { list->integrate(context, false, grids, {blocks}, queue.stream); });
  std::puts(text("{:8} {:9} {:10} {:8.0f} {:8.2f} {:12.2f} {:12.2f}", recipe.system.atoms.size(),
                 recipe.tasks.size(), list->visits(), static_cast<double>(list->bytes()) / 1e6,
                 listing, collocation, integration)
                .c_str());
}

}  // namespace

int main(int count, char** words) try {
  Settings settings = Settings::from_environment();
  settings.backend = settings.backend.value_or(BackendKind::kCuda);
  settings.jit = Jit::kSync;
  const std::unique_ptr<Device> device = open_device(settings, 0);
  const ops::Context context(settings);
  context.backend->keep_more_memory(nullptr);
  const ops::Queue queue{&context, context.backend->own_stream(nullptr), Lifetime::kOwnStream};
  std::vector<int> sizes;
  for (const char* word : std::span(words + 1, count - 1)) {
    sizes.push_back(parse_number<int>(word).value_or(0));
    if (sizes.back() < 1 || sizes.back() > 100)
      refuse("'{}' is not a number of cells from 1 to 100", word);
  }
  std::puts("   atoms     tasks     visits       MB  list ms collocate ms integrate ms");
  for (const int cells : sizes.empty() ? std::vector{13, 28} : sizes) measure(queue, cells);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
