// NVRTC compiles the kernels. It is opened at run time.
#pragma once

#include <nvrtc.h>

#include <string>
#include <vector>

#include "generator/core/family.hpp"
#include "runtime/core/nvidia_library.hpp"

namespace smmforge {

namespace user {
struct Source;
}

struct Target {
  int arch;
  bool ptx = false;
};

class Nvrtc {
 public:
  // Opens the library on first use, for the rest of the process. Fails if there is none.
  static const Nvrtc& get();

  const std::string& path() const { return path_; }
  std::string version() const;
  int major() const { return major_; }
  const std::vector<int>& archs() const { return archs_; }

  // Returns the best target that this NVRTC can compile for a GPU of that architecture.
  Target target_for(int arch) const;

  // Refuses an architecture that this NVRTC cannot compile for.
  void check_arch(int arch) const;

  std::vector<std::string> options(Target target, const user::Source* users = nullptr) const;

  // Returns a cubin, or PTX with its final null. The message of a failure holds the compiler's log.
  // For a user's kernel, a line with the kernel's symbol comes first. Several threads may call this
  // at once.
  std::string compile(const std::string& source, Target target,
                      const user::Source* users = nullptr) const;

 private:
  Nvrtc();

  NvidiaLibrary library_;
  std::string path_;
  int major_ = 0;
  int minor_ = 0;
  std::vector<int> archs_;
};

}  // namespace smmforge
