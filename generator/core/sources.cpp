#include "generator/core/sources.hpp"

#include <algorithm>
#include <cctype>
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

std::string bare_code(std::string_view source) {
  std::string code;
  const auto past = [&](std::string_view end, size_t from) {
    return std::min(source.find(end, from), source.size()) + end.size();
  };
  for (size_t at = 0; at < source.size();) {
    const size_t start = at++;
    if (source.substr(start, 2) == "//") {
      at = past("\n", at);
    } else if (source.substr(start, 2) == "/*") {
      at = past("*/", at + 1);
    } else if (source[start] == '"') {
      while (at < source.size() && source[at] != '"') at += source[at] == '\\' ? 2 : 1;
      code += source.substr(start, ++at - start);
    } else if (std::isspace(static_cast<unsigned char>(source[start])) == 0) {
      code += source[start];
    }
  }
  return code;
}

std::string code_of(const Family& family) {
  const std::string entry = text("/{}/kernel.cuh", family.name());
  for (const TemplateFile& file : template_files()) {
    if (text("/{}", file.name).ends_with(entry)) return bare_code(self_contained(file.text));
  }
  return {};
}

}  // namespace smmforge
