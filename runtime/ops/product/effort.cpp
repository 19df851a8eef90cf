#include "runtime/ops/product/effort.hpp"

#include <algorithm>
#include <cmath>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"

namespace smmforge::ops::product {
namespace {

constexpr double kCyclesASecond = 1.75e9;
constexpr double kMemoryBytesACycle = 11;  // for each multiprocessor
constexpr double kBusBytesASecond = 1e10;
constexpr double kSecondsToLaunch = 3e-6;
constexpr double kSecondsToCross = 5e-4;

constexpr auto kCounts = std::to_array<std::pair<std::string_view, double Effort::*>>({
    {"flops", &Effort::flops},
    {"l2_bytes", &Effort::l2_bytes},
    {"issue_cycles", &Effort::issue_cycles},
    {"memory_bytes", &Effort::memory_bytes},
    {"launches", &Effort::launches},
    {"parallel", &Effort::parallel},
    {"m", &Effort::m},
    {"n", &Effort::n},
    {"k", &Effort::k},
    {"evenness", &Effort::evenness},
    {"run", &Effort::run},
    {"neighbours", &Effort::neighbours},
});

double flops_a_cycle(Type type, const DeviceInfo& gpu) {
  if (gpu.has_fast_tensor_fp64()) return gpu.arch == 90 ? kFlopsACycle : kFlopsACycle / 2;
  if (!is_double(type)) return kFlopsACycle;
  return gpu.arch == 60 || gpu.arch == 70 ? kFlopsACycle / 4 : kFlopsACycle / 64;
}

// In seconds. The first three overlap, but not perfectly.
struct Terms {
  Terms(const Effort& effort, const DeviceInfo& gpu) {
    const bool crosses = effort.way == Way::kCrossing;
    const double pace =
        kCyclesASecond * std::clamp<double>(effort.parallel, 1.0 / 16, gpu.multiprocessors);
    arithmetic = effort.flops / flops_a_cycle(effort.type, gpu) / pace;
    loading = effort.l2_bytes / kL2BytesACycle / pace;
    issuing = effort.issue_cycles / pace;
    memory =
        effort.memory_bytes /
        (crosses ? kBusBytesASecond : kMemoryBytesACycle * gpu.multiprocessors * kCyclesASecond);
    fixed = crosses ? kSecondsToCross : effort.launches * kSecondsToLaunch;
    all = std::cbrt(std::pow(arithmetic, 3) + std::pow(loading, 3) + std::pow(issuing, 3)) +
          memory + fixed;
  }

  double arithmetic;
  double loading;
  double issuing;
  double memory;
  double fixed;
  double all;
};

}  // namespace

std::string Effort::spelt() const {
  std::string words = text("way={},type={}", kWayNames.at(static_cast<int>(way)), name_of(type));
  for (const auto& [name, member] : kCounts) words += text(",{}={:.5g}", name, this->*member);
  return words;
}

Effort Effort::parse(std::string_view words) {
  const auto parts = split(words, ",=");
  const auto value_of = [&](std::string_view name) {
    const auto found = std::ranges::find(parts, name);
    return parts.end() - found < 2 ? std::string_view() : found[1];
  };
  const auto known = [&](const auto& value) {
    if (!value) refuse("'{}' is no trial of a route", words);
    return *value;
  };
  Effort effort{static_cast<Way>(known(index_of(value_of("way"), kWayNames))),
                static_cast<Type>(known(index_of(value_of("type"), kTypeNames)))};
  for (const auto& [name, member] : kCounts)
    effort.*member = known(parse_number<double>(value_of(name)));
  return effort;
}

Effort crossing_effort(double flops, double products, double bytes) {
  constexpr double kCyclesToFindAProduct = 50;
  return {.way = Way::kCrossing,
          .flops = flops,
          .issue_cycles = products * kCyclesToFindAProduct,
          .memory_bytes = bytes};
}

double plain_seconds(const Effort& effort, const DeviceInfo& gpu) { return Terms(effort, gpu).all; }

void list_features(const Effort& effort, const DeviceInfo& gpu, Features& features) {
  const Terms terms(effort, gpu);
  features.clear();
  for (size_t way = 0; way < kWayNames.size(); ++way)
    features.add(kWayNames.at(way), static_cast<Way>(way) == effort.way ? 1 : 0);
  features.add("double", is_double(effort.type) ? 1 : 0);
  features.add("complex", is_complex(effort.type) ? 1 : 0);
  features.add("seconds", terms.all);
  features.add("arithmetic", terms.arithmetic / terms.all);
  features.add("loading", terms.loading / terms.all);
  features.add("issuing", terms.issuing / terms.all);
  features.add("memory", terms.memory / terms.all);
  features.add("fixed", terms.fixed / terms.all);
  features.add("waves", effort.parallel / gpu.multiprocessors);
  features.add("launches", effort.launches);
  features.add("area", effort.m * effort.n);
  features.add("narrower", std::min(effort.m, effort.n));
  features.add("k", effort.k);
  features.add("evenness", effort.evenness);
  features.add("run", effort.run);
  features.add("neighbours", effort.neighbours);
}

double estimated_seconds(const Effort& effort, const DeviceInfo& gpu, const CostModel* model) {
  const double plain = plain_seconds(effort, gpu);
  if (model == nullptr || !model->has_seen(kWayNames.at(static_cast<int>(effort.way))))
    return plain;
  Features features;
  list_features(effort, gpu, features);
  if (model->reads(features)) return plain * std::exp(model->cost(features.values()));
  warn_once("routes", text("ignoring the model of routes: {}", CostModel::kOtherFeatures));
  return plain;
}

}  // namespace smmforge::ops::product
