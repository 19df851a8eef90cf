#include "runtime/core/jit/build.hpp"
#include "tools/cli/bench_report.hpp"
#include "tools/cli/commands.hpp"
#include "tuning/data/memory.hpp"

namespace smmforge::cli {

int run_bench(const Common& common, const std::vector<std::string>& against) {
  const Settings settings = common.settings();
  const CaseOptions options = common.case_options(settings);
  const std::vector<Case> cases = common.cases(options);
  check_backend_runs(cases, *settings.backend);
  const std::string backend(kBackendNames.at(static_cast<int>(*settings.backend)));
  // A peer that is smmforge's own drop-in should use the same back end, with its own kernels.
  setenv("SMMFORGE_BACKEND", backend.c_str(), 1);
  setenv("SMMFORGE_JIT", settings.jit == Jit::kOff ? "off" : "sync", 1);

  Bench bench(settings, against, common.params);
  const bool on_cpu = bench.device().is_cpu();
  const Type type = options.type.value_or(Type::kF64);
  const double peak = bench.limits().flops_per_second(type) * 1e-9;
  const double bandwidth = bench.limits().bytes_per_second() * 1e-9;
  tell(text("{} back end on {}{}: measured limits {:.0f} GFLOP/s in {}, {:.0f} GB/s", backend,
            bench.device().name, on_cpu ? text(" with {} threads", settings.threads) : "", peak,
            name_of(type), bandwidth));

  const int probes = Build::compiles();
  std::optional<BenchTable> table;
  if (!common.json) table.emplace(cases, bench.peer_names());
  std::vector<BenchResult> results;
  Json rows = Json::array();
  int status = 0;
  for (const Case& each : cases) {
    const BenchResult& result = results.emplace_back(
        with_memory_for("the case " + each.name, [&] { return bench.run(each); }));
    if (table) table->print_row(result);
    rows.push_back(to_json(result, bench.peer_names()));
    if (result.own.timing && !share_of_limit(result.floor_seconds, result.own.timing->seconds)) {
      tell(
          text("smmforge: {} beat the measured limits {} times, so it gets no share of them; its "
               "data may fit in a cache, or the machine is busy",
               each.name, kMostTimings));
    }
    if (result.own.timing) continue;
    tell(text("smmforge: {} differs from the reference by {:.1e}", each.name, result.own.error));
    status = 1;
  }
  if (table) {
    table->print_means(results);
  } else {
    const Json limits{{"gflops", bench.limits().flops_per_second(type) * 1e-9},
                      {"gbps", bench.limits().bytes_per_second() * 1e-9},
                      {"launch_seconds", bench.limits().launch_seconds()}};
    print_json({{"backend", backend},
                {"device", bench.device().name},
                {"limits", limits},
                {"compiles", Build::compiles() - probes},
                {"results", rows}});
  }
  if (!on_cpu) tell(text("compiled {} kernels", Build::compiles() - probes));
  return status;
}

}  // namespace smmforge::cli
