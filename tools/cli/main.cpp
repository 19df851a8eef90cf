#include <CLI/CLI.hpp>
#include <cstdio>

#include "generator/core/error.hpp"
#include "tools/cli/commands.hpp"

namespace smmforge::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kBadInput = 2;

template <class Words>
CLI::IsMember one_of(const Words& words) {
  return CLI::IsMember(std::vector<std::string>(words.begin(), words.end()), CLI::ignore_case);
}

void add_backend(CLI::App& command, Common& common) {
  command.add_option("--backend", common.backend, "Default: a GPU if there is one, else the CPU")
      ->transform(one_of(kBackendNames));
  command.add_flag("--json", common.json, "Print JSON");
}

void add_problem(CLI::App& command, Common& common) {
  std::vector<std::string_view> families;
  for (const Suite& suite : suites()) families.push_back(suite.name);
  command.add_option("--family", common.family, "The kind of kernel")
      ->transform(one_of(families))
      ->capture_default_str();
  command.add_option("--type", common.type, "Default: f64")->transform(one_of(kTypeNames));
  command.add_option("--b-layout", common.b_layout, "Default: as DBCSR stores B")
      ->transform(one_of(std::array{"normal", "transposed"}));
  command.add_option("--params", common.params, "Tunables to override, as name=value,...");
}

CLI::App& add_bench(CLI::App& app, Common& common, BenchArguments& bench) {
  CLI::App& command = *app.add_subcommand("bench", "Check every output element, then time");
  command.add_option("INPUT", bench.inputs, "A shape (23x23x23), sizes (5,13) or a .stack file")
      ->required();
  command.add_option("--against", bench.against, "Also time this DBCSR accelerator library")
      ->type_name("LIB.so")
      ->allow_extra_args(false);
  command.add_option("--pattern", bench.patterns, "Some of scattered,dense,sparse,short")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--first", bench.first, "Cut each stack to this many entries")
      ->check(CLI::Range(1, INT32_MAX));
  command.add_option("--threads", bench.threads, "Of the CPU back end")
      ->check(CLI::Range(1, kMostThreads));
  add_backend(command, common);
  add_problem(command, common);
  return command;
}

CLI::App& add_emit(CLI::App& app, Common& common, EmitArguments& emit) {
  CLI::App& command = *app.add_subcommand("emit", "Write the kernel for a shape; needs no GPU");
  command.add_option("SHAPE", emit.shape, "Such as 23x23x23")->required();
  command.add_option("--arch", emit.arch, "The GPU architecture")->capture_default_str();
  command.add_option("--as", emit.form, "What to write")
      ->transform(one_of(std::array{"cuda", "ptx", "cubin"}))
      ->capture_default_str();
  command.add_option("-o,--output", emit.output, "Default: standard output")->type_name("FILE");
  add_problem(command, common);
  return command;
}

int run(int argc, char** argv) {
  CLI::App app("Generates and times kernels for block-structured scientific codes.", "smmforge");
  app.set_version_flag("--version", smmforge_version());
  app.require_subcommand(1);
  Common common;
  BenchArguments bench;
  EmitArguments emit;
  add_backend(*app.add_subcommand("info", "Show devices, driver, NVRTC and cache"), common);
  const CLI::App& bench_command = add_bench(app, common, bench);
  const CLI::App& emit_command = add_emit(app, common, emit);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }
  if (bench_command.parsed()) return run_bench(common, bench);
  if (emit_command.parsed()) return run_emit(common, emit);
  return run_info(common);
}

}  // namespace
}  // namespace smmforge::cli

int main(int argc, char** argv) {
  using namespace smmforge;
  try {
    const int status = cli::run(argc, argv);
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
