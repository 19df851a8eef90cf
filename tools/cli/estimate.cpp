// smmforge estimate: what `smmforge run` would take of a stock run, from CP2K's timing report.
#include "generator/core/error.hpp"
#include "runtime/dropin/cp2k/host/releases.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"
#include "tuning/readers/timing_report.hpp"

namespace smmforge::cli {
namespace {

struct TakenRoutine {
  std::string_view name;  // as in the report of `run`
  std::string_view timer;
  bool is_solver = false;  // most of its time is also in the row of DBCSR's products
};

constexpr std::string_view kProductTimer = "dbcsr_multiply_generic";

constexpr std::array kTakenRoutines{
    TakenRoutine{"dbcsr_multiply", kProductTimer},
    TakenRoutine{"density_matrix_trs4", "density_matrix_trs4", true},
    TakenRoutine{"density_matrix_tc2", "density_matrix_tc2", true},
    TakenRoutine{"matrix_sign_newton_schulz", "matrix_sign_Newton_Schulz", true},
    TakenRoutine{"matrix_sqrt_newton_schulz", "matrix_sqrt_Newton_Schulz", true},
    TakenRoutine{"invert_hotelling", "invert_Hotelling", true},
    TakenRoutine{"dbm_multiply", "dbm_multiply"},
    TakenRoutine{"grid_collocate_task_list", "grid_collocate_task_list"},
    TakenRoutine{"grid_integrate_task_list", "grid_integrate_task_list"},
    // Nearly all transforms are called by these routines, so they have no row of their own.
    TakenRoutine{"density_rs2pw", "density_rs2pw"},
    TakenRoutine{"potential_pw2rs", "potential_pw2rs"},
    TakenRoutine{"xc_vxc_pw_create", "xc_vxc_pw_create"},
    TakenRoutine{"xc_exc_calc", "xc_exc_calc"},
    TakenRoutine{"pw_poisson_solve", "pw_poisson_solve"},
    // The other dense routines and OT's kernels spend their time in these rows and in products.
    TakenRoutine{"choose_eigv_solver", "cp_fm_diag_elpa"},
    TakenRoutine{"choose_eigv_solver", "cp_fm_diag_cusolver"},
    TakenRoutine{"choose_eigv_solver", "cp_fm_diag_dlaf"},
    TakenRoutine{"cp_fm_syevd", "cp_fm_syevd"},
    TakenRoutine{"cp_cfm_heevd", "cp_cfm_heevd"},
    TakenRoutine{"cp_fm_cholesky_decompose", "cp_fm_cholesky_decompose"},
    TakenRoutine{"cp_cfm_cholesky_decompose", "cp_cfm_cholesky_decompose"},
    TakenRoutine{"cp_fm_cholesky_invert", "cp_fm_cholesky_invert"},
    TakenRoutine{"cp_cfm_cholesky_invert", "cp_cfm_cholesky_invert"},
    TakenRoutine{"cp_fm_cholesky_reduce", "cp_fm_cholesky_reduce"},
    TakenRoutine{"cp_fm_cholesky_restore", "cp_fm_cholesky_restore"},
    TakenRoutine{"cp_fm_triangular_invert", "cp_fm_triangular_invert"},
    TakenRoutine{"cp_cfm_triangular_invert", "cp_cfm_triangular_invert"},
    TakenRoutine{"cp_fm_triangular_multiply", "cp_fm_triangular_multiply"},
    TakenRoutine{"cp_cfm_triangular_multiply", "cp_cfm_triangular_multiply"},
    TakenRoutine{"parallel_gemm_fm", "parallel_gemm_fm_cosma"},
    TakenRoutine{"parallel_gemm_cfm", "parallel_gemm_cfm_cosma"},
    TakenRoutine{"cp_fm_gemm", "cp_fm_gemm"},
    TakenRoutine{"cp_cfm_gemm", "cp_cfm_gemm"},
    TakenRoutine{"cp_fm_symm", "cp_fm_symm"},
    TakenRoutine{"copy_dbcsr_to_fm", "copy_dbcsr_to_fm"},
    TakenRoutine{"copy_fm_to_dbcsr", "copy_fm_to_dbcsr"},
    TakenRoutine{"cp_fm_uplo_to_full", "cp_fm_uplo_to_full"},
    TakenRoutine{"cp_fm_uplo_to_full", "cp_fm_upper_to_full"},
};

// What the solvers call besides products, under the names of any release.
constexpr std::array kSolverHelpers{"arnoldi_extremal",
                                    "dbcsr_add_d",
                                    "dbcsr_add_on_diag",
                                    "dbcsr_copy",
                                    "dbcsr_desymmetrize_deep",
                                    "dbcsr_dot",
                                    "dbcsr_dot_sd",
                                    "dbcsr_filter_anytype",
                                    "dbcsr_frobenius_norm",
                                    "dbcsr_gershgorin_norm",
                                    "dbcsr_new_transposed",
                                    "dbcsr_scale_d",
                                    "dbcsr_trace",
                                    "dbcsr_trace_sd"};

double seconds_in_row(const TimingReport& run, std::string_view timer) {
  const TimingRow* row = run.find(timer);
  return row == nullptr ? 0 : row->seconds;
}

// The report does not say who called a product. What else the solvers do is at most their own time
// and all that of their helpers, so at least the rest of their time is in products.
double seconds_in_two_rows(const TimingReport& run) {
  double solvers = 0;
  for (const TakenRoutine& routine : kTakenRoutines) {
    if (const TimingRow* row = run.find(routine.timer); row != nullptr && routine.is_solver)
      solvers += row->seconds - row->self_seconds;
  }
  for (const char* helper : kSolverHelpers) solvers -= seconds_in_row(run, helper);
  return std::min(std::max(solvers, 0.0), seconds_in_row(run, kProductTimer));
}

struct Saving {
  double seconds = 0;  // of the stock run
  double taken = 0;

