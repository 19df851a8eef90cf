#include "generator/core/error.hpp"

#include <cstdio>
#include <mutex>
#include <set>

namespace smmforge {

std::string expand(fmt::string_view format, fmt::format_args args) {
  return fmt::vformat(format, args);
}

void warn_once(const std::string& topic, const std::string& message) {
  struct Topics {
    std::mutex mutex;
    std::set<std::string> seen;
  };
  static auto& topics = *new Topics;  // compile threads may outlive static destructors
  const std::lock_guard lock(topics.mutex);
  if (topics.seen.insert(topic).second) std::fprintf(stderr, "smmforge: %s\n", message.c_str());
}

}  // namespace smmforge
