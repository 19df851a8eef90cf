// NVIDIA's libraries are opened at run time, so that smmforge also loads on a machine without them.
// This class finds and opens all of them. To add one, give it a name here and a row in the table of
// nvidia_library.cpp.
#pragma once

#include <functional>
#include <string>

namespace smmforge {

// A library stays loaded for the rest of the process, so its functions outlive this object.
class NvidiaLibrary {
 public:
  enum class Name { kDriver, kNvrtc, kCublas, kCusolver, kCufft };

  // Tries the files that may hold the library in turn, and takes the first that `suits` accepts.
  // If it accepts none, the first file that loaded is taken.
  explicit NvidiaLibrary(Name name, const std::function<bool(const NvidiaLibrary&)>& suits = {});

  bool is_loaded() const { return handle_ != nullptr; }

  // Returns the loader's message about the first file that did not load.
  const std::string& error() const { return error_; }

  // Returns null if the library is not loaded or lacks the function.
  template <class Function>
  Function* find(const std::string& function) const {
    return reinterpret_cast<Function*>(find_symbol(function));
  }

  // Sets `pointer` as find() would, and returns true if the function is there.
  template <class Function>
  bool find(Function*& pointer, const std::string& function) const {
    return (pointer = find<Function>(function)) != nullptr;
  }

  // Fails if the library lacks the function.
  template <class Function>
  Function* require(const std::string& function) const {
    return reinterpret_cast<Function*>(require_symbol(function));
  }

  // Returns the path of the file that defines the function.
  std::string file_of(const std::string& function) const;

  // Loads a file, if it exists, so that a library that later asks for it by its bare name finds it.
  static void preload(const std::string& file);

 private:
  void* find_symbol(const std::string& function) const;
  void* require_symbol(const std::string& function) const;

  Name name_;
  void* handle_ = nullptr;
  std::string error_;
};

// Returns the CUDA version of the installed driver, such as 13000 for 13.0, or 0 if there is no
// driver. It does not initialise the driver.
int installed_driver_version();

}  // namespace smmforge