  // If what is taken cost nothing. The report counts in milliseconds at best.
  double most_gain() const { return seconds / std::max(seconds - taken, 1e-3); }

  Json json() const {
    return {{"seconds", seconds}, {"taken_seconds", taken}, {"most_gain", most_gain()}};
  }

  std::string verdict() const {
    return text("would take {:.1f} s of {:.1f} s ({:.0f}%), so it can be at most {:.2f}x as fast",
                taken, seconds, 100 * taken / seconds, most_gain());
  }
};

// Why the run gives no estimate, or nothing.
std::string fault_in(const TimingReport& run) {
  if (run.under_smmforge)
    return "it ran under `smmforge run`, so its times are not stock's; use the log of a stock run";
  if (run.rows.empty()) {
    return "it has no timing report, which CP2K prints at the end of a run; let a short run, of a "
           "few SCF steps, finish";
  }
  if (&run.rows.front() != run.find("CP2K")) {
    return "its timing report does not start with CP2K's own total; if it is sorted by self time, "
           "run "
           "with no SORT_BY_SELF_TIME";
  }
  if (seconds_in_row(run, "CP2K") < 1e-3) return "its timing report shows no time";
  // The rows are sorted, so a late cut is no worse than the report's own threshold.
  constexpr double kSmallShare = 0.05;
  if (!run.is_whole && run.rows.back().seconds > kSmallShare * run.rows.front().seconds)
    return "its timing report is cut off, so routines may be missing";
  return "";
}

std::string release_in(const TimingReport& run, bool is_taken) {
  const std::string taken =
      text("{} to {}", cp2k::kReleases.front().version, cp2k::kReleases.back().version);
  if (run.version.empty())
    return text("the log names no release; those that are taken are {}", taken);
  if (is_taken) return run.version + " is a release that is taken";
  return text("{} would run as stock; the figures are for the releases {}", run.version, taken);
}

// Adds the run's lines of text and its JSON.
Saving estimate_run(const TimingReport& run, std::vector<std::string>& lines, Json& runs) {
  Saving saving{seconds_in_row(run, "CP2K")};
  const bool is_taken = cp2k::find_release(run.version) != nullptr;
  lines.push_back(release_in(run, is_taken));
  const auto add_row = [&](std::string_view name, double seconds) {
    lines.push_back(
        text("  {:<34} {:10.2f} {:6.1f}%", name, seconds, 100 * seconds / saving.seconds));
    saving.taken += seconds;
  };
  lines.push_back(text("  {:<34} {:>10} {:>7}", "routine", "seconds", "share"));
  Json routines = Json::array();
  for (const TakenRoutine& routine : kTakenRoutines) {
    if (const TimingRow* row = run.find(routine.timer)) {
      add_row(routine.name, row->seconds);
      routines.push_back({{"name", routine.name}, {"seconds", row->seconds}});
    }
  }
  const double twice = seconds_in_two_rows(run);
  if (twice > 0) add_row("less the products within solvers", -twice);
  saving.taken = std::min(saving.taken, saving.seconds);
  const double least = std::ranges::min(run.rows, {}, &TimingRow::seconds).seconds;
  if (least > 1e-3 * saving.seconds)
    lines.push_back(text("  the report leaves out routines of under {:.2f} s", least));
  lines.push_back("smmforge run " + saving.verdict());

  Json& json =
      runs.emplace_back(Json{{"line", run.line},
                             {"version", run.version.empty() ? Json() : Json(run.version)},
                             {"release_is_taken", run.version.empty() ? Json() : Json(is_taken)},
                             {"routines", routines},
                             {"products_within_solvers_seconds", twice}});
  json.update(saving.json());
  return saving;
}

}  // namespace

int run_estimate(const Common& common) {
  const std::string& file = common.inputs.at(0);
  std::vector<TimingReport> reports = read_timing_reports(file);
  if (reports.empty()) reports.emplace_back();
  const bool several = reports.size() > 1;
  std::vector<std::string> lines;
  Json runs = Json::array();
  Saving all;
  for (const TimingReport& run : reports) {
    if (const std::string fault = fault_in(run); !fault.empty()) {
      if (!several) refuse("{}: no estimate, because {}", file, fault);
      tell(text("smmforge: {}:{}: leaving this run out, because {}", file, run.line, fault));
      continue;
    }
    if (several) lines.push_back(text("the run from line {}:", run.line));
    const Saving saving = estimate_run(run, lines, runs);
    all = {all.seconds + saving.seconds, all.taken + saving.taken};
  }
  if (runs.empty()) refuse("{}: none of its {} runs gives an estimate", file, reports.size());
  if (common.json) {
    Json json = all.json();
    json["runs"] = runs;
    print_json(json);
    return 0;
  }
  for (const std::string& line : lines) print_line(line);
  if (runs.size() > 1) print_line(text("over all {} runs it {}", runs.size(), all.verdict()));
  return 0;
}

}  // namespace smmforge::cli
