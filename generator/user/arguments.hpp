// The parameters of a user's kernel, the arguments of a launch, and the rules that match the two.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "generator/core/error.hpp"

namespace smmforge::user {

inline constexpr size_t kMostArguments = 64;

// The values up to kBool are those of smmforge_number. templates/user/signature.cuh repeats them.
enum class Number {
  kOpaque,
  kSigned,
  kUnsigned,
  kFloat,
  kBfloat,
  kComplex,
  kBool,
  kChar,
  // Python's own numbers have no width, and take that of their parameter.
  kAnyInteger,  // It is given as an int64_t, or as an array if it is an address on the GPU.
  kAnyReal,     // It is given as a double.
};

// The values are those of smmforge_passing.
enum class Passing { kValue, kArray, kConstArray };

// For a pointer, the sizes are those of what it points to. They are 0 where that is not known.
struct Parameter {
  Passing passing;
  Number number;
  int number_bytes;  // A float4 has 4 here, and 16 in `bytes`.
  int bytes;
  int alignment;
};

using Signature = std::vector<Parameter>;

// Reads the table that templates/user/signature.cuh has put into a cubin or into PTX.
Signature signature_in(std::string_view image);

struct Argument {
  Passing passing;
  Number number;
  int element_bytes;  // It is 0 for an array of any type.
  const void* data;   // A value is in host memory, and an array is on the device.
  int64_t bytes;      // It is 0 for an array whose length is not known.
};

using Arguments = std::span<const Argument>;

// Python tells this failure from other bad input, and raises TypeError for it.
struct Mismatch : Failure {
  explicit Mismatch(const std::string& message) : Failure(Code::kInvalidArgument, message) {}
};

// Holds the arguments as the driver wants them. It refers to `arguments`, and does not allocate.
class BoundArguments {
 public:
  // Throws Mismatch unless the arguments suit the signature of the kernel that has this name.
  BoundArguments(std::string_view kernel, const Signature& signature, Arguments arguments);
  BoundArguments(const BoundArguments&) = delete;

  void** pointers() { return pointers_.data(); }

 private:
  std::array<void*, kMostArguments> pointers_;
  std::array<uint64_t, kMostArguments> converted_;
};

}  // namespace smmforge::user
