// A workload holds the inputs for one problem, with an independent reference. It and Family are all
// that the bench knows of any kernel.
#pragma once

#include <functional>

#include "runtime/ops/context.hpp"
#include "tuning/workloads/compare.hpp"

namespace smmforge {

class PeerCalls;

// These point to a workload's arrays, in the memory of whoever runs it.
using Pointers = std::span<void* const>;

// Holds a number as one element of the given type.
class Scalar {
 public:
  Scalar(std::complex<double> value, Type type) : wide_(value), narrow_(value), type_(type) {}
  const void* get() const { return is_double(type_) ? static_cast<const void*>(&wide_) : &narrow_; }

 private:
  std::complex<double> wide_;
  std::complex<float> narrow_;
  Type type_;
};

// Runs the problem's default configuration on a workload's arrays as they are now, and returns the
// outputs.
using DefaultRun = std::function<std::vector<Array>()>;

class Workload {
 public:
  virtual ~Workload() = default;

  virtual Problem problem() const = 0;
  virtual Type type() const = 0;
  virtual double flops() const = 0;

  // Returns the least possible traffic, which counts each distinct byte once if it is read and once
  // if it is written.
  virtual double bytes() const = 0;

  virtual std::span<const Array> arrays() const = 0;

  // Returns true if a call does work on the host, which a graph's replay would leave out.
  virtual bool works_on_host() const { return false; }

  virtual ParameterSource call(const ops::Context& context, Pointers arrays,
                               Stream stream) const = 0;

  // Returns false if the peer cannot do this work.
  virtual bool call(const PeerCalls& /*peer*/, Pointers /*arrays*/) const { return false; }

  // Returns the largest difference from the reference after one call, divided by the reference's
  // largest element. It is infinite for a NaN, or for a change to an element that was not to be
  // written.
  virtual double error(std::span<const Array> outputs) const = 0;

  virtual double tolerance() const { return is_double(type()) ? 1e-13 : 1e-4; }

  // A workload that has no independent reference takes one here, before its first call. It returns
  // the number of its probes.
  virtual size_t take_reference(const DefaultRun& /*run*/) { return 0; }

  // A probe runs the kernel on altered arrays to make the check stricter, and may change arrays().
  // One that could crash or hang the process is left out unless `may_fault` allows it.
  virtual void probe(size_t /*number*/, const DefaultRun& /*run*/, bool /*may_fault*/) {}

  // Returns false if the outputs must be reset between calls, as a counter must.
  virtual bool can_repeat() const { return true; }
};

// A case describes a workload that is not made until it is needed, because it may be large.
struct Case {
  std::string name;
  Problem problem;
  std::function<std::unique_ptr<Workload>()> make;
  CallSize call_size = CallSize::kLong;
  double weight = 0;             // It stands for so many flops in the user's run, or 0 if unknown.
  std::string fingerprint = {};  // It tells apart cases that have one name.
  std::vector<Problem> helpers = {};  // A run with this case also launches these.
};

}  // namespace smmforge
