#include "tuning/readers/libsmm_parameters.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "runtime/core/cache/files.hpp"
#include "tuning/readers/lines.hpp"

namespace smmforge {

Input read_libsmm_parameters(const std::filesystem::path& file) try {
  const auto records = nlohmann::json::parse(read_file(file, kLargestTextFile));
  if (!records.is_array())
    refuse("{}: not a libsmm_acc parameter file, which is an array", file.string());
  std::set<std::array<int, 3>> shapes;
  size_t number = 0;
  for (const auto& record : records) {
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
  }
  if (shapes.empty()) refuse("{}: none of its {} records is autotuned", file.string(), number);
  Input input;
  for (const auto& [m, n, k] : shapes) input.uses.push_back({m, n, k});
  return input;
} catch (const nlohmann::json::exception& error) {
  refuse("{}: {}", file.string(), error.what());
}

}  // namespace smmforge
