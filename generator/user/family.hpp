// A user's own kernel is a family whose description arrives at run time.
#pragma once

#include <functional>
#include <memory>

#include "generator/user/space.hpp"

namespace smmforge::user {

// A record's family is this, followed by the name of the kernel.
inline constexpr std::string_view kPrefix = "user:";

// Everything that NVRTC needs besides the sizes and the tunables.
struct Source {
  struct Header {
    std::string name;
    std::string text;
  };

  std::string entry;  // This names the __global__ function, as in "blur" or "blur<float>".
  std::string text = {};
  std::vector<Header> headers = {};
  std::vector<std::string> options = {};
  std::string hash = {};  // It leaves out comments, white space and the places of the files.
};

struct Geometry {
  std::array<int64_t, 3> grid{1, 1, 1};
  std::array<int64_t, 3> block{1, 1, 1};
  int64_t shared_bytes = 0;

  int64_t threads() const { return block[0] * block[1] * block[2]; }

  // Says why no GPU can launch this, or returns null.
  const char* fault() const;
};

// Holds the sizes and then the tunables, each in the order of its declaration.
using Values = std::span<const int>;

struct Description {
  std::shared_ptr<const Source> source;
  std::string sizes = {};  // Space explains these two.
  std::string tunables = {};
  std::function<bool(Values)> legal = {};  // If it is empty, every configuration is legal.
  std::function<Geometry(Values)> launch = {};

  double tolerance = 0;  // If it is 0, the tuner goes by the type of each output.
  uint64_t scratch = 0;  // A bit is set for each argument whose contents the tuner does not check.

  // These are the texts of parameter files, which rank before and after the context's own files.
  std::string first_records = {};
  std::string last_records = {};
};

// The arguments of a launch are a user::Arguments.
class UserFamily final : public Family {
 public:
  explicit UserFamily(Description description);

  const Description& description() const { return description_; }
  const Source& source() const { return *description_.source; }
  const Space& space() const { return space_; }

  // Refuses a negative size.
  Problem problem(std::span<const int> sizes) const;

  // Asks the user's callback, and does not check its answer.
  Geometry geometry(const Variant& variant) const;

  // Drops the callbacks and records. Back ends remember a family by its address, so one that has
  // been launched must stay in memory.
  void retire();

  std::string_view name() const override { return name_; }
  std::span<const Field> fields() const override { return space_.sizes(); }
  std::vector<Tunable> tunables(const Problem& /*problem*/,
                                const DeviceInfo& /*device*/) const override {
    return space_.tunables();
  }
  std::optional<std::string_view> conflict(const Variant& variant,
                                           const DeviceInfo& device) const override;

  // Returns the default configuration, which is the first legal one.
  Config heuristic(const Problem& problem, CallSize call_size,
                   const DeviceInfo& device) const override;

  Program program(const Variant& variant) const override;
  Grid erased_grid(const Variant& variant, Residency residency, const void* args) const override;
  void erased_run_on_cpu(const Variant& variant, const DeviceInfo& device, const void* args,
                         ThreadPool& pool) const override;

 private:
  template <class Callback>
  auto ask(const Callback& callback, const Variant& variant) const;
  bool mentions(std::string_view word) const;

  Description description_;
  std::string name_;
  Space space_;
  std::vector<bool> is_compiled_in_;  // It has the order of Values.
  std::string preamble_;
};

// Returns null for one of smmforge's own families.
inline const UserFamily* family_of(const Problem& problem) {
  return dynamic_cast<const UserFamily*>(problem.family);
}

// Returns a family that has no source and finds everything legal, for reading the records of a
// kernel that this process does not have. It lasts as long as the process.
const UserFamily& recorded_family(std::string_view name, const std::string& sizes,
                                  const std::string& tunables);

[[noreturn]] void refuse_cpu(std::string_view kernel);

}  // namespace smmforge::user
