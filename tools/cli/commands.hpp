// The subcommands, each with the arguments that main.cpp fills in. They return the exit status.
#pragma once

#include <string>
#include <vector>

#include "runtime/settings.hpp"
#include "tuning/workloads/registry.hpp"

namespace smmforge::cli {

struct Common {
  std::string backend;
  std::string family = "smm";
  std::string type;
  std::string b_layout;
  std::string params;
  bool json = false;

  // The back end is the flag's, else the variable's, else a GPU if there is a usable one.
  Settings settings() const;
  CaseOptions case_options() const;
};

struct BenchArguments {
  std::vector<std::string> inputs;
  std::vector<std::string> against;
  std::vector<std::string> patterns;
  int first = 0;
  int threads = 0;
};

struct EmitArguments {
  std::string shape;
  std::string arch = "sm_90";
  std::string form = "cuda";
  std::string output;
};

int run_info(const Common& common);
int run_bench(const Common& common, const BenchArguments& arguments);
int run_emit(const Common& common, const EmitArguments& arguments);

}  // namespace smmforge::cli
