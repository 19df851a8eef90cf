#include "generator/cpu/functor_family.hpp"

#include "generator/cpu/thread_pool.hpp"

namespace smmforge {
namespace {

constexpr int kIndexThreads = 256;

}  // namespace

FunctorFamily::FunctorFamily(std::string_view folder, Kernels kernels,
                             std::vector<FunctorInfo> functors)
    : folder_(folder), kernels_(kernels), functors_(std::move(functors)) {
  for (const FunctorInfo& functor : functors_) names_.push_back(functor.name);
  // Stored records call a functor a "step".
  fields_ = {{{"step", names_}, {"type", kTypeNames}}};
}

TypedProblem<kernel::Items> FunctorFamily::problem(int functor, Type type) const {
  return kernels_ == Kernels::kOne ? problem_with({})
                                   : problem_with({functor, static_cast<int>(type)});
}

std::vector<Problem> FunctorFamily::problems(Type type) const {
  std::vector<Problem> all(kernels_ == Kernels::kOne ? 1 : names_.size());
  for (int functor = 0; functor < std::ssize(all); ++functor) all[functor] = problem(functor, type);
  return all;
}

std::span<const Field> FunctorFamily::fields() const {
  return std::span(fields_).first(kernels_ == Kernels::kOne ? 0 : fields_.size());
}

// None of the tunables changes the order of any sum.
std::vector<Tunable> FunctorFamily::tunables(const Problem& /*problem*/,
                                             const DeviceInfo& device) const {
  if (device.is_cpu() || kernels_ == Kernels::kOne) return {};
  return {{{"warps"}, {4, 2, 8}},
          {{"unroll"}, {8, 2, 4, 6, 12}},
          {{"occupancy"}, {1, 4, 6, 8, 10, 12}}};
}

std::optional<std::string_view> FunctorFamily::conflict(const Variant& variant,
                                                        const DeviceInfo& device) const {
  if (variant.config[0] * variant.config[2] > device.most_warps()) return "too many warps";
  if (!device.is_cpu() && shared_bytes_of(variant) * variant.config[2] > device.shared_bytes)
    return "too much shared memory";
  return std::nullopt;
}

Config FunctorFamily::heuristic(const Problem& problem, CallSize /*call_size*/,
                                const DeviceInfo& device) const {
  if (device.is_cpu() || kernels_ == Kernels::kOne) return {};
  const FunctorInfo& functor = functors_.at(problem.values[0]);
  Config config{4, 6, functor.is_lean && device.most_warps() >= 40 ? 10 : 8};
  if (functor.shared_bytes > 0) config = {4, 12, 6};
  if (static_cast<Type>(problem.values[1]) == Type::kC128) config = {4, 4, 6};
  // A GPU with little shared memory holds fewer thread blocks.
  for (const int fewer : {6, 4, 1}) {
    if (conflict({problem, config}, device)) config[2] = fewer;
  }
  return config;
}

int FunctorFamily::shared_bytes_of(const Variant& variant) const {
  return variant.config[0] * functors_.at(variant.problem.values[0]).shared_bytes;
}

Program FunctorFamily::program(const Variant& variant) const {
  const bool one = kernels_ == Kernels::kOne;
  const int threads = one ? kIndexThreads : variant.config[0] * kernel::kWarpSize;
  const std::string function = text(
      "run_items<Functors, {}, {}, {}, {}>", kTypeNames.at(variant.problem.values[1]),
      one ? kernel::kAnyFunctor : variant.problem.values[0], threads, one ? 1 : variant.config[1]);
  return make_program(folder_, function, threads, one ? 0 : shared_bytes_of(variant),
                      one ? 1 : variant.config[2]);
}

Grid FunctorFamily::grid(const Variant& variant, Residency /*residency*/,
                         const kernel::Items& args) const {
  const kernel::Index threads =
      kernels_ == Kernels::kOne ? kIndexThreads : variant.config[0] * kernel::kWarpSize;
  return {static_cast<int>(kernel::ceil_div(args.count * args.lanes, threads))};
}

void FunctorFamily::run_on_cpu(const Variant& variant, const DeviceInfo& /*device*/,
                               const kernel::Items& args, ThreadPool& pool) const {
  constexpr double kLanesPerThread = 8192;
  pool.run_over(args.count, static_cast<double>(args.count) * args.lanes / kLanesPerThread,
                [&](int64_t begin, int64_t end) {
                  functors_[args.functor].on_cpu(args, static_cast<Type>(variant.problem.values[1]),
                                                 begin, end);
                });
}

}  // namespace smmforge
