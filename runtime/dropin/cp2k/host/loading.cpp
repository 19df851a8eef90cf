// What the preload does when it is loaded, in every process that `smmforge run` or `smmforge info`
// starts: launchers, shells and CP2K alike.
#include <dlfcn.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "runtime/dropin/cp2k/host/mpi.hpp"
#include "runtime/dropin/cp2k/host/session.hpp"
#include "runtime/dropin/cp2k/host/symbols.hpp"
#include "runtime/offload/journal.hpp"

namespace smmforge::cp2k {
namespace {

// Returns why the routine cannot be taken over, or nothing.
std::string obstacle_to(const Row& row) try {
  release();
  require_mpi_wrappers();
  const auto names = split(row.symbol, " |");
  const auto is_there = [](auto name) { return find_symbol(std::string(name).c_str()) != nullptr; };
  if (std::ranges::none_of(names, is_there)) required_symbol(std::string(names.front()));
  row.require_api();
  if (!version_line().empty()) required_symbol("__message_passing_MOD_mp_max_l");
  return "";
} catch (const Failure& failure) {
  return failure.what();
}

// Tells `smmforge info` of this CP2K in one line, and ends the process before its main function.
[[noreturn]] void answer_probe() {
  auto routines = nlohmann::ordered_json::array();
  for (const Row& row : all_rows())
    routines.push_back({{"name", row.routine->name}, {"obstacle", obstacle_to(row)}});
  const nlohmann::ordered_json answer{{"version", version_line()}, {"routines", routines}};
  dprintf(STDOUT_FILENO, "\n%s %s\n", kProbeVariable, answer.dump().c_str());
  _exit(0);
}

[[gnu::constructor]] void on_loading() try {
  const bool is_shared = dlsym(RTLD_NEXT, "dbm_multiply") != nullptr;
  if (is_shared && is_probed()) answer_probe();
  const bool is_static =
      !is_shared && std::string_view(program_invocation_short_name).starts_with("cp2k.");
  if (!is_shared && !is_static) return;
  if (const auto journal = offload::Journal::open(PreloadSettings::of_launch().journal))
    journal->add({.loaded = is_shared ? 1 : 0, .linked_statically = is_static ? 1 : 0});
} catch (const std::exception& error) {
  std::fprintf(stderr, "smmforge: %s\n", error.what());
}

}  // namespace
}  // namespace smmforge::cp2k
