#include "generator/transpose/family.hpp"

#include <algorithm>

#include "generator/core/error.hpp"
#include "generator/core/sources.hpp"
#include "generator/cpu/thread_pool.hpp"

namespace smmforge::transpose {
namespace {

using kernel::transpose::kGenericStageBytes;
using kernel::transpose::Specialisation;

constexpr std::array<Field, 3> kFields{{{"m"}, {"n"}, {"type", kTypeNames}}};

Type type_of(const Problem& problem) { return static_cast<Type>(problem.values[2]); }

// The third tunable is not a choice: it says whether a block fits in the device's shared memory.
Specialisation specialisation_of(const Variant& variant) {
  const int rows = variant.problem.values[0];
  const int cols = variant.problem.values[1];
  Specialisation spec{rows, cols, variant.config[0], variant.config[1], kGenericStageBytes};
  if (rows == 0) return spec;
  const int together = std::max(1, spec.threads * spec.unroll / (rows * cols));
  const size_t bytes = together * stage_bytes(rows, cols, type_of(variant.problem));
  spec.stage_bytes =
      variant.config[2] != 0 ? static_cast<int>(std::min(bytes, size_t{1} << 30)) : 0;
  return spec;
}

template <class T>
void transpose_on_cpu(const Arguments& args, ThreadPool& pool) {
  constexpr double kBytesPerThread = 2e5;
  constexpr int kStrip = 16;
  const size_t size = size_t{1} * args.rows * args.cols;
  const double wanted = static_cast<double>(size * sizeof(T)) * args.count / kBytesPerThread;
  const int most =
      static_cast<int>(std::clamp<double>(wanted, 1, std::min(pool.size(), args.count)));
  std::vector<T> stages(size * most);
  pool.run(most, [&](int part, int parts) {
    T* stage = &stages[size * part];
    for (int64_t i = int64_t{args.count} * part / parts;
         i < int64_t{args.count} * (part + 1) / parts; ++i) {
      T* block = static_cast<T*>(args.data) + args.offsets[i];
      std::copy_n(block, size, stage);
      for (int first = 0; first < args.cols; first += kStrip) {
        for (int row = 0; row < args.rows; ++row) {
          for (int col = first; col < std::min(first + kStrip, args.cols); ++col) {
            block[col + row * args.cols] = stage[row + col * args.rows];
          }
        }
      }
    }
  });
}

class TransposeFamily final : public FamilyOf<Arguments> {
 public:
  std::string_view name() const override { return "transpose"; }
  std::span<const Field> fields() const override { return kFields; }

  std::vector<Tunable> tunables(const Problem& problem, const DeviceInfo& device) const override {
    if (device.is_cpu()) return {};
    return {{{"threads"}, {256, 64, 128, 512, 1024}},
            {{"unroll"}, {4, 2, 6, 8, 12, 16}},
            {{"shared"}, {fits(problem, device) ? 1 : 0}}};
  }

  std::optional<std::string_view> conflict(const Variant& variant,
                                           const DeviceInfo& device) const override {
    if (device.is_cpu()) return std::nullopt;
    const Specialisation spec = specialisation_of(variant);
    if (spec.stage_bytes > device.shared_bytes) return "too much shared memory";
    if (spec.threads * spec.unroll * size_of(type_of(variant.problem)) > 96 << 10) {
      return "too many registers";
    }
    return std::nullopt;
  }

  Config heuristic(const Problem& problem, CallSize /*call_size*/,
                   const DeviceInfo& device) const override {
    if (device.is_cpu()) return {};
    const int bytes = size_of(type_of(problem));
    const int size = problem.values[0] * problem.values[1];
    const int threads = size == 0 || size > 32768 / bytes ? 512 : (size > 8192 / bytes ? 256 : 128);
    return {threads, bytes == 16 ? 4 : 8, fits(problem, device) ? 1 : 0};
  }

  Variant generic(const Problem& problem, const DeviceInfo& device) const override {
    return Family::generic(transpose::problem(0, 0, type_of(problem)), device);
  }

  Program program(const Variant& variant) const override {
    const Specialisation p = specialisation_of(variant);
    const std::string function = text(
        "transpose_blocks<{}, Specialisation{{.rows = {}, .cols = {}, .threads = {}, .unroll = {}, "
        ".stage_bytes = {}}}>",
        name_of(type_of(variant.problem)), p.rows, p.cols, p.threads, p.unroll, p.stage_bytes);
    return make_program("transpose", function, p.threads, p.stage_bytes);
  }

  Grid grid(const Variant& variant, Residency /*residency*/, const Arguments& args) const override {
    const int group = blocks_per_stage(specialisation_of(variant), args.rows, args.cols,
                                       size_of(type_of(variant.problem)));
    return {group > 0 ? kernel::ceil_div(args.count, group) : args.spills};
  }

  void run_on_cpu(const Variant& variant, const DeviceInfo& /*device*/, const Arguments& args,
                  ThreadPool& pool) const override {
    with_type(type_of(variant.problem), [&]<class T>(T) { transpose_on_cpu<T>(args, pool); });
  }

 private:
  static bool fits(const Problem& problem, const DeviceInfo& device) {
    return stage_bytes(problem.values[0], problem.values[1], type_of(problem)) <=
           static_cast<size_t>(device.shared_bytes);
  }
};

}  // namespace

const FamilyOf<Arguments>& family() {
  static const auto& instance = *new TransposeFamily;
  return instance;
}

}  // namespace smmforge::transpose
