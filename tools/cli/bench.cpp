#include "runtime/jit/build.hpp"
#include "tools/cli/bench_report.hpp"
#include "tools/cli/commands.hpp"

namespace smmforge::cli {
namespace {

std::vector<Case> cases_of(const Common& common, const BenchArguments& arguments,
                           const Settings& settings) {
  CaseOptions options = common.case_options();
  options.ordered = settings.deterministic && settings.backend == BackendKind::kCuda;
  options.patterns = arguments.patterns;
  options.first = arguments.first;
  std::vector<Case> cases;
  for (const std::string& input : arguments.inputs) {
    std::ranges::move(suite_named(common.family).cases(read_input(input), options),
                      std::back_inserter(cases));
  }
  return cases;
}

void tell(const std::string& message) { std::fprintf(stderr, "%s\n", message.c_str()); }

}  // namespace

int run_bench(const Common& common, const BenchArguments& arguments) {
  Settings settings = common.settings();
  const std::vector<Case> cases = cases_of(common, arguments, settings);
  if (arguments.threads > 0) settings.threads = arguments.threads;
  const std::string backend(kBackendNames.at(static_cast<int>(*settings.backend)));
  // A peer that is smmforge's own drop-in should use the same back end, with its own kernels.
  setenv("SMMFORGE_BACKEND", backend.c_str(), 1);
  setenv("SMMFORGE_JIT", settings.jit == Jit::kOff ? "off" : "sync", 1);

  Bench bench(settings, arguments.against, common.params);
  const bool on_cpu = bench.device().is_cpu();
  const Type type = common.case_options().type.value_or(Type::kF64);
  const double peak = bench.limits().flops_per_second(type) * 1e-9;
  const double bandwidth = bench.limits().bytes_per_second() * 1e-9;
  tell(text("{} back end on {}{}: measured limits {:.0f} GFLOP/s in {}, {:.0f} GB/s", backend,
            bench.device().name, on_cpu ? text(" with {} threads", settings.threads) : "", peak,
            name_of(type), bandwidth));

  std::optional<BenchTable> table;
  if (!common.json) table.emplace(cases, bench.peer_names());
  std::vector<BenchResult> results;
  Json rows = Json::array();
  int status = 0;
  for (const Case& each : cases) {
    const BenchResult& result = results.emplace_back(bench.run(each));
    if (table) table->print_row(result);
    rows.push_back(to_json(result, bench.peer_names()));
    if (result.own.timing) continue;
    tell(text("smmforge: {} differs from the reference by {:.1e}", each.name, result.own.error));
    status = 1;
  }
  if (table) {
    table->print_means(results);
  } else {
    const Json limits{
        {"gflops", peak}, {"gbps", bandwidth}, {"launch_seconds", bench.limits().launch_seconds()}};
    print_json({{"backend", backend},
                {"device", bench.device().name},
                {"limits", limits},
                {"compiles", Build::compiles()},
                {"results", rows}});
  }
  if (!on_cpu) tell(text("compiled {} kernels", Build::compiles()));
  return status;
}

}  // namespace smmforge::cli
