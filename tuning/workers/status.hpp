// How a trial ended.
#pragma once

#include <array>
#include <string_view>

namespace smmforge {

// Only kOk can win. A kSlow candidate was right as far as it was run, and its time is an estimate.
enum class Status {
  kOk,
  kSlow,
  kCompileError,
  kLaunchError,
  kWrongAnswer,
  kCrash,
  kTimeout,
  kBadTime
};
inline constexpr std::array<std::string_view, 8> kStatusNames{
    "ok", "slow", "compile error", "launch error", "wrong answer", "crash", "time-out", "bad time"};

}  // namespace smmforge
