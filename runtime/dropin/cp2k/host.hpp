// The CP2K that has loaded us: its release, its symbols, its timers and its OpenMP.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "generator/cpu/thread_pool.hpp"

namespace smmforge::cp2k {

// All that differs between releases. See docs/cp2k.md on adding one.
struct Release {
  std::string_view version;
  const char* mpi_prefix;  // of its C wrappers
  bool solvers;            // they are private to CP2K, so this needs a run, not a reading
};

// Fails if it is not one that we know.
const Release& release();

// The definition that the host would use without us. Null if there is none.
void* find_symbol(const char* name);

// The same for a function. It fails if there is none.
void* required_symbol(const std::string& name);

// A function of the host's that is looked up when it is made.
template <class Signature>
class HostFunction;

template <class Result, class... Parameters>
class HostFunction<Result(Parameters...)> {
 public:
  explicit HostFunction(const std::string& name)
      : function_(reinterpret_cast<Result (*)(Parameters...)>(required_symbol(name))) {}

  Result operator()(Parameters... arguments) const { return function_(arguments...); }

 private:
  Result (*function_)(Parameters...);
};

// A row of CP2K's timing report, for as long as this lives.
class Timer {
 public:
  explicit Timer(std::string_view name);
  Timer(const Timer&) = delete;
  ~Timer();

 private:
  int handle_ = 0;
};

int openmp_threads();
bool in_openmp_team();

// Always on the whole team: a smaller one would end threads, and their private data with them.
void on_openmp_team(const LentTeam::Member& member);

// The cores of all of OpenMP's places, where it binds its threads.
std::vector<int> openmp_cores();

// In a GPU build of CP2K; otherwise -1.
int chosen_device();

}  // namespace smmforge::cp2k
