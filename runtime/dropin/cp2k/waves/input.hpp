// Reads CP2K's parsed input. A path has % between its parts. CP2K aborts on one that it does not
// know.
#pragma once

#include <string_view>

#include "generator/fields/family.hpp"

namespace smmforge::cp2k {

class InputSection {
 public:
  explicit InputSection(const void* section) : section_(section) {}

  bool logical(std::string_view path) const;
  int integer(std::string_view path) const;
  double real(std::string_view path) const;

  InputSection subsection(std::string_view path) const;
  // Those that the input has, or that a shortcut has added.
  std::vector<InputSection> present_subsections() const;

  bool operator==(const InputSection&) const = default;

 private:
  const void* section_;
};

// Reads an XC section, and refuses what is not covered.
fields::Functional functional_in(const InputSection& xc);

// Fails if CP2K lacks a procedure that the plane-wave routines need.
void require_waves();

}  // namespace smmforge::cp2k
