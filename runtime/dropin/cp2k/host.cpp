#include "runtime/dropin/cp2k/host.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>

#include "generator/core/error.hpp"

namespace smmforge::cp2k {
namespace {

constexpr std::array kReleases{
    Release{"2024.2", "dbm_mpi_", true},
    Release{"2024.3", "dbm_mpi_", false},
    Release{"2026.2", "cp_mpi_", true},
};

// A program such as DBM's miniapp, which has DBM but not the rest of CP2K.
constexpr Release kDbmAlone{"", "cp_mpi_", false};

template <class Signature>
Signature* optional_function(const char* name) {
  return reinterpret_cast<Signature*>(find_symbol(name));
}

std::string host_version() {
  auto* const ask = optional_function<void(char*, int)>("cp2k_get_version");
  std::array<char, 256> line{};
  if (ask != nullptr) ask(line.data(), line.size() - 1);
  return line.data();
}

const void* library_of(const void* address) {
  Dl_info info{};
  dladdr(address, &info);
  return info.dli_fbase;
}

struct TimerHooks {
  void (*start)(const char*, int*, size_t) =
      optional_function<void(const char*, int*, size_t)>("__base_hooks_MOD_timeset");
  void (*stop)(int*) = optional_function<void(int*)>("__base_hooks_MOD_timestop");

  static const TimerHooks* get() {
    static const TimerHooks hooks;
    return hooks.start != nullptr && hooks.stop != nullptr ? &hooks : nullptr;
  }
};

}  // namespace

const Release& release() {
  static const auto& version = *new std::string(host_version());
  static const Release* const known = []() -> const Release* {
    for (const Release& each : kReleases) {
      if (version == text("CP2K version {}", each.version)) return &each;
    }
    return version.empty() && find_symbol("dbm_multiply") != nullptr ? &kDbmAlone : nullptr;
  }();
  if (known != nullptr) return *known;
  if (version.empty()) fail(Code::kUnavailable, "the program is not CP2K");
  fail(Code::kUnavailable, "{} is not a release that smmforge knows", version);
}

void* find_symbol(const char* name) {
  if (void* next = dlsym(RTLD_NEXT, name)) return next;
  // A script may have opened libcp2k privately. Its calls come to us all the same.
  std::vector<std::string> files;
  const auto note = [](dl_phdr_info* library, size_t /*size*/, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(note, &files);
  for (const std::string& file : files) {
    void* library = file.empty() ? nullptr : dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    void* symbol = dlsym(library, name);
    dlclose(library);
    if (symbol != nullptr && library_of(symbol) != library_of(&kDbmAlone)) return symbol;
  }
  return nullptr;
}

void* required_symbol(const std::string& name) {
  void* symbol = find_symbol(name.c_str());
  if (symbol == nullptr) fail(Code::kUnavailable, "this CP2K has no {}", name);
  return symbol;
}

Timer::Timer(std::string_view name) {
  if (const TimerHooks* hooks = TimerHooks::get()) hooks->start(name.data(), &handle_, name.size());
}

Timer::~Timer() {
  if (const TimerHooks* hooks = TimerHooks::get()) hooks->stop(&handle_);
}

int openmp_threads() {
  static auto* const ask = optional_function<int()>("omp_get_max_threads");
  return ask != nullptr ? ask() : 1;
}

bool in_openmp_team() {
  static auto* const ask = optional_function<int()>("omp_in_parallel");
  return ask != nullptr && ask() != 0;
}

void on_openmp_team(const LentTeam::Member& member) {
  static const HostFunction<void(void (*)(void*), const void*, unsigned, unsigned)> parallel(
      "GOMP_parallel");
  static const HostFunction<int()> number("omp_get_thread_num");
  static const HostFunction<int()> members("omp_get_num_threads");
  parallel([](void* erased) { (*static_cast<LentTeam::Member*>(erased))(number(), members()); },
           &member, 0, 0);
}

std::vector<int> openmp_cores() {
  auto* const places = optional_function<int()>("omp_get_num_places");
  auto* const count = optional_function<int(int)>("omp_get_place_num_procs");
  auto* const list = optional_function<void(int, int*)>("omp_get_place_proc_ids");
  std::vector<int> cores;
  if (places == nullptr || count == nullptr || list == nullptr) return cores;
  for (int place = 0; place < places(); ++place) {
    const size_t before = cores.size();
    cores.resize(before + count(place));
    list(place, cores.data() + before);
  }
  return cores;
}

int chosen_device() {
  auto* const ask = optional_function<int()>("offload_get_chosen_device");
  return ask != nullptr ? ask() : -1;
}

}  // namespace smmforge::cp2k
