// Functions of libraries that the tests do not link.
#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

#include "tests/driver/control.hpp"
#include "tests/support/place.hpp"

namespace smmforge::test {

template <class Function>
Function* symbol_in(const std::string& library, const char* name) {
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  if (handle == nullptr) throw std::runtime_error("cannot open " + library);
  void* symbol = dlsym(handle, name);
  if (symbol == nullptr) throw std::runtime_error(library + " has no " + name);
  return reinterpret_cast<Function*>(symbol);
}

#define STANDIN(function) symbol_in<decltype(function)>("libcuda.so.1", #function)

inline std::string dropin_file() { return built("lib/libsmmforge_dbcsr.so"); }

#define ACC(function) symbol_in<decltype(function)>(dropin_file(), #function)

}  // namespace smmforge::test
