// The description of a family of kernels. It needs no GPU, and it is all that the compiler, the
// cache and the bench know of any kernel.
#pragma once

#include <array>
#include <compare>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "generator/core/device_info.hpp"
#include "generator/core/features.hpp"

namespace smmforge {

class Family;
class ThreadPool;

// A named integer. Where there are labels, the integer is an index into them.
struct Field {
  std::string_view name;
  std::span<const std::string_view> labels = {};

  std::string spell(int value) const;
  std::optional<int> parse(std::string_view word) const;
};

struct Tunable {
  Field field;
  std::vector<int> values;  // the first is the default
};

inline std::vector<int> up_to(int last, int first = 1) {
  std::vector<int> values;
  for (int value = first; value <= last; ++value) values.push_back(value);
  return values;
}

// What is compiled in, apart from the tunables: one value for each of the family's fields.
struct Problem {
  const Family* family = nullptr;
  std::array<int, 8> values{};

  auto operator<=>(const Problem&) const = default;
};

// A problem that can be launched, with the struct that its family shares with its template.
template <class Arguments>
struct TypedProblem : Problem {};

// One value for each of the family's tunables.
using Config = std::array<int, 16>;

struct Variant {
  Problem problem;
  Config config{};

  auto operator<=>(const Variant&) const = default;
};

// Whether a call has much work or little. Each may have its own configuration. Stored records call
// this the "volume".
enum class CallSize { kLong, kShort };
inline constexpr std::array kCallSizes{CallSize::kLong, CallSize::kShort};
inline constexpr std::array<std::string_view, 2> kCallSizeNames{"long", "short"};

struct Program {
  std::string source;  // a stub that instantiates a template as `smmforge_kernel`
  int threads = 0;
  int shared_bytes = 0;
};

// How many thread blocks of a program a GPU runs at once.
struct Residency {
  int multiprocessors;
  int blocks_each;
};

struct Grid {
  int x = 1;
  int y = 1;
  int z = 1;
};

// A family derives from FamilyOf, below.
class Family {
 public:
  virtual ~Family() = default;

  virtual std::string_view name() const = 0;  // also of its folder of templates
  virtual std::span<const Field> fields() const = 0;

  // Names and order depend only on whether the device is a CPU. A family that has any must also
  // have a heuristic.
  virtual std::vector<Tunable> tunables(const Problem& /*problem*/,
                                        const DeviceInfo& /*device*/) const {
    return {};
  }

  // Why this combination of offered values is illegal, or nothing if it is legal.
  virtual std::optional<std::string_view> conflict(const Variant& /*variant*/,
                                                   const DeviceInfo& /*device*/) const {
    return std::nullopt;
  }

  // False if the first `assigned` values already rule the variant out. It speeds up legal_configs.
  virtual bool may_be_legal(const Variant& /*variant*/, size_t /*assigned*/,
                            const DeviceInfo& /*device*/) const {
    return true;
  }

  // The plain rule, for where there is neither a record nor a cost model.
  virtual Config heuristic(const Problem& /*problem*/, CallSize /*call_size*/,
                           const DeviceInfo& /*device*/) const {
    return {};
  }

  // For a cost model: what the hardware does, beyond the fields and the tunables themselves.
  virtual void add_gpu_features(const Variant& /*variant*/, CallSize /*call_size*/,
                                const DeviceInfo& /*device*/, Features& /*features*/) const {}

  // Groups of a GPU's tunables that a model varies together, since few of the values of one are
  // legal with the others held. Names are separated by spaces. With no group, all are varied
  // together.
  virtual std::vector<std::string_view> coupled_tunables() const { return {}; }

  // The GPU kernel that serves this problem, and many others, with sizes read at run time.
  virtual Variant generic(const Problem& problem, const DeviceInfo& device) const {
    return {problem, heuristic(problem, CallSize::kLong, device)};
  }

  // The sizes of call that the problem tells apart. The first is kLong.
  virtual std::span<const CallSize> call_sizes(const Problem& /*problem*/) const {
    return std::span(kCallSizes).first(1);
  }

  // Whether the result must have the same bits every run, and so the grid be the same.
  virtual bool is_reproducible(const Problem& /*problem*/) const { return false; }

  virtual Program program(const Variant& variant) const = 0;

  // 0 for the same problem, larger for less alike ones, and infinite where what is learnt on one
  // says nothing of the other. By default unlabelled fields are sizes and compare by ratio, and
  // labelled ones must be equal.
  virtual double distance(const Problem& x, const Problem& y) const;

  // For the back ends, which know no family's arguments.
  virtual CallSize erased_call_size(const void* /*args*/) const { return CallSize::kLong; }
  virtual Grid erased_grid(const Variant& variant, Residency residency, const void* args) const = 0;
  virtual void erased_run_on_cpu(const Variant& variant, const DeviceInfo& device, const void* args,
                                 ThreadPool& pool) const = 0;
};

// `Arguments` is what a launch passes: counts and pointers.
template <class Arguments>
class FamilyOf : public Family {
 public:
  virtual CallSize call_size(const Arguments& /*args*/) const { return CallSize::kLong; }

  // Runs on every launch, so it must not allocate.
  virtual Grid grid(const Variant& variant, Residency residency, const Arguments& args) const = 0;

  virtual void run_on_cpu(const Variant& variant, const DeviceInfo& device, const Arguments& args,
                          ThreadPool& pool) const = 0;

  TypedProblem<Arguments> problem_with(const std::array<int, 8>& values) const {
    return {{this, values}};
  }

  CallSize erased_call_size(const void* args) const final { return call_size(typed(args)); }

  Grid erased_grid(const Variant& variant, Residency residency, const void* args) const final {
    return grid(variant, residency, typed(args));
  }

  void erased_run_on_cpu(const Variant& variant, const DeviceInfo& device, const void* args,
                         ThreadPool& pool) const final {
    run_on_cpu(variant, device, typed(args), pool);
  }

 private:
  static const Arguments& typed(const void* args) { return *static_cast<const Arguments*>(args); }
};

inline CallSize size_of_call(const Problem& problem, const void* args) {
  const Family& family = *problem.family;
  return family.call_sizes(problem).size() > 1 ? family.erased_call_size(args) : CallSize::kLong;
}

// Why the variant is illegal on the device, or nothing if it is legal.
std::optional<std::string> objection(const Variant& variant, const DeviceInfo& device);

std::vector<Config> legal_configs(const Problem& problem, const DeviceInfo& device);

// Whether any size is compiled in.
bool has_sizes(const Problem& problem);

// For messages, such as "smm 23x23x23 f64 transposed".
std::string describe(const Problem& problem);

// "name=value,name=value", and back. Tunables that `settings` leaves out keep their value.
std::string spell_config(const Variant& variant, const DeviceInfo& device);
Config parse_config(std::string_view settings, const Variant& base, const DeviceInfo& device);

// For a user's --params: the legal configuration with these settings that is most like the base.
Config adapted_config(std::string_view settings, const Variant& base, const DeviceInfo& device);

}  // namespace smmforge
