// A functor family applies a functor to each of many items, as a parallel for-each does. The GPU
// and the CPU run the same source; templates/common/items.cuh says how to write it.
#pragma once

#include <atomic>
#include <cstring>
#include <utility>

#include "common/items.cuh"
#include "generator/core/error.hpp"
#include "generator/core/family.hpp"
#include "generator/core/sources.hpp"
#include "generator/core/type.hpp"

namespace smmforge {

// The family's FunctorList must be called Functors, and be defined in "<folder>/functors.cuh".
class FunctorFamily : public FamilyOf<kernel::Items> {
 public:
  enum class Kernels {
    // One kernel serves all functors. That suits functors on indices, which have no element type
    // and nothing to tune.
    kOne,
    // There is a kernel for each functor and each element type.
    kEachFunctor
  };

  struct FunctorInfo {
    std::string_view name;
    bool is_lean;
    int shared_bytes;  // Each warp needs this many.
    void (*on_cpu)(const kernel::Items& args, Type type, int64_t begin, int64_t end);
  };

  FunctorFamily(std::string_view folder, Kernels kernels, std::vector<FunctorInfo> functors);
  FunctorFamily(const FunctorFamily&) = delete;

  TypedProblem<kernel::Items> problem(int functor, Type type) const;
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
  int shared_bytes_of(const Variant& variant) const;

  std::string_view folder_;
  Kernels kernels_;
  std::vector<FunctorInfo> functors_;
  std::vector<std::string_view> names_;
  std::array<Field, 2> fields_;
};

struct CpuLanes : kernel::OneLane {
  static kernel::Range rank(bool vote) { return {0, vote ? 1 : 0}; }
  template <class Number>
  static Number take_room(Number& next, Number length) {
    return std::exchange(next, next + length);
  }
  template <class Shared>
  static Shared& shared() {
    static thread_local Shared mine;
    return mine;
  }
  static void sync() {}
  static int take_number(int* counter) {
    return std::atomic_ref(*counter).fetch_add(1, std::memory_order_relaxed);
  }
};

template <class List>
class FunctorFamilyOf;

template <class... Functors>
class FunctorFamilyOf<kernel::FunctorList<Functors...>> : public FunctorFamily {
 public:
  template <Kernels kKernels>
  static const FunctorFamilyOf& make(std::string_view folder) {
    return *new FunctorFamilyOf(folder, kKernels,
                                {{Functors::kName, is_lean<Functors>(), shared_bytes<Functors>(),
                                  on_cpu<Functors, kKernels>}...});
  }

  template <class Functor>
  static constexpr int number_of() {
    static_assert((std::is_same_v<Functor, Functors> || ...));
    int number = 0;
    std::ignore = ((std::is_same_v<Functor, Functors> || (++number, false)) || ...);
    return number;
  }

  template <class Functor>
  Problem problem_of(Type type) const {
    return problem(number_of<Functor>(), type);
  }

  template <class Functor>
  static kernel::Items arguments(const Functor& functor, int64_t count, int lanes) {
    kernel::Items args{
        .count = count, .lanes = lanes, .functor = number_of<Functor>(), .bytes = {}};
    static_assert(sizeof functor <= sizeof args.bytes);
    std::memcpy(args.bytes, &functor, sizeof functor);
    return args;
  }

 private:
  using FunctorFamily::FunctorFamily;

  template <class Functor>
  static constexpr bool is_lean() {
    if constexpr (requires { Functor::kIsLean; }) return Functor::kIsLean;
    return false;
  }

  template <class Functor>
  static constexpr int shared_bytes() {
    if constexpr (kernel::kSharesMemory<Functor>) return sizeof(typename Functor::Shared);
    return 0;
  }

  template <class Functor, Kernels kKernels>
  static void on_cpu(const kernel::Items& args, Type type, int64_t begin, int64_t end) {
    Functor functor{};
    std::memcpy(static_cast<void*>(&functor), args.bytes, sizeof functor);
    const auto run = [&]<class T>(T) {
      for (int64_t item = begin; item < end; ++item) functor.template run<T>(item, CpuLanes{});
    };
    if constexpr (kKernels == Kernels::kEachFunctor) {
      if (type == Type::kF32) return run(kernel::f32{});
      if (type == Type::kC64) return run(kernel::c64{});
      if (type == Type::kC128) return run(kernel::c128{});
    }
    run(kernel::f64{});
  }
};

}  // namespace smmforge
