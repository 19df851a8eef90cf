// A multipass family is a GPU algorithm of several kernels, its passes, such as a prefix sum. They
// share one launch argument and one size of thread block, and have nothing to tune. A pass is free
// to use barriers and shared memory. If each item can be done on its own, use a FunctorFamily
// instead, which also runs on the CPU.
#pragma once

#include "generator/core/error.hpp"
#include "generator/core/family.hpp"
#include "generator/core/sources.hpp"

namespace smmforge {

template <class Arguments>
class MultipassFamily : public FamilyOf<Arguments> {
 public:
  // `passes` are the names of functions in the template folder `name`. A multiprocessor must have
  // registers for `occupancy` thread blocks.
  MultipassFamily(std::string_view name, std::span<const std::string_view> passes, int threads,
                  int shared_bytes = 0, int occupancy = 1)
      : name_(name),
        fields_{{{"pass", passes}}},
        threads_(threads),
        shared_bytes_(shared_bytes),
        occupancy_(occupancy) {
    while (passes_.size() < passes.size()) passes_.push_back(pass(passes_.size()));
  }
  MultipassFamily(const MultipassFamily&) = delete;

  template <class Pass>
  TypedProblem<Arguments> pass(Pass which) const {
    return this->problem_with({static_cast<int>(which)});
  }

  std::span<const TypedProblem<Arguments>> passes() const { return passes_; }

  std::string_view name() const override { return name_; }
  std::span<const Field> fields() const override { return fields_; }

  Program program(const Variant& variant) const override {
    return make_program(name_, fields_[0].labels[variant.problem.values[0]], threads_,
                        shared_bytes_, occupancy_);
  }

  Grid grid(const Variant& variant, Residency /*residency*/, const Arguments& args) const override {
    return {blocks(variant.problem.values[0], args)};
  }

  void run_on_cpu(const Variant& variant, const DeviceInfo& /*device*/, const Arguments& /*args*/,
                  ThreadPool& /*pool*/) const override {
    fail(Code::kInternal, "{} is for GPUs only", describe(variant.problem));
  }

 protected:
  // Returns the number of thread blocks that the pass needs.
  virtual int blocks(int pass, const Arguments& args) const = 0;

 private:
  std::string_view name_;
  std::array<Field, 1> fields_;
  int threads_;
  int shared_bytes_;
  int occupancy_;
  std::vector<TypedProblem<Arguments>> passes_;
};

template <class... Families>
void append_passes(std::vector<Problem>& problems, const Families&... families) {
  (problems.insert(problems.end(), families.passes().begin(), families.passes().end()), ...);
}

}  // namespace smmforge
