#include "generator/cpu/item_family.hpp"

#include "generator/cpu/thread_pool.hpp"

namespace smmforge {
namespace {

constexpr int kIndexThreads = 256;

}  // namespace

ItemFamily::ItemFamily(std::string_view folder, Kernels kernels, std::vector<StepInfo> steps)
    : folder_(folder), kernels_(kernels), steps_(std::move(steps)) {
  for (const StepInfo& step : steps_) names_.push_back(step.name);
  fields_ = {{{"step", names_}, {"type", kTypeNames}}};
}

TypedProblem<kernel::Items> ItemFamily::problem(int step, Type type) const {
  return kernels_ == Kernels::kOne ? problem_with({})
                                   : problem_with({step, static_cast<int>(type)});
}

std::vector<Problem> ItemFamily::problems(Type type) const {
  std::vector<Problem> all(kernels_ == Kernels::kOne ? 1 : names_.size());
  for (int step = 0; step < std::ssize(all); ++step) all[step] = problem(step, type);
  return all;
}

std::span<const Field> ItemFamily::fields() const {
  return std::span(fields_).first(kernels_ == Kernels::kOne ? 0 : fields_.size());
}

// None changes the order of any sum.
std::vector<Tunable> ItemFamily::tunables(const Problem& /*problem*/,
                                          const DeviceInfo& device) const {
  if (device.is_cpu() || kernels_ == Kernels::kOne) return {};
  return {{{"warps"}, {4, 2, 8}},
          {{"unroll"}, {8, 2, 4, 6, 12}},
          {{"occupancy"}, {1, 4, 6, 8, 10, 12}}};
}

std::optional<std::string_view> ItemFamily::conflict(const Variant& variant,
                                                     const DeviceInfo& device) const {
  if (variant.config[0] * variant.config[2] > device.most_warps()) return "too many warps";
  return std::nullopt;
}

Config ItemFamily::heuristic(const Problem& problem, CallSize /*call_size*/,
                             const DeviceInfo& device) const {
  if (device.is_cpu() || kernels_ == Kernels::kOne) return {};
  if (static_cast<Type>(problem.values[1]) == Type::kC128) return {4, 4, 6};
  return {4, 6, steps_.at(problem.values[0]).is_lean && device.most_warps() >= 40 ? 10 : 8};
}

Program ItemFamily::program(const Variant& variant) const {
  const bool one = kernels_ == Kernels::kOne;
  const int threads = one ? kIndexThreads : variant.config[0] * kernel::kWarpSize;
  const std::string function = text(
      "run_items<Steps, {}, {}, {}, {}>", kTypeNames.at(variant.problem.values[1]),
      one ? kernel::kAnyStep : variant.problem.values[0], threads, one ? 1 : variant.config[1]);
  return make_program(folder_, function, threads, 0, one ? 1 : variant.config[2]);
}

Grid ItemFamily::grid(const Variant& variant, Residency /*residency*/,
                      const kernel::Items& args) const {
  const kernel::Index threads =
      kernels_ == Kernels::kOne ? kIndexThreads : variant.config[0] * kernel::kWarpSize;
  return {static_cast<int>(kernel::ceil_div(args.count * args.lanes, threads))};
}

void ItemFamily::run_on_cpu(const Variant& variant, const DeviceInfo& /*device*/,
                            const kernel::Items& args, ThreadPool& pool) const {
  constexpr double kLanesPerThread = 8192;
  pool.run_over(args.count, static_cast<double>(args.count) * args.lanes / kLanesPerThread,
                [&](int64_t begin, int64_t end) {
                  steps_[args.step].on_cpu(args, static_cast<Type>(variant.problem.values[1]),
                                           begin, end);
                });
}

}  // namespace smmforge
