#include "runtime/core/jit/user_source.hpp"

#include <algorithm>
#include <map>

#include "generator/core/sources.hpp"
#include "generator/core/words.hpp"
#include "runtime/core/cache/files.hpp"
#include "runtime/core/jit/build.hpp"

namespace smmforge::user {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLargestSource = size_t{16} << 20;
constexpr size_t kMostHeaders = 4096;
constexpr std::string_view kDeviceHeader = "smmforge_device.cuh";

// NVRTC has none of the host's headers, but plain kernels often include these. It declares the
// functions by itself. The types are spelt as in CUDA's own <cuda/std/cstdint>.
constexpr std::array<std::string_view, 14> kHostHeaders{
    "assert.h", "cassert", "math.h", "cmath",    "stddef.h", "cstddef", "stdint.h",
    "cstdint",  "stdio.h", "cstdio", "stdlib.h", "cstdlib",  "cuda.h",  "cuda_runtime.h"};
constexpr const char* kHostTypes = R"(#pragma once
typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long long int64_t;
typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t;
typedef unsigned long long uint64_t; typedef int64_t intptr_t; typedef uint64_t uintptr_t;
namespace std {
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::intptr_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::uintptr_t;
using ::size_t; using ::ptrdiff_t;
}
)";

// Removes a byte order mark, and makes every line end in a line feed.
std::string plain_text(std::string_view bytes, const fs::path& file) {
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  if (bytes.find('\0') != std::string_view::npos)
    refuse("{} is not plain text; save it as UTF-8", file.string());
  std::string plain;
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (bytes.substr(i, 2) != "\r\n") plain += bytes[i] == '\r' ? '\n' : bytes[i];
  }
  return plain;
}

std::string line_directive(const fs::path& file) {
  std::string name;
  for (const unsigned char c : file.native()) {
    if (c == '"' || c == '\\') name += '\\';
    name += static_cast<char>(c < ' ' ? '?' : c);
  }
  return text("#line 1 \"{}\"\n", name);
}

// Returns the name in an #include with its quotes or brackets, or nothing for any other line.
std::string_view included_by(std::string_view line) {
  for (const std::string_view token : {"#", "include", ""}) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (!line.starts_with(token)) return {};
    line.remove_prefix(token.size());
  }
  if (!line.starts_with('"') && !line.starts_with('<')) return {};
  return line.substr(0, line.find(line[0] == '<' ? '>' : '"', 1) + 1);
}

bool is_toolkit_folder(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / "cuda_fp16.h", ignored) || fs::exists(folder / "cuda/std", ignored);
}

class SourceReader {
 public:
  explicit SourceReader(const SourceRequest& request) : source_{request.entry} {
    for (size_t i = 0; i < request.options.size(); ++i) {
      std::string option = request.options[i];
      if (option == "-I" && i + 1 < request.options.size()) option += request.options[++i];
      if (option.starts_with("--include-path=")) option.replace(0, option.find('=') + 1, "-I");
      if (option.starts_with("-I") && !is_toolkit_folder(option.substr(2))) {
        folders_.emplace_back(option.substr(2));
        continue;
      }
      if (!option.starts_with("-I")) code_ += option + '\n';
      source_.options.push_back(std::move(option));
    }
  }

  Source read(std::string_view bytes, const fs::path& file) {
    source_.text = rewritten(bytes, file);
    // Reading one header may add others to the list.
    for (size_t i = 0; i < waiting_.size(); ++i) {
      const auto [name, path] = waiting_[i];
      std::string code = rewritten(read_file(path, kLargestSource), path);
      source_.headers.push_back({name, std::move(code)});
    }
    if (needs_host_types_) source_.headers.push_back({"smmforge-host.h", kHostTypes});
    source_.hash = digest(code_).substr(0, 12);
    return std::move(source_);
  }

 private:
  // Each file gets one name for NVRTC, however it is spelt. Its own name stays in the messages.
  std::string rewritten(std::string_view bytes, const fs::path& file) {
    const std::string plain = plain_text(bytes, file);
    if ((bytes_ += plain.size()) > kLargestSource)
      refuse("{}: the source and its headers exceed {} bytes", file.string(), kLargestSource);
    code_ += bare_code(plain);
    std::string out = line_directive(file);
    for (std::string_view rest = plain; !rest.empty();) {
      std::string line(rest.substr(0, rest.find('\n')));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      if (const std::string_view spelt = included_by(line); spelt.size() > 2) {
        if (const std::string name = name_for(spelt, file); !name.empty())
          line.replace(spelt.data() - line.data(), spelt.size(), text("\"{}\"", name));
      }
      out.append(line).push_back('\n');
    }
    return out;
  }

  std::string name_for(std::string_view spelt, const fs::path& includer) {
    const std::string_view name = spelt.substr(1, spelt.size() - 2);
    if (name == kDeviceHeader) {
      code_ += bare_code(self_contained("#include \"user/device.cuh\""));
      return "user/device.cuh";
    }
    std::vector<fs::path> folders = folders_;
    if (spelt[0] == '"') folders.insert(folders.begin(), includer.parent_path());
    std::error_code ignored;
    for (const fs::path& folder : folders) {
      const fs::path file = folder / name;
      if (!fs::is_regular_file(file, ignored)) continue;
      const auto [known, fresh] = names_.try_emplace(fs::canonical(file, ignored),
                                                     text("smmforge-header-{}.h", names_.size()));
      if (fresh) waiting_.emplace_back(known->second, file);
      if (names_.size() > kMostHeaders) refuse("a kernel may include {} files", kMostHeaders);
      return known->second;
    }
    if (std::ranges::count(kHostHeaders, name) == 0) return {};
    needs_host_types_ = true;
    return "smmforge-host.h";
  }

  Source source_;
  std::vector<fs::path> folders_;
  std::map<fs::path, std::string> names_;
  std::vector<std::pair<std::string, fs::path>> waiting_;
  std::string code_;  // The hash covers this.
  size_t bytes_ = 0;
  bool needs_host_types_ = false;
};

// The name goes into the source, so it must be a name and nothing more.
void check_entry(const std::string& entry) {
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_:<>, -").find(c) != std::string_view::npos;
  };
  constexpr size_t kLongest = 400;
  if (entry.empty() || entry.size() > kLongest || !std::ranges::all_of(entry, allowed))
    refuse("'{:.60}' is not the name of a kernel, such as blur or blur<float>", entry);
}

}  // namespace

Source read_source(const SourceRequest& request) {
  check_entry(request.entry);
  if (!request.text && request.file.empty()) refuse("{} has no source and no file", request.entry);
  const fs::path file = request.file.empty()
                            ? fs::path(request.entry.substr(0, request.entry.find('<')) + ".cu")
                            : request.file;
  return SourceReader(request).read(request.text ? *request.text : read_file(file, kLargestSource),
                                    file);
}

std::string cubin_of(const Variant& variant, int arch, const Settings& settings) {
  Nvrtc::get().check_arch(arch);
  return Build::of(variant, {arch}, DiskCache(settings)).image();
}

Signature signature_of(const Variant& variant, int arch, const Settings& settings) {
  return signature_in(
      Build::of(variant, Nvrtc::get().target_for(arch), DiskCache(settings)).image());
}

}  // namespace smmforge::user
