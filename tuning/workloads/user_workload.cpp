#include "tuning/workloads/user_workload.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "runtime/core/capture/kernel_capture.hpp"
#include "tuning/workloads/user_numbers.hpp"

namespace smmforge {
namespace {

using user::CapturedLaunch;
using user::Passing;

// Each buffer lies between guards, which show a write just outside it.
constexpr int64_t kGuardBytes = 16 * user::kKeptAlignment;
constexpr int kGuardFill = 0x4b;

class UserWorkload final : public Workload {
 public:
  explicit UserWorkload(std::shared_ptr<const CapturedLaunch> launch) : launch_(std::move(launch)) {
    for (int64_t buffer = 0; buffer < std::ssize(launch_->buffers); ++buffer) add_buffer(buffer);
  }

  Problem problem() const override { return launch_->problem; }
  Type type() const override { return Type::kF64; }
  double flops() const override { return 0; }
  double bytes() const override { return bytes_; }
  std::span<const Array> arrays() const override { return arrays_; }

  ParameterSource call(const ops::Context& context, Pointers arrays, Stream stream) const override {
    std::array<user::Argument, user::kMostArguments> given;
    for (size_t i = 0; const auto& [argument, buffer, offset] : launch_->arguments) {
      user::Argument& next = given.at(i++) = argument;
      if (argument.passing == Passing::kValue) continue;
      next.element_bytes = 0;  // The types were checked when the launch was captured.
      if (buffer >= 0) next.data = static_cast<char*>(arrays[buffer]) + start_of(buffer) + offset;
    }
    const user::Arguments arguments(given.data(), launch_->arguments.size());
    return context.erased_run(problem(), &arguments, stream, 0);
  }

  // A part that exceeds a finer tolerance of its own counts as exceeding the workload's.
  double error(std::span<const Array> outputs) const override {
    double largest = 0;
    for (const Part& part : parts_) {
      if (part.is_scratch) continue;
      const double off =
          part.run.difference(outputs[part.output].data(), expected_.at(part.output).data());
      largest = std::max({largest, off, off > tolerance_of(part) ? 2 * tolerance() : 0});
    }
    return largest;
  }

  double tolerance() const override {
    double largest = 0;
    for (const Part& part : parts_) largest = std::max(largest, tolerance_of(part));
    return largest;
  }

  size_t take_reference(const DefaultRun& run) override {
    expected_ = run();
    for (Part& part : parts_) {
      const bool changes =
          part.run.difference(arrays_[part.array].data(), expected_[part.output].data()) > 0;
      if (changes && part.is_guard) {
        refuse("the default configuration writes outside its arrays, so there is no reference");
      }
      part.carries_over = changes && !part.run.is_floating();
      if (part.is_writable) probed_.push_back(&part);
    }
    return probed_.size();
  }

  // An output may hold the right answer before the launch, as it does after an earlier one. A
  // candidate that wrote nothing would then pass. So if the default configuration gives the same
  // results whatever an array holds, the elements that it writes start as poison from now on.
  void probe(size_t number, const DefaultRun& run, bool may_fault) override {
    Part& part = *probed_.at(number);
    if (!may_fault && !part.run.is_floating()) return;
    const Array original = arrays_[part.array];
    const Array poisoned(Role::kOutput, original.bytes());
    std::memcpy(poisoned.data(), original.data(), original.bytes());
    part.run.poison(poisoned.data(), expected_[part.output].data());
    arrays_[part.array] = poisoned;
    const std::vector<Array> outputs = run();
    const int64_t written =
        part.run.restore_unwritten(outputs[part.output].data(), poisoned.data(), original.data());
    if (written > 0 && error(outputs) <= tolerance()) {
      part.carries_over = false;
    } else {
      arrays_[part.array] = original;
    }
  }

  bool can_repeat() const override { return std::ranges::none_of(parts_, &Part::carries_over); }

 private:
  // A buffer that the kernel may write is cut wherever an argument begins or ends.
  struct Part {
    size_t array;
    size_t output;
    NumberRun run;
    bool is_guard = true;
    bool is_writable = false;
    bool is_scratch = false;
    bool carries_over = false;  // It holds integers, such as a counter, that the next call reads.
  };

  int64_t start_of(int64_t buffer) const {
    return kGuardBytes + launch_->buffers[buffer].misalignment;
  }

  double tolerance_of(const Part& part) const {
    const double own = launch_->family->description().tolerance;
    return own > 0 && part.run.is_floating() ? own : part.run.usual_tolerance();
  }

  void add_buffer(int64_t buffer) {
    const std::string_view bytes = launch_->buffers[buffer].bytes;
    const int64_t start = start_of(buffer);
    const int64_t end = start + std::ssize(bytes);
    const int64_t length = (end / user::kKeptAlignment + 1) * user::kKeptAlignment + kGuardBytes;
    std::set<int64_t> cuts{0, length};
    bool is_output = false;
    for (const auto& [argument, holder, offset] : launch_->arguments) {
      if (holder != buffer) continue;
      cuts.insert({start + offset, start + offset + argument.bytes});
      is_output |= argument.passing == Passing::kArray;
    }
    const Array& array = arrays_.emplace_back(is_output ? Role::kOutput : Role::kInput, length);
    std::memset(array.data(), kGuardFill, start);
    std::memcpy(array.data() + start, bytes.data(), bytes.size());
    std::memset(array.data() + end, kGuardFill, length - end);
    bytes_ += static_cast<double>(bytes.size());
    if (!is_output) return;
    const size_t output = std::ranges::count(arrays_, Role::kOutput, &Array::role) - 1;
    for (auto cut = cuts.begin(); *cut < length; ++cut)
      parts_.push_back(part_between(*cut, *std::next(cut), buffer, output));
  }

  // An array of unknown length runs on over those after it, so the one that starts last gives the
  // type.
  Part part_between(int64_t begin, int64_t end, int64_t buffer, size_t output) const {
    Part part{static_cast<size_t>(buffer), output, NumberRun::of({}, 1, begin, end)};
    int64_t latest = -1;
    for (size_t i = 0; i < launch_->arguments.size(); ++i) {
      const auto& [argument, holder, offset] = launch_->arguments[i];
      const int64_t first = start_of(buffer) + offset;
      if (holder != buffer || first > begin || first + argument.bytes < end) continue;
      part.is_guard = false;
      part.is_writable |= argument.passing == Passing::kArray;
      if (first < latest || (first == latest && argument.passing != Passing::kArray)) continue;
      latest = first;
      part.run = NumberRun::of(argument.number, argument.element_bytes, begin, end);
      part.is_scratch = (launch_->family->description().scratch >> i & 1) != 0;
    }
    return part;
  }

  std::shared_ptr<const CapturedLaunch> launch_;
  std::vector<Array> arrays_;
  std::vector<Array> expected_;
  std::vector<Part> parts_;
  std::vector<Part*> probed_;
  double bytes_ = 1;  // A kernel without arrays must not have a traffic of 0.
};

}  // namespace

std::vector<Case> user_cases(const Input& input, const CaseOptions& /*options*/) {
  std::vector<Case> cases;
  for (const Input& part : input.parts.empty() ? std::span(&input, 1) : std::span(input.parts)) {
    if (!part.launch) continue;
    cases.push_back(
        {.name = describe(part.launch->problem),
         .problem = part.launch->problem,
         .make = [launch = part.launch] { return std::make_unique<UserWorkload>(launch); },
         .fingerprint = part.launch->fingerprint});
  }
  return cases;
}

}  // namespace smmforge
