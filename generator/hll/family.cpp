#include "generator/hll/family.hpp"

#include <algorithm>

#include "generator/core/error.hpp"
#include "generator/core/sources.hpp"

namespace smmforge::hll {
namespace {

constexpr std::array<std::string_view, 5> kFunctions{"multiply", "sum_pieces", "fill",
                                                     "multiply_columns", "sum_pieces_of_columns"};
constexpr std::array<std::string_view, 5> kRowsNames{"any-rows", "short-rows", "medium-rows",
                                                     "long-rows", "uneven-rows"};
constexpr std::array<Field, 3> kHllFields{
    {{"operation", kFunctions}, {"type", kTypeNames}, {"rows", kRowsNames}}};

Operation operation_of(const Problem& problem) { return static_cast<Operation>(problem.values[0]); }
Type type_of(const Problem& problem) { return static_cast<Type>(problem.values[1]); }
Rows kind_of_rows(const Problem& problem) { return static_cast<Rows>(problem.values[2]); }
bool is_packed(const Problem& problem) {
  return operation_of(problem) == Operation::kMultiply && kind_of_rows(problem) == Rows::kUneven;
}
bool takes_columns(const Problem& problem) { return operation_of(problem) > Operation::kFill; }

// The operation on one vector that has the same kernel.
Operation kernel_of(const Problem& problem) {
  if (!takes_columns(problem)) return operation_of(problem);
  return operation_of(problem) == Operation::kMultiplyColumns ? Operation::kMultiply
                                                              : Operation::kSumPieces;
}

int shared_bytes(const Variant& variant) {
  const Config& c = variant.config;
  return is_packed(variant.problem) ? c[0] * c[1] * size_of(type_of(variant.problem)) : 0;
}

class HllFamily final : public FamilyOf<Arguments> {
 public:
  std::string_view name() const override { return "hll"; }
  std::span<const Field> fields() const override { return kHllFields; }

  std::vector<Tunable> tunables(const Problem& /*problem*/,
                                const DeviceInfo& device) const override {
    if (device.is_cpu()) return {};
    return {{{"threads"}, {256, 64, 128, 512}},
            {{"unroll"}, {4, 1, 2, 3, 5, 7, 8, 9}},
            {{"streams"}, {0, 1}}};
  }

  std::optional<std::string_view> conflict(const Variant& variant,
                                           const DeviceInfo& device) const override {
    constexpr int kMostShared = 48 << 10;
    if (device.is_cpu() || shared_bytes(variant) <= kMostShared) return std::nullopt;
    return "the products do not fit in shared memory";
  }

  Config heuristic(const Problem& problem, CallSize /*call_size*/,
                   const DeviceInfo& device) const override {
    if (device.is_cpu()) return {};
    if (takes_columns(problem)) return {128, type_of(problem) == Type::kC128 ? 2 : 4, 0};
    if (operation_of(problem) != Operation::kMultiply) return {128, 8, 0};
    if (is_packed(problem)) return {128, type_of(problem) == Type::kC128 ? 4 : 8, 1};
    const bool short_rows = kind_of_rows(problem) == Rows::kShort;
    return {256, short_rows && type_of(problem) != Type::kC128 ? 8 : 4, 1};
  }

  Variant generic(const Problem& problem, const DeviceInfo& device) const override {
    const Rows rows = is_packed(problem) ? Rows::kUneven : Rows::kAny;
    return Family::generic(hll::problem(operation_of(problem), type_of(problem), rows), device);
  }

  Program program(const Variant& variant) const override {
    const Config& c = variant.config;
    if (is_packed(variant.problem)) {
      const std::string function = text("multiply_packed<{}, {}, {}, {}>",
                                        name_of(type_of(variant.problem)), c[0], c[1], c[2] != 0);
      return make_program("hll", function, c[0], shared_bytes(variant));
    }
    const Operation operation = kernel_of(variant.problem);
    const std::string width = takes_columns(variant.problem) ? ", 4" : ", 1";
    const std::string function = text(
        "{}<{}, {}, {}{}{}>", kFunctions.at(static_cast<int>(operation)),
        name_of(type_of(variant.problem)), c[0], c[1], operation == Operation::kFill ? "" : width,
        operation == Operation::kMultiply ? text(", {}", c[2] != 0) : "");
    return make_program("hll", function, c[0], 0);
  }

  Grid grid(const Variant& variant, Residency /*residency*/, const Arguments& args) const override {
    const Matrix& m = args.matrix;
    const int threads = variant.config[0];
    const Operation operation = kernel_of(variant.problem);
    if (operation == Operation::kSumPieces)
      return {kernel::ceil_div(m.pieces, threads / kernel::kWarpSize)};
    if (operation == Operation::kMultiply) return {kernel::ceil_div(m.rows, threads)};
    const int64_t lanes = kernel::round_up<int64_t>(m.rows, m.hack_size) * m.lanes_to_fill();
    return {static_cast<int>(kernel::ceil_div<int64_t>(lanes, threads)),
            std::clamp(m.longest_row / 4096, 1, 16)};
  }

  void run_on_cpu(const Variant& variant, const DeviceInfo& device, const Arguments& args,
                  ThreadPool& pool) const override {
    hll::run_on_cpu(operation_of(variant.problem), type_of(variant.problem), device.isa, args,
                    pool);
  }
};

}  // namespace

const FamilyOf<Arguments>& family() {
  static const auto& instance = *new HllFamily;
  return instance;
}

}  // namespace smmforge::hll
