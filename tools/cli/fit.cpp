#include "tuning/fit/fit.hpp"

#include "generator/core/error.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/parameter_output.hpp"

namespace smmforge::cli {
namespace {

std::string shares_in(const Regret& regret) {
  return text("{:.1f}% of the best trial's speed on average, and {:.1f}% at worst",
              100 * regret.mean, 100 * regret.worst);
}

std::string verdict_on(const Fit& fit) {
  constexpr size_t kEnoughProblems = 20;
  const Regret model = fit.model_regret();
  const Regret rule = fit.rule_regret();
  if (model.searches == 0)
    return "untested, as there was no problem to leave out; tune more shapes";
  if (rule.searches > 0 && model.mean <= rule.mean)
    return "no better than the plain rule, so do without it, or tune more shapes";
  if (fit.problems() < kEnoughProblems)
    return text("only near these shapes; {} or more would give a figure to rely on",
                kEnoughProblems);
  return "for shapes like these, of the same types";
}

}  // namespace

int run_fit(const Common& common) {
  ParameterOutput output(common.output);
  const std::vector<Fit> fits = Fit::all_in(Store(common.db, Store::Mode::kRead));
  if (fits.empty())
    refuse("{} holds no problem with two timed trials; run `smmforge tune` first", common.db);
  const auto say = is_standard_output(common.output) ? tell : print_line;
  std::vector<Record> records;
  for (const Fit& fit : fits) {
    const Record& record = records.emplace_back(fit.record());
    output.add(record);
    say(text("{} on {}: {}{}", fit.evidence().front().subject.family, record.device,
             record.workload, fit.is_stale() ? ", all measured with other templates" : ""));
    if (fit.model_regret().searches > 0)
      say("  regret on problems left out: the model's choice has " + shares_in(fit.model_regret()));
    if (fit.rule_regret().searches > 0)
      say("  the plain rule's has " + shares_in(fit.rule_regret()));
    say("  trust: " + verdict_on(fit));
  }
  output.write(records);
  return 0;
}

}  // namespace smmforge::cli
