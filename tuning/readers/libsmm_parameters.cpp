#include "tuning/readers/libsmm_parameters.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "runtime/core/cache/files.hpp"
#include "runtime/core/text/lines.hpp"

namespace smmforge {

Input read_libsmm_parameters(const std::filesystem::path& file) try {
  using Token = nlohmann::json::parse_event_t;
  constexpr int kDeepestValue = 32;
  std::set<std::array<int, 3>> shapes;
  size_t number = 0;
  // Each record is dropped once it is read, as a tree takes many times the memory of its text.
  const auto take = [&](int depth, Token token, const nlohmann::json& record) {
    if (depth == 0 && token != Token::array_start && token != Token::array_end)
      refuse("{}: not a libsmm_acc parameter file, which is an array", file.string());
    if (depth > kDeepestValue)
      refuse("{}: values are nested more than {} deep", file.string(), kDeepestValue);
    if (depth != 1 || token == Token::object_start || token == Token::array_start) return true;
    ++number;
    const auto side = [&](const char* name) {
      const auto found = record.find(name);
      if (found == record.end() || !found->is_number_integer() || *found < 1 ||
          *found > smm::kLargestSide) {
        refuse("{}: record {} has no {} from 1 to {}", file.string(), number, name,
               smm::kLargestSide);
      }
      return found->get<int>();
    };
    const std::array shape{side("m"), side("n"), side("k")};
    if (!same_word(record.value("source", ""), "predicted")) shapes.insert(shape);
    return false;
  };
  std::ignore = nlohmann::json::parse(read_file(file, kLargestTextFile), take);
  if (shapes.empty()) refuse("{}: none of its {} records is autotuned", file.string(), number);
  Input input;
  for (const auto& [m, n, k] : shapes) input.uses.push_back({m, n, k});
  return input;
} catch (const nlohmann::json::exception& error) {
  refuse("{}: {}", file.string(), error.what());
}

}  // namespace smmforge
