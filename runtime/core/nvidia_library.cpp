#include "runtime/core/nvidia_library.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include <array>

#include "generator/core/error.hpp"
#include "runtime/core/settings.hpp"

namespace smmforge {
namespace {

struct LibraryRow {
  const char* title;
  std::vector<std::string> (*files)();
  int binding;
};

const LibraryRow& row_of(NvidiaLibrary::Name name) {
  static constexpr std::array kRows{
      // The driver belongs to the system and not to a toolkit, so only the loader looks for it.
      LibraryRow{"the CUDA driver", [] { return std::vector<std::string>{"libcuda.so.1"}; },
                 RTLD_NOW},
      LibraryRow{"the NVRTC library",
                 [] {
                   return toolkit_library_files("SMMFORGE_NVRTC", "libnvrtc", {13, 12});
                 },
                 RTLD_NOW},
      LibraryRow{"cuBLAS",
                 [] {
                   return toolkit_library_files("SMMFORGE_CUBLAS", "libcublas", {13, 12});
                 },
                 RTLD_LAZY},
      // CUDA 13 has cuSOLVER 12, and CUDA 12 has cuSOLVER 11.
      LibraryRow{"cuSOLVER",
                 [] {
                   return toolkit_library_files("SMMFORGE_CUSOLVER", "libcusolver", {12, 11});
                 },
                 RTLD_LAZY},
      // So it is with cuFFT.
      LibraryRow{"cuFFT",
                 [] {
                   return toolkit_library_files("SMMFORGE_CUFFT", "libcufft", {12, 11});
                 },
                 RTLD_LAZY},
  };
  return kRows.at(static_cast<int>(name));
}

}  // namespace

NvidiaLibrary::NvidiaLibrary(Name name, const std::function<bool(const NvidiaLibrary&)>& suits)
    : name_(name) {
  void* first_loaded = nullptr;
  for (const std::string& file : row_of(name).files()) {
    handle_ = dlopen(file.c_str(), row_of(name).binding | RTLD_LOCAL);
    if (handle_ == nullptr) {
      const char* const message = dlerror();
      if (error_.empty() && message != nullptr) error_ = message;
      continue;
    }
    if (!suits || suits(*this)) return;
    if (first_loaded == nullptr) first_loaded = handle_;
  }
  handle_ = first_loaded;
}

std::string NvidiaLibrary::file_of(const std::string& function) const {
  Dl_info where{};
  dladdr(require_symbol(function), &where);
  return where.dli_fname;
}

void NvidiaLibrary::preload(const std::string& file) {
  dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
}

void* NvidiaLibrary::find_symbol(const std::string& function) const {
  return is_loaded() ? dlsym(handle_, function.c_str()) : nullptr;
}

void* NvidiaLibrary::require_symbol(const std::string& function) const {
  void* const symbol = find_symbol(function);
  if (symbol == nullptr) fail(Code::kUnavailable, "{} has no {}", row_of(name_).title, function);
  return symbol;
}

int installed_driver_version() {
  auto* const ask = NvidiaLibrary(NvidiaLibrary::Name::kDriver)
                        .find<decltype(cuDriverGetVersion)>("cuDriverGetVersion");
  int version = 0;
  return ask != nullptr && ask(&version) == CUDA_SUCCESS ? version : 0;
}

}  // namespace smmforge
