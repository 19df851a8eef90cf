// The one exception type, and message formatting.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>

namespace smmforge {

// The values are those of smmforge_status.
enum class Code {
  kInvalidArgument = 1,
  kUnavailable = 2,
  kCompileFailed = 3,
  kDeviceError = 4,
  kOutOfMemory = 5,
  kInternal = 6,
  kStopped = 7,
};

class Failure : public std::runtime_error {
 public:
  Failure(Code code, const std::string& message) : std::runtime_error(message), code_(code) {}
  Code code() const { return code_; }

 private:
  Code code_;
};

// Out of line, so that fmt's formatter is compiled once.
std::string expand(fmt::string_view format, fmt::format_args args);

template <class... Args>
std::string text(fmt::format_string<const Args&...> format, const Args&... args) {
#if FMT_VERSION >= 100000
  return expand(format.get(), fmt::make_format_args(args...));
#else
  return expand(format, fmt::make_format_args(args...));
#endif
}

template <class Range>
std::string joined(const Range& values, std::string_view separator) {
  std::string all;
  for (const auto& value : values) all += text("{}{}", all.empty() ? "" : separator, value);
  return all;
}

template <class... Args>
[[noreturn]] void fail(Code code, fmt::format_string<const Args&...> format, const Args&... args) {
  throw Failure(code, text<Args...>(format, args...));
}

// Fails because of something the caller supplied.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<const Args&...> format, const Args&... args) {
  throw Failure(Code::kInvalidArgument, text<Args...>(format, args...));
}

// Prints "smmforge: message" to standard error, the first time a process meets `topic`.
void warn_once(const std::string& topic, const std::string& message);

}  // namespace smmforge
