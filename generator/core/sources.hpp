// The CUDA templates, embedded at build time.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "generator/core/family.hpp"

namespace smmforge {

struct TemplateFile {
  const char* name;  // as it is written in an #include
  const char* text;
};

std::span<const TemplateFile> template_files();

// A program whose entry point runs `function(args)`. The header is "<folder>/kernel.cuh", and
// `function` is looked up in the namespace that has the folder's last name.
Program make_program(std::string_view folder, std::string_view function, int threads,
                     int shared_bytes, int blocks_per_multiprocessor = 1);

// The source with every template that it includes pasted in: one file that compiles alone.
std::string self_contained(std::string_view source);

// The source less its comments and the white space outside its strings.
std::string bare_code(std::string_view source);

// All that the family's kernels include, as bare code.
std::string code_of(const Family& family);

}  // namespace smmforge
