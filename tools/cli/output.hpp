#pragma once

#include <cstdio>
#include <filesystem>
#include <nlohmann/json.hpp>

namespace smmforge::cli {

using Json = nlohmann::ordered_json;

inline void print_line(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

inline void tell(const std::string& message) { std::fprintf(stderr, "%s\n", message.c_str()); }

// To standard output if no file is named. A file is replaced whole or not at all.
void write_file(const std::filesystem::path& file, const std::string& bytes);

// File names need not be UTF-8.
inline void print_json(const Json& json) {
  print_line(json.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace smmforge::cli
