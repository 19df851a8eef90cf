#include "runtime/offload/libraries.hpp"

#include <dlfcn.h>
#include <link.h>

#include <string>
#include <vector>

namespace smmforge::offload {
namespace {

const void* library_of(const void* address) {
  Dl_info info{};
  dladdr(address, &info);
  return info.dli_fbase;
}

}  // namespace

void* symbol_in_other_libraries(const char* name) {
  static const char in_this_library = 0;
  std::vector<std::string> files;
  const auto note = [](dl_phdr_info* library, size_t /*size*/, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(note, &files);
  for (const std::string& file : files) {
    void* library = file.empty() ? nullptr : dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    void* symbol = dlsym(library, name);
    dlclose(library);
    if (symbol != nullptr && library_of(symbol) != library_of(&in_this_library)) return symbol;
  }
  return nullptr;
}

}  // namespace smmforge::offload
