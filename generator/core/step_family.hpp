// GPU helper kernels with nothing to tune: the steps of one algorithm, which share a launch
// argument and a block size.
#pragma once

#include "generator/core/error.hpp"
#include "generator/core/family.hpp"
#include "generator/core/sources.hpp"

namespace smmforge {

template <class Arguments>
class StepFamily : public FamilyOf<Arguments> {
 public:
  // `steps` are the names of functions in the template folder `name`.
  StepFamily(std::string_view name, std::span<const std::string_view> steps, int threads,
             int shared_bytes = 0)
      : name_(name), fields_{{{"step", steps}}}, threads_(threads), shared_bytes_(shared_bytes) {
    while (steps_.size() < steps.size()) steps_.push_back(step(steps_.size()));
  }
  StepFamily(const StepFamily&) = delete;

  template <class Step>
  TypedProblem<Arguments> step(Step which) const {
    return this->problem_with({static_cast<int>(which)});
  }

  std::span<const TypedProblem<Arguments>> steps() const { return steps_; }

  std::string_view name() const override { return name_; }
  std::span<const Field> fields() const override { return fields_; }

  std::vector<Tunable> tunables(const Problem& /*problem*/,
                                const DeviceInfo& /*device*/) const override {
    return {};
  }

  Config heuristic(const Problem& /*problem*/, CallSize /*call_size*/,
                   const DeviceInfo& /*device*/) const override {
    return {};
  }

  Program program(const Variant& variant) const override {
    return make_program(name_, fields_[0].labels[variant.problem.values[0]], threads_,
                        shared_bytes_);
  }

  Grid grid(const Variant& variant, Residency /*residency*/, const Arguments& args) const override {
    return {blocks(variant.problem.values[0], args)};
  }

  void run_on_cpu(const Variant& variant, const DeviceInfo& /*device*/, const Arguments& /*args*/,
                  ThreadPool& /*pool*/) const override {
    fail(Code::kInternal, "{} is for GPUs only", describe(variant.problem));
  }

 protected:
  virtual int blocks(int step, const Arguments& args) const = 0;

 private:
  std::string_view name_;
  std::array<Field, 1> fields_;
  int threads_;
  int shared_bytes_;
  std::vector<TypedProblem<Arguments>> steps_;
};

template <class... Families>
void append_steps(std::vector<Problem>& problems, const Families&... families) {
  (problems.insert(problems.end(), families.steps().begin(), families.steps().end()), ...);
}

}  // namespace smmforge
