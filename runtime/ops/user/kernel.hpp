// Launches and captures a user's own kernel.
#pragma once

#include <map>
#include <mutex>

#include "generator/user/arguments.hpp"
#include "generator/user/family.hpp"
#include "runtime/ops/context.hpp"

namespace smmforge::ops {

class UserKernel {
 public:
  // Needs no GPU. It refuses a description that is malformed.
  explicit UserKernel(user::Description description);
  UserKernel(const UserKernel&) = delete;
  ~UserKernel() { family_.retire(); }

  const user::UserFamily& family() const { return family_; }

  // The first launch of a problem waits for the compiler.
  ParameterSource launch(const Context& context, const Problem& problem, user::Arguments arguments,
                         Stream stream) const;

  // Returns the bytes of a capture of such a launch. It waits for the stream, and launches nothing.
  std::string capture(const Context& context, const Problem& problem, user::Arguments arguments,
                      Stream stream) const;

  // Returns the cubin of the default configuration, as changed by text such as "TILE=2,THREADS=64".
  std::string compile(const Problem& problem, std::string_view settings, int arch) const;

 private:
  void capture_if_new(const Context& context, const Problem& problem, user::Arguments arguments,
                      Stream stream) const;

  user::UserFamily& family_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<uint64_t, Problem>, int64_t> captured_bytes_;  // by context
};

}  // namespace smmforge::ops
