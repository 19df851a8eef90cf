// NVRTC, opened at run time.
#pragma once

#include <nvrtc.h>

#include <string>
#include <vector>

#include "generator/core/family.hpp"

namespace smmforge {

struct Target {
  int arch;
  bool ptx = false;
};

// As Driver::version, or 0 if there is none. It does not initialise the driver.
int installed_driver_version();

class Nvrtc {
 public:
  // Opens the library on first use, for the rest of the process. Fails if there is none.
  static const Nvrtc& get();

  const std::string& path() const { return path_; }
  std::string version() const;
  int major() const { return major_; }
  const std::vector<int>& archs() const { return archs_; }

  // The best code that this NVRTC can make for a GPU.
  Target target_for(int arch) const;

  std::vector<std::string> options(Target target) const;

  // A cubin, or PTX with its final null. A failure holds the compiler's log. Calls may overlap.
  std::string compile(const std::string& source, Target target) const;

 private:
  Nvrtc();

  void* library_ = nullptr;
  std::string path_;
  int major_ = 0;
  int minor_ = 0;
  std::vector<int> archs_;
};

}  // namespace smmforge
