#include "generator/chores/family.hpp"

namespace smmforge::chores {
namespace {

using namespace kernel::chores;

constexpr auto kSteps = std::to_array<std::string_view>(
    {"pack<f64>", "pack<f32>", "pack<c64>", "pack<c128>", "combine<f64>", "combine<f32>",
     "combine<c64>", "combine<c128>", "scale<f64>", "scale<f32>", "scale<c64>", "scale<c128>",
     "sift"});

struct Steps final : StepFamily<Arguments> {
  Steps() : StepFamily("chores", kSteps, kThreads) {}

  int blocks(int number, const Arguments& args) const override {
    constexpr std::array kEach{1, 1, kThreads / kernel::kWarpSize, kThreads};
    return kernel::ceil_div(args.count, kEach.at(number / kTypes.size()));
  }
};

}  // namespace

const StepFamily<Arguments>& family() {
  static const auto& instance = *new Steps;
  return instance;
}

}  // namespace smmforge::chores
