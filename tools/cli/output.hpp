#pragma once

#include <cstdio>
#include <nlohmann/json.hpp>

#include "runtime/core/cache/files.hpp"

namespace smmforge::cli {

using Json = nlohmann::ordered_json;

inline void print_line(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

inline void tell(const std::string& message) { std::fprintf(stderr, "%s\n", message.c_str()); }

// File names need not be UTF-8.
inline void print_json(const Json& json) {
  print_line(json.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace smmforge::cli
