#include "tuning/fit/fit.hpp"

#include "generator/core/error.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/parameter_output.hpp"
#include "tuning/fit/contest.hpp"

namespace smmforge::cli {
namespace {

std::string shares_in(const RelativeSpeed& speed) {
  return text("{:.1f}% of the best trial's speed on average, and {:.1f}% at worst",
              100 * speed.mean, 100 * speed.worst);
}

std::string trust_in(const Fit& fit) {
  constexpr size_t kEnoughProblems = 20;
  if (fit.model_speed().searches == 0)
    return "untested, as there was no problem to leave out; tune more shapes";
  if (fit.problems() < kEnoughProblems)
    return text("only near these shapes; {} or more would give a figure to rely on",
                kEnoughProblems);
  return "for shapes like these, of the same types";
}

}  // namespace

int run_fit(const Common& common, bool by_architecture) {
  const Settings settings = Settings::from_environment();
  ParameterOutput output(common.output);
  const std::vector<Fit> fits =
      Fit::all_in(Store(common.db, Store::Mode::kRead), settings.threads, nullptr, by_architecture);
  if (fits.empty())
    refuse("{} holds no problem with sizes and two timed trials; run `smmforge tune` first",
           common.db);
  Settings rivals{.shipped_params = settings.shipped_params};
  if (!output.first_records().empty()) rivals.params = {common.output};
  const Catalogue without(rivals);
  const auto say = is_standard_output(common.output) ? tell : print_line;
  std::vector<Record> records;
  for (const Fit& fit : fits) {
    const Record& subject = fit.evidence().front().subject;
    say(text("{} on {}: {}{}", subject.family, subject.device, fit.basis(),
             fit.is_stale() ? ", all measured with other templates" : ""));
    if (fit.older_trials() > 0)
      say(text("  it also learns from {} trials of older templates", fit.older_trials()));
    if (fit.model_speed().searches > 0)
      say("  on problems left out, the model's choice has " + shares_in(fit.model_speed()));
    if (fit.rule_speed().searches > 0) say("  the plain rule's has " + shares_in(fit.rule_speed()));
    const Contest contest = hold_contest(fit, without, common.output);
    if (!contest.rival.empty() && contest.searches > 0) {
      say(text("  on {} searches it has {:.1f}%, and the model in {} has {:.1f}%", contest.searches,
               100 * contest.own_share, contest.rival, 100 * contest.rival_share));
    }
    say("  trust: " + (contest.defeat.empty() ? trust_in(fit) : contest.defeat));
    if (contest.defeat.empty()) {
      output.add(records.emplace_back(fit.record()));
    } else {
      say("  so this model is not written");
    }
  }
  // A file with no model yet is still made, for the scripts that go on to use it.
  if (!records.empty() || output.first_records().empty()) output.write(records);
  return 0;
}

}  // namespace smmforge::cli
