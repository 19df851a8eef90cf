// A family whose kernels are the steps of templates/common/items.cuh. The CPU runs the same text.
#pragma once

#include <atomic>
#include <cstring>

#include "common/items.cuh"
#include "generator/core/error.hpp"
#include "generator/core/family.hpp"
#include "generator/core/sources.hpp"
#include "generator/core/type.hpp"

namespace smmforge {

// The steps are named Steps, in "<folder>/steps.cuh".
class ItemFamily : public FamilyOf<kernel::Items> {
 public:
  enum class Kernels {
    kOne,      // for steps on indices, which have no element type and nothing to tune
    kEachStep  // and each type
  };

  struct StepInfo {
    std::string_view name;
    bool is_lean;
    void (*on_cpu)(const kernel::Items& args, Type type, int64_t begin, int64_t end);
  };

  ItemFamily(std::string_view folder, Kernels kernels, std::vector<StepInfo> steps);
  ItemFamily(const ItemFamily&) = delete;

  TypedProblem<kernel::Items> problem(int step, Type type) const;
  std::vector<Problem> problems(Type type) const;

  std::string_view name() const override { return folder_.substr(folder_.rfind('/') + 1); }
  std::span<const Field> fields() const override;
  std::vector<Tunable> tunables(const Problem& problem, const DeviceInfo& device) const override;
  std::optional<std::string_view> conflict(const Variant& variant,
                                           const DeviceInfo& device) const override;
  Config heuristic(const Problem& problem, CallSize call_size,
                   const DeviceInfo& device) const override;
  Program program(const Variant& variant) const override;
  Grid grid(const Variant& variant, Residency residency, const kernel::Items& args) const override;
  void run_on_cpu(const Variant& variant, const DeviceInfo& device, const kernel::Items& args,
                  ThreadPool& pool) const override;

 private:
  std::string_view folder_;
  Kernels kernels_;
  std::vector<StepInfo> steps_;
  std::vector<std::string_view> names_;
  std::array<Field, 2> fields_;
};

struct CpuLanes {
  static constexpr int kTogether = 1;
  static constexpr int index = 0;
  static constexpr int count = 1;

  static double sum(double value) { return value; }
  static double most(double value) { return value; }
  static bool any(bool vote) { return vote; }
  static kernel::Range rank(bool vote) { return {0, vote ? 1 : 0}; }
  static int take_number(int* counter) {
    return std::atomic_ref(*counter).fetch_add(1, std::memory_order_relaxed);
  }
};

template <class List>
class ItemFamilyOf;

template <class... Steps>
class ItemFamilyOf<kernel::StepList<Steps...>> : public ItemFamily {
 public:
  template <Kernels kKernels>
  static const ItemFamilyOf& make(std::string_view folder) {
    return *new ItemFamilyOf(folder, kKernels,
                             {{Steps::kName, is_lean<Steps>(), on_cpu<Steps, kKernels>}...});
  }

  template <class Step>
  static constexpr int number_of() {
    static_assert((std::is_same_v<Step, Steps> || ...));
    int number = 0;
    std::ignore = ((std::is_same_v<Step, Steps> || (++number, false)) || ...);
    return number;
  }

  template <class Step>
  static kernel::Items arguments(const Step& step, int64_t count, int lanes) {
    kernel::Items args{.count = count, .lanes = lanes, .step = number_of<Step>(), .bytes = {}};
    static_assert(sizeof step <= sizeof args.bytes);
    std::memcpy(args.bytes, &step, sizeof step);
    return args;
  }

 private:
  using ItemFamily::ItemFamily;

  template <class Step>
  static constexpr bool is_lean() {
    if constexpr (requires { Step::kIsLean; }) return Step::kIsLean;
    return false;
  }

  template <class Step, Kernels kKernels>
  static void on_cpu(const kernel::Items& args, Type type, int64_t begin, int64_t end) {
    Step step{};
    std::memcpy(static_cast<void*>(&step), args.bytes, sizeof step);
    const auto run = [&]<class T>(T) {
      for (int64_t item = begin; item < end; ++item) step.template run<T>(item, CpuLanes{});
    };
    if constexpr (kKernels == Kernels::kEachStep) {
      if (type == Type::kF32) return run(kernel::f32{});
      if (type == Type::kC64) return run(kernel::c64{});
      if (type == Type::kC128) return run(kernel::c128{});
    }
    run(kernel::f64{});
  }
};

}  // namespace smmforge
