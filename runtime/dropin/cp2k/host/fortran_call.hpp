// The arguments of a Fortran procedure that we stand in for. Each is a pointer or a string's
// length, so one word. We read more of them than any release has, and forward them all: a release
// that has gained an argument still gets it. A C function whose arguments are pointers and integers
// is called in the same way.
#pragma once

#include <array>
#include <cstdarg>
#include <tuple>

#include "runtime/dropin/cp2k/host/session.hpp"
#include "runtime/dropin/cp2k/host/symbols.hpp"

namespace smmforge::cp2k {

class FortranCall {
 public:
  FortranCall(void* first, va_list rest) : words_{first} {
    for (size_t i = 1; i < words_.size(); ++i) words_[i] = va_arg(rest, void*);
  }

  // Returns null if the argument is absent.
  template <class T = void>
  T* pointer(int index) const {
    return static_cast<T*>(words_[index]);
  }

  template <class T>
  T value(int index, T if_absent = {}) const {
    return words_[index] != nullptr ? *pointer<T>(index) : if_absent;
  }

  bool flag(int index, bool if_absent = false) const { return value<int>(index, if_absent) != 0; }

  // An integer that a C function gets by value has only the lower bits of its word.
  template <class T>
  T by_value(int index) const {
    return static_cast<T>(reinterpret_cast<uintptr_t>(words_[index]));
  }

  // Returns the same call with one argument changed.
  FortranCall with(int index, void* argument) const {
    FortranCall changed = *this;
    changed.words_[index] = argument;
    return changed;
  }

  template <class Result = void>
  Result forward(void* procedure) const {
    return std::apply(
        [&](auto... words) {
          return reinterpret_cast<Result (*)(decltype(words)...)>(procedure)(words...);
        },
        words_);
  }

 private:
  std::array<void*, 30> words_;
};

// Exports `symbol` in place of the host's function. The statement has its arguments as `call`, and
// can pass them on with forward().
#define SMMFORGE_INTERCEPT_FUNCTION(Result, symbol, ...)                               \
  extern "C" [[gnu::visibility("default")]] Result symbol(void* first, ...) noexcept { \
    static void* const original = required_symbol(#symbol);                            \
    va_list rest;                                                                      \
    va_start(rest, first);                                                             \
    const FortranCall call(first, rest);                                               \
    va_end(rest);                                                                      \
    const auto forward = [&] { return call.forward<Result>(original); };               \
    __VA_ARGS__;                                                                       \
  }

#define SMMFORGE_INTERCEPT(symbol, ...) SMMFORGE_INTERCEPT_FUNCTION(void, symbol, __VA_ARGS__)

// Takes over the host's `symbol` as `routine`. A `CallType` is made from the FortranCall.
#define SMMFORGE_TAKE_OVER(symbol, routine, CallType) \
  SMMFORGE_INTERCEPT(symbol,                          \
                     take_over(                       \
                         routine, [&] { return std::make_unique<CallType>(call); }, forward))

// Does the same for a function. The `CallType` also gets a place for the result.
#define SMMFORGE_TAKE_OVER_FUNCTION(symbol, routine, CallType)             \
  SMMFORGE_INTERCEPT_FUNCTION(double, symbol, {                            \
    double result = 0;                                                     \
    take_over(                                                             \
        routine, [&] { return std::make_unique<CallType>(call, result); }, \
        [&] { result = forward(); });                                      \
    return result;                                                         \
  })

}  // namespace smmforge::cp2k
