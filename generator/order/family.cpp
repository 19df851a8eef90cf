#include "generator/order/family.hpp"

#include "generator/core/fixed_family.hpp"
#include "generator/core/sources.hpp"

namespace smmforge::order {
namespace {

using kernel::order::kTile;

constexpr std::array<std::string_view, 2> kSteps{"find_bounds", "place_entries"};
constexpr std::array<Field, 1> kFields{{{"step", kSteps}}};

class OrderFamily final : public FixedFamily {
 public:
  std::string_view name() const override { return "order"; }
  std::span<const Field> fields() const override { return kFields; }

  Program program(const Variant& variant) const override {
    const int step = variant.problem.values[0];
    return make_program("order", kSteps.at(step), step == 0 ? kernel::kWarpSize : kTile,
                        kTile * sizeof(int));
  }

  Grid grid(const Variant& /*variant*/, Residency /*residency*/, const void* args) const override {
    return {kernel::ceil_div(static_cast<const Arguments*>(args)->count, kTile)};
  }
};

}  // namespace

std::array<Problem, 2> steps() {
  static const auto& family = *new OrderFamily;
  return {{{&family, {0}}, {&family, {1}}}};
}

}  // namespace smmforge::order
