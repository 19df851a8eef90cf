// A family of GPU helper kernels with nothing to tune, one for each step of an algorithm.
#pragma once

#include "generator/core/error.hpp"
#include "generator/core/family.hpp"

namespace smmforge {

class FixedFamily : public Family {
 public:
  std::vector<Tunable> tunables(const Problem& /*problem*/,
                                const DeviceInfo& /*device*/) const override {
    return {};
  }

  Config heuristic(const Problem& /*problem*/, Volume /*volume*/,
                   const DeviceInfo& /*device*/) const override {
    return {};
  }

  void run_on_cpu(const Variant& variant, const DeviceInfo& /*device*/, const void* /*args*/,
                  ThreadPool& /*pool*/) const override {
    fail(Code::kInternal, "{} is for GPUs only", describe(variant.problem));
  }
};

}  // namespace smmforge
