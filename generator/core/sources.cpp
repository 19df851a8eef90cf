#include "generator/core/sources.hpp"

#include <algorithm>
#include <set>

#include "generator/core/error.hpp"

namespace smmforge {
namespace {

void paste(std::string_view source, std::set<std::string_view>& seen, std::string& out) {
  constexpr std::string_view kInclude = "#include \"";
  while (!source.empty()) {
    const std::string_view line = source.substr(0, source.find('\n'));
    source.remove_prefix(std::min(line.size() + 1, source.size()));
    if (line.starts_with(kInclude)) {
      const auto name = line.substr(kInclude.size(), line.rfind('"') - kInclude.size());
      const auto files = template_files();
      const auto file = std::ranges::find(files, name, &TemplateFile::name);
      if (file == files.end()) fail(Code::kInternal, "no template is called {}", name);
      if (seen.insert(file->name).second) paste(file->text, seen, out);
    } else if (line != "#pragma once") {
      out.append(line).append("\n");
    }
  }
}

}  // namespace

Program make_program(std::string_view folder, std::string_view function, int threads,
                     int shared_bytes, int blocks_per_multiprocessor) {
  return {text("#include \"{0}/kernel.cuh\"\n"
               "\n"
               "using namespace smmforge::kernel;\n"
               "using namespace smmforge::kernel::{5};\n"
               "\n"
               "// Launch with {2} threads and {4} bytes of dynamic shared memory.\n"
               "SMMFORGE_KERNEL(Arguments, {2}, {3}) {{\n"
               "  {1}(args);\n"
               "}}\n",
               folder, function, threads, blocks_per_multiprocessor, shared_bytes,
               folder.substr(folder.rfind('/') + 1)),
          threads, shared_bytes};
}

std::string self_contained(std::string_view source) {
  std::set<std::string_view> seen;
  std::string out;
  paste(source, seen, out);
  return out;
}

}  // namespace smmforge
