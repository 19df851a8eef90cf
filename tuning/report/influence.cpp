#include "tuning/report/influence.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "generator/core/words.hpp"

namespace smmforge {

std::vector<Influence> influences_in(const std::vector<Trial>& trials) {
  constexpr size_t kLeastTrials = 4;
  constexpr int kRounds = 8;
  struct Level {
    std::vector<size_t> trials;
    double effect = 0;
  };
  std::map<std::string_view, std::map<std::string_view, Level>> tunables;
  std::vector<double> residuals;
  for (const Trial& trial : trials) {
    if (trial.status > Status::kSlow || !is_time(trial.seconds)) continue;
    for (const std::string_view setting : split(trial.params, ","))
      tunables[setting.substr(0, setting.find('='))][setting].trials.push_back(residuals.size());
    residuals.push_back(std::log(trial.seconds));
  }
  if (residuals.size() < kLeastTrials) return {};
  const double mean = std::reduce(residuals.begin(), residuals.end()) / std::ssize(residuals);
  for (double& residual : residuals) residual -= mean;

  // A guided search tries some values together, so each effect is fitted to what the others leave.
  // The effect of a value with few trials is drawn towards 0.
  for (int round = 0; round < kRounds; ++round) {
    for (auto& [name, levels] : tunables) {
      for (auto& [setting, level] : levels) {
        double sum = 0;
        for (const size_t i : level.trials) sum += residuals[i] += level.effect;
        level.effect = sum / (static_cast<double>(level.trials.size()) + 0.5);
        for (const size_t i : level.trials) residuals[i] -= level.effect;
      }
    }
  }
  double total = std::inner_product(residuals.begin(), residuals.end(), residuals.begin(), 0.0);
  std::vector<Influence> found;
  for (const auto& [name, levels] : tunables) {
    if (levels.size() < 2) continue;
    Influence& next = found.emplace_back(Influence{std::string(name), 0});
    for (const auto& [setting, level] : levels)
      next.share += level.effect * level.effect * static_cast<double>(level.trials.size());
    total += next.share;
  }
  if (total < 1e-12) return {};
  for (Influence& each : found) each.share /= total;
  std::ranges::stable_sort(found, std::greater{}, &Influence::share);
  return found;
}

}  // namespace smmforge
