#include "generator/user/arguments.hpp"

#include <cmath>
#include <cstring>

#include "generator/core/words.hpp"

namespace smmforge::user {
namespace {

constexpr std::string_view kTableMark = "\x7fsmmfsig";
constexpr size_t kTableRow = 8;

// PTX spells the table as a list of bytes.
std::string table_in_ptx(std::string_view ptx) {
  const size_t open = ptx.find('{', ptx.find(" smmforge_signature["));
  if (open == std::string_view::npos) return {};
  std::string bytes;
  for (const std::string_view word : split(ptx.substr(open, ptx.find('}', open) - open), "{, \n"))
    bytes += static_cast<char>(parse_number<int>(word).value_or(0));
  return bytes;
}

bool is_integer(Number number) {
  return number == Number::kSigned || number == Number::kUnsigned || number == Number::kChar;
}

std::string type_name(Number number, int bytes) {
  constexpr std::array kNames{"", "int", "uint", "float", "bfloat", "complex"};
  if (number == Number::kOpaque) return bytes == 0 ? "void" : text("{}-byte struct", bytes);
  if (number == Number::kBool) return "bool";
  if (number == Number::kChar) return "char";
  return text("{}{}", kNames.at(static_cast<int>(number)), 8 * bytes);
}

std::string spelt(const Parameter& p) {
  const bool vector = p.number != Number::kOpaque && p.bytes > p.number_bytes;
  return text("{}{}{}{}", p.passing == Passing::kConstArray ? "const " : "",
              type_name(p.number, p.number == Number::kOpaque ? p.bytes : p.number_bytes),
              vector ? text("x{}", p.bytes / p.number_bytes) : "",
              p.passing == Passing::kValue ? "" : "*");
}

template <class T>
T value_of(const Argument& argument) {
  T value;
  std::memcpy(&value, argument.data, sizeof value);
  return value;
}

std::string spelt(const Argument& a) {
  if (a.number == Number::kAnyInteger && a.passing != Passing::kValue) return "an address";
  if (a.number == Number::kAnyInteger) return text("the integer {}", value_of<int64_t>(a));
  if (a.number == Number::kAnyReal) return text("the real number {}", value_of<double>(a));
  const std::string type = type_name(a.number, a.element_bytes);
  if (a.passing == Passing::kValue) return "a value of type " + type;
  return text("{} array of {}", a.passing == Passing::kConstArray ? "a read-only" : "an", type);
}

bool has_same_numbers(const Parameter& p, const Argument& a) {
  if (a.number == Number::kComplex) {
    return p.bytes == a.element_bytes &&
           (p.number == Number::kOpaque ||
            (p.number == Number::kFloat && p.bytes == 2 * p.number_bytes));
  }
  // The host has no type of its own for CUDA's vectors and halves, so they come as structs.
  if (a.number == Number::kOpaque) {
    const bool is_half = p.number_bytes == 2 && !is_integer(p.number);
    return p.bytes == a.element_bytes &&
           (p.number == Number::kOpaque || p.bytes > p.number_bytes || is_half);
  }
  return p.number_bytes == a.element_bytes &&
         (p.number == a.number || (p.number == Number::kChar && is_integer(a.number)));
}

bool array_suits(const Parameter& p, const Argument& a) {
  if (p.passing == Passing::kValue)
    return a.number == Number::kAnyInteger && is_integer(p.number) && p.number_bytes == 8;
  if (p.passing == Passing::kArray && a.passing == Passing::kConstArray) return false;
  if (p.bytes == 0 || a.element_bytes == 0) return true;
  // Many programs keep their structs in an array of plain numbers.
  if (p.number == Number::kOpaque && a.number != Number::kOpaque)
    return p.bytes % a.element_bytes == 0;
  return has_same_numbers(p, a);
}

bool value_suits(const Parameter& p, const Argument& a) {
  if (p.passing != Passing::kValue || p.bytes != a.bytes) return false;
  // The sign of the type does not matter to a value whose highest bit is clear.
  return has_same_numbers(p, a) ||
         (is_integer(p.number) && is_integer(a.number) && p.number_bytes == a.element_bytes &&
          static_cast<const signed char*>(a.data)[a.bytes - 1] >= 0);
}

// Returns false if the parameter cannot hold the number. The host is little-endian, as a GPU is.
bool convert(const Parameter& p, const Argument& a, uint64_t& to) {
  if (p.passing != Passing::kValue || p.bytes != p.number_bytes) return false;
  const bool whole = a.number == Number::kAnyInteger;
  const int64_t integer = whole ? value_of<int64_t>(a) : 0;
  if (p.number == Number::kFloat && p.bytes >= 4) {
    const double wide = whole ? static_cast<double>(integer) : value_of<double>(a);
    const auto narrow = static_cast<float>(wide);
    std::memcpy(&to, p.bytes == 4 ? static_cast<const void*>(&narrow) : &wide, p.bytes);
    return p.bytes == 8 || std::isinf(narrow) == std::isinf(wide);
  }
  to = static_cast<uint64_t>(integer);
  if (!whole) return false;
  if (p.number == Number::kBool) return integer == 0 || integer == 1;
  if (!is_integer(p.number)) return false;
  if (p.number == Number::kUnsigned)
    return integer >= 0 && (p.bytes == 8 || integer >> (8 * p.bytes) == 0);
  const int64_t high_bits = integer >> (8 * p.bytes - 1);
  return high_bits == 0 || high_bits == -1;
}

[[noreturn]] void reject(std::string_view kernel, const Signature& signature,
                         const std::string& cause) {
  std::vector<std::string> types;
  types.reserve(signature.size());
  for (const Parameter& parameter : signature) types.push_back(spelt(parameter));
  throw Mismatch(text("cannot launch {}({}): {}", kernel, joined(types, ", "), cause));
}

}  // namespace

Signature signature_in(std::string_view image) {
  const std::string decoded = image.find(kTableMark) == image.npos ? table_in_ptx(image) : "";
  if (!decoded.empty()) image = decoded;
  Signature signature;
  for (size_t at = std::min(image.find(kTableMark), image.size()) + kTableMark.size();
       at + kTableRow <= image.size(); at += kTableRow) {
    const auto byte = [&](size_t i) -> int { return static_cast<unsigned char>(image[at + i]); };
    if (byte(0) == 0xff) return signature;
    signature.push_back({static_cast<Passing>(byte(0)), static_cast<Number>(byte(1)), byte(2),
                         byte(4) | byte(5) << 8 | byte(6) << 16, byte(3)});
  }
  fail(Code::kInternal, "the compiler left out the table of a kernel's parameters");
}

BoundArguments::BoundArguments(std::string_view kernel, const Signature& signature,
                               Arguments arguments) {
  if (signature.size() > kMostArguments)
    refuse("{} has {} parameters, but may have {}", kernel, signature.size(), kMostArguments);
  if (arguments.size() != signature.size()) {
    reject(kernel, signature,
           text("it takes {} arguments, but was given {}", signature.size(), arguments.size()));
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Parameter& p = signature[i];
    const Argument& a = arguments[i];
    bool suits = false;
    pointers_[i] = &converted_[i];
    if (a.passing != Passing::kValue) {
      converted_[i] = reinterpret_cast<uintptr_t>(a.data);
      suits = array_suits(p, a);
      if (suits && p.passing != Passing::kValue && p.alignment > 1 &&
          (converted_[i] & (p.alignment - 1)) != 0)
        refuse("argument {} of {} must be aligned to {} bytes", i + 1, kernel, p.alignment);
    } else if (a.number >= Number::kAnyInteger) {
      suits = convert(p, a, converted_[i]);
    } else {
      pointers_[i] = const_cast<void*>(a.data);
      suits = value_suits(p, a);
    }
    if (suits) continue;
    reject(kernel, signature,
           text("argument {} is {}, but the kernel takes {}", i + 1, spelt(a), spelt(p)));
  }
}

}  // namespace smmforge::user
