#include "runtime/dropin/cp2k/host/symbols.hpp"

#include <dlfcn.h>

#include <array>

#include "generator/core/error.hpp"
#include "runtime/offload/libraries.hpp"

namespace smmforge::cp2k {
namespace {

// This stands for a program such as DBM's miniapp, which has DBM but not the rest of CP2K.
constexpr Release kDbmAlone{"", "cp_mpi_", false, Grids::kUnknown};

}  // namespace

std::string version_line() {
  auto* const ask = optional_function<void(char*, int)>("cp2k_get_version");
  std::array<char, 256> line{};
  if (ask != nullptr) ask(line.data(), line.size() - 1);
  return line.data();
}

const Release& release() {
  static const auto& version = *new std::string(version_line());
  static const Release* const known = version.empty() && find_symbol("dbm_multiply") != nullptr
                                          ? &kDbmAlone
                                          : find_release(version);
  if (known != nullptr) return *known;
  if (version.empty()) fail(Code::kUnavailable, "the program is not CP2K");
  fail(Code::kUnavailable, "{} is not a release that smmforge knows", version);
}

void* find_symbol(const char* name) {
  if (void* next = dlsym(RTLD_NEXT, name)) return next;
  // A script may have opened libcp2k privately. Its calls come to us all the same.
  return offload::symbol_in_other_libraries(name);
}

void* required_symbol(const std::string& name) {
  void* symbol = find_symbol(name.c_str());
  if (symbol == nullptr) fail(Code::kUnavailable, "this CP2K has no {}", name);
  return symbol;
}

}  // namespace smmforge::cp2k
