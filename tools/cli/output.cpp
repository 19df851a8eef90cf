#include "tools/cli/output.hpp"

#include <cstring>
#include <fstream>

#include "generator/core/error.hpp"
#include "runtime/core/cache/files.hpp"

namespace smmforge::cli {

void write_file(const std::filesystem::path& file, const std::string& bytes) {
  if (file.empty()) {
    std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  } else if (!std::filesystem::is_other(file)) {
    publish_file(std::filesystem::weakly_canonical(file), bytes, 0666);
  } else if (!(std::ofstream(file) << bytes << std::flush)) {  // a pipe or a device
    fail(Code::kUnavailable, "cannot write {}: {}", file.string(), std::strerror(errno));
  }
}

}  // namespace smmforge::cli
