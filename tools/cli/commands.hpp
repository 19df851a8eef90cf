// The subcommands, each with the arguments that main.cpp fills in. They return the exit status.
#pragma once

#include <string>
#include <vector>

#include "runtime/core/settings.hpp"
#include "tuning/workloads/registry.hpp"

namespace smmforge::cli {

inline constexpr const char* kUsualDatabase = "smmforge.db";

struct Common {
  std::vector<std::string> inputs;
  std::string backend;
  std::string family;
  std::string type;
  std::string b_layout;
  std::string params;
  std::vector<std::string> patterns;
  std::string order = "gpu";
  int width = 32;
  int first = 0;
  int threads = 0;
  std::string output;
  std::string db;
  bool json = false;
  bool is_for_first_rank = false;  // the output is written by one rank of an MPI job

  // The back end is the flag's, else the variable's, else a GPU if there is a usable one.
  Settings settings() const;
  CaseOptions case_options(const Settings& settings) const;

  // Refuses an output that would destroy this file, which need not exist yet.
  void check_output_spares(const std::filesystem::path& file, std::string_view what) const;

  // Before any work: the output can be written, and is not the database, an input, or the file
  // behind a standard stream.
  void check_output() const;

  // Both print the inputs' hints.
  std::vector<Input> read_inputs() const;
  std::vector<Case> cases(const CaseOptions& options) const;
};

struct TuneArguments {
  std::string budget = "10m";
  std::string shard = "0/1";
  std::string strategy = "guided";
  int trials = 0;
  double deadline = 30;
  bool routes = false;
  uint64_t seed = 1;
  bool progress_lines = false;
  std::vector<std::string> known_gpu;
};

struct PruneArguments {
  uint64_t bytes = UINT64_MAX;
  std::string age;
};

int run_info(const Common& common);
int run_program(const Common& common);
int run_estimate(const Common& common);
int run_bench(const Common& common, const std::vector<std::string>& against);
int run_emit(const Common& common, const std::string& arch, const std::string& form);
int run_spmv(const Common& common, const std::string& x_file);
int run_shapes(const Common& common);
int run_tune_routes(const Common& common, const TuneArguments& arguments);
int run_tune(const Common& common, const TuneArguments& arguments);
int run_calibrate(const Common& common, const std::string& budget, bool dry_run);
int run_fit(const Common& common, bool by_architecture = false);
int run_db_show(const Common& common);
int run_db_export(const Common& common);
int run_db_import(const Common& common);
int run_db_merge(const Common& common);
int run_report(const Common& common);
int run_cache_warm(const Common& common, const std::string& model);
int run_cache_list(const Common& common);
int run_cache_prune(const PruneArguments& arguments);

// Fails, with the remedy, unless kernels can be made for it.
void check_first_gpu();

// A user's kernel has no code for the CPU.
void check_backend_runs(const std::vector<Case>& cases, BackendKind backend);

// Such as "90", "1.5m", "2h" or "30d".
double seconds_in(const std::string& duration);

// Such as "sm_90" or "90".
std::optional<int> arch_in(std::string_view name);

}  // namespace smmforge::cli
