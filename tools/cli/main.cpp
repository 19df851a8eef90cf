#include <CLI/CLI.hpp>
#include <cstdio>

#include "generator/core/error.hpp"
#include "tools/cli/commands.hpp"
#include "tuning/data/memory.hpp"
#include "tuning/search/strategy.hpp"

namespace smmforge::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kBadInput = 2;

template <class Words>
CLI::IsMember one_of(const Words& words) {
  return CLI::IsMember(std::vector<std::string>(words.begin(), words.end()), CLI::ignore_case);
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", smmforge_version());
    app_.require_subcommand(1);
    app_.option_defaults()->always_capture_default();
    add_info();
    add_run();
    add_estimate();
    add_bench();
    add_emit();
    add_shapes();
    add_tune();
    add_calibrate();
    add_db();
    add_cache();
    add_spmv();
  }

  int run(int argc, char** argv) {
    // CLI11 would take a program's argument such as [a,b] apart.
    using namespace std::string_view_literals;
    char** const end = argv + argc;
    char** const dashes = argc > 1 && argv[1] == "run"sv ? std::find(argv, end, "--"sv) : end;
    try {
      app_.parse(static_cast<int>(dashes - argv), argv);
      if (dashes != end) common_.inputs.insert(common_.inputs.end(), dashes + 1, end);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : kBadInput;
    }
    return with_memory_for(text("'{}'", joined(std::span(argv + 1, argc - 1), " ")), [&] {
      common_.check_output();
      return chosen_(common_);
    });
  }

 private:
  using Command = std::function<int(const Common&)>;

  CLI::App& add(CLI::App& parent, const char* name, const char* does, const Command& command) {
    return *parent.add_subcommand(name, does)->callback([this, command] { chosen_ = command; });
  }

  void add_json(CLI::App& command) { command.add_flag("--json", common_.json, "Print JSON"); }

  void add_output(CLI::App& command, const char* what = "Default: standard output") {
    command.add_option("-o,--output", common_.output, what)->type_name("FILE");
  }

  void add_inputs(CLI::App& command, const char* name = "INPUT",
                  const char* what = "A shape (23x23x23), sizes (5,13), a file or a capture") {
    command.add_option(name, common_.inputs, what)->required()->default_str("");
  }

  void add_backend(CLI::App& command) {
    command
        .add_option("--backend", common_.backend, "Default: a GPU if there is one, else the CPU")
        ->transform(one_of(kBackendNames));
    command
        .add_option("--threads", common_.threads,
                    "Of the CPU back end, or that compile for a GPU's tuner")
        ->check(CLI::Range(1, kMostThreads))
        ->default_str("");
    add_json(command);
  }

  void add_problem(CLI::App& command) {
    std::vector<std::string_view> families;
    for (const Suite& suite : suites()) families.push_back(suite.name);
    command.add_option("--family", common_.family, "Default: smm, or what a file is for")
        ->transform(one_of(families));
    command.add_option("--type", common_.type, "Default: f64")->transform(one_of(kTypeNames));
    command.add_option("--b-layout", common_.b_layout, "Default: as DBCSR stores B")
        ->transform(one_of(std::array{"normal", "transposed"}));
    command
        .add_option("--pattern", common_.patterns,
                    "Which of the family's cases, such as dense,short")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->default_str("");
    command.add_option("--width", common_.width, "Of pencils")->check(CLI::Range(8, 128));
    command.add_option("--order", common_.order, "Of the groups of pencils")
        ->transform(one_of(std::array{"gpu", "cpu"}));
    command.add_option("--first", common_.first, "Cut each stack to this many entries")
        ->check(CLI::Range(1, INT32_MAX))
        ->default_str("");
  }

  void add_params(CLI::App& command) {
    command.add_option("--params", common_.params, "Tunables to override, as name=value,...");
  }

  void add_info() {
    CLI::App& command =
        add(app_, "info", "Show devices, driver, NVRTC, parameters and cache", run_info);
    command
        .add_option("PROGRAM", common_.inputs,
                    "CP2K's executable, to see whether it can be taken over")
        ->expected(1)
        ->allow_extra_args(false)
        ->default_str("");
    add_backend(command);
  }

  void add_run() {
    CLI::App& command =
        add(app_, "run", "Run CP2K with its sparse algebra taken over", run_program);
    command.preparse_callback([this](size_t /*arguments*/) { common_.is_for_first_rank = true; });
    command.add_option("--report", common_.output, "Write what was taken over, as JSON")
        ->type_name("FILE");
    command.add_option("PROGRAM", common_.inputs, "After --: CP2K or a script, with its arguments")
        ->default_str("");
  }

  void add_estimate() {
    CLI::App& command =
        add(app_, "estimate", "Say what `run` would take of a CP2K job, and the most to gain",
            run_estimate);
    command.add_option("LOG", common_.inputs, "The output of a stock run, with its timing report")
        ->required()
        ->expected(1)
        ->default_str("");
    add_json(command);
  }

  void add_bench() {
    CLI::App& command = add(app_, "bench", "Check every output element, then time",
                            [this](const Common& common) { return run_bench(common, against_); });
    add_inputs(command);
    command.add_option("--against", against_, "Also time this DBCSR accelerator library")
        ->type_name("LIB.so")
        ->allow_extra_args(false)
        ->default_str("");
    add_backend(command);
    add_problem(command);
    add_params(command);
  }

  void add_emit() {
    CLI::App& command =
        add(app_, "emit", "Write the kernel for a shape; needs no GPU",
            [this](const Common& common) { return run_emit(common, arch_, form_); });
    command.add_option("SHAPE", common_.inputs, "Such as 23x23x23")
        ->required()
        ->expected(1)
        ->default_str("");
    command.add_option("--arch", arch_, "The GPU architecture");
    command.add_option("--as", form_, "What to write")
        ->transform(one_of(std::array{"cuda", "ptx", "cubin"}));
    add_output(command);
    add_problem(command);
    add_params(command);
  }

  void add_shapes() {
    CLI::App& command =
        add(app_, "shapes", "List the shapes in the inputs, heaviest first", run_shapes);
    add_inputs(command);
    add_json(command);
  }

  void add_tune() {
    CLI::App& command =
        add(app_, "tune", "Search for the fastest parameters; run it again to resume",
            [this](const Common& common) {
              return (tune_.routes ? run_tune_routes : run_tune)(common, tune_);
            });
    add_inputs(command);
    add_output(command, "The parameter file to write or add to");
    command.add_option("--db", common_.db, "Default: smmforge.db, or one for each shard")
        ->type_name("FILE");
    command.add_option("--budget", tune_.budget, "The most time to take, such as 90s or 2h");
    command.add_option("--shard", tune_.shard, "Do the I-th of N shares, from 0")->type_name("I/N");
    command.add_option("--strategy", tune_.strategy, "How to search")
        ->transform(one_of(kStrategyNames));
    command.add_option("--trials", tune_.trials, "The most for one problem")
        ->check(CLI::Range(1, INT32_MAX))
        ->default_str("");
    command.add_option("--deadline", tune_.deadline, "Seconds for one compile or trial")
        ->check(CLI::Range(0.01, 1e6));
    command.add_option("--seed", tune_.seed, "Of the strategy's random choices");
    command.add_flag("--progress-lines", tune_.progress_lines,
                     "Print the progress to standard error as lines of JSON");
    command.add_option("--known-gpu", tune_.known_gpu)
        ->expected(5)
        ->allow_extra_args(false)
        ->group("");
    add_backend(command);
    add_problem(command);
    command.add_flag("--routes", tune_.routes, "Time the routes of whole products, for `fit`")
        ->excludes("--output", "--shard", "--family", "--json");
  }

  void add_calibrate() {
    CLI::App& command =
        add(app_, "calibrate", "Take a new GPU to fitted models; run it again to add trials",
            [this](const Common& common) { return run_calibrate(common, calibration_, dry_run_); });
    command.add_option("FOLDER", common_.inputs, "Gets models.json and trials.db")
        ->required()
        ->expected(1)
        ->default_str("");
    command.add_option("--budget", calibration_, "About how long to take");
    command.add_option("--threads", common_.threads, "The cores to use")
        ->check(CLI::Range(1, kMostThreads))
        ->default_str("");
    command.add_flag("--dry-run", dry_run_, "Print the commands that it would run");
  }

  void add_db() {
    const auto with_db = [this](CLI::App& command) -> CLI::App& {
      command.add_option("--db", common_.db, "The tuner's database")
          ->type_name("FILE")
          ->default_str(kUsualDatabase);
      command.preparse_callback([this](size_t /*arguments*/) { common_.db = kUsualDatabase; });
      return command;
    };
    CLI::App& db =
        *app_.add_subcommand("db", "Work with a tuner's database")->require_subcommand(1);
    add_json(with_db(add(db, "show", "List its records and count its trials", run_db_show)));
    add_output(with_db(add(db, "export", "Write its records as a parameter file", run_db_export)));
    add_inputs(with_db(add(db, "import", "Add the records of parameter files", run_db_import)),
               "FILE", "Parameter files");
    add_inputs(with_db(add(db, "merge", "Add all that other databases hold", run_db_merge)), "FILE",
               "Databases");
    CLI::App& fit =
        with_db(add(app_, "fit", "Fit the model that chooses for untuned problems",
                    [this](const Common& common) { return run_fit(common, by_architecture_); }));
    fit.add_flag("--by-architecture", by_architecture_,
                 "Fit one model to all GPUs of an architecture");
    fit.add_option("-o,--output", common_.output, "The parameter file to write or add to")
        ->type_name("FILE")
        ->required();
    add_output(
        with_db(add(app_, "report", "Write a database's results as an HTML page", run_report)));
  }

  void add_spmv() {
    CLI::App& command = add(app_, "spmv", "Convert a Matrix Market file to HLL and multiply",
                            [this](const Common& common) { return run_spmv(common, x_file_); });
    command.add_option("A", common_.inputs, "The matrix")->required()->expected(1)->default_str("");
    command.add_option("--x", x_file_, "The vector; default: ones")->type_name("FILE");
    command.add_option("-o,--output", common_.output, "The product")->type_name("FILE")->required();
    command.add_option("--type", common_.type, "Default: f64, or c128")
        ->transform(one_of(kTypeNames));
    add_backend(command);
  }

  void add_cache() {
    CLI::App& cache =
        *app_.add_subcommand("cache", "Work with the kernel cache")->require_subcommand(1);
    CLI::App& warm = add(cache, "warm", "Compile what a GPU will ask for; needs no GPU",
                         [this](const Common& common) { return run_cache_warm(common, model_); });
    add_inputs(warm);
    warm.add_option("--device", model_, "Such as H100 or sm_90")->required();
    add_problem(warm);
    add_json(add(cache, "list", "List the kernels, newest first", run_cache_list));
    CLI::App& prune = add(cache, "prune", "Remove damaged entries, and old ones if asked",
                          [this](const Common& /*common*/) { return run_cache_prune(prune_); });
    prune.add_option("--max-size", prune_.bytes, "Such as 100MB")
        ->transform(CLI::AsSizeValue(false))
        ->default_str("");
    prune.add_option("--older-than", prune_.age, "Such as 30d");
  }

  CLI::App app_{"Generates and tunes kernels for block-structured scientific codes.", "smmforge"};
  Command chosen_;
  Common common_;
  std::vector<std::string> against_;
  std::string arch_ = "sm_90";
  std::string form_ = "cuda";
  std::string model_;
  std::string x_file_;
  std::string calibration_ = "9m";
  bool dry_run_ = false;
  bool by_architecture_ = false;
  TuneArguments tune_;
  PruneArguments prune_;
};

}  // namespace
}  // namespace smmforge::cli

int main(int argc, char** argv) {
  using namespace smmforge;
  try {
    const int status = cli::CommandLine().run(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      fail(Code::kUnavailable, "cannot write to standard output");
    }
    return status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "smmforge: %s\n", error.what());
    const auto* failure = dynamic_cast<const Failure*>(&error);
    const bool bad_input = failure != nullptr && failure->code() == Code::kInvalidArgument;
    return bad_input ? cli::kBadInput : cli::kFailed;
  }
}
