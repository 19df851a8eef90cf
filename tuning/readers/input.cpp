#include "tuning/readers/input.hpp"

#include <algorithm>
#include <cmath>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "runtime/core/cache/files.hpp"
#include "tuning/readers/capture_file.hpp"
#include "tuning/readers/cp2k_log.hpp"
#include "tuning/readers/libsmm_parameters.hpp"
#include "tuning/readers/matrix_market.hpp"
#include "tuning/readers/perf_file.hpp"
#include "tuning/readers/stack_file.hpp"

namespace smmforge {
namespace {

constexpr size_t kMostListedSizes = 32;

std::vector<int> read_sizes(const std::string& argument, std::string_view separators) {
  std::vector<int> sizes;
  for (const std::string_view word : split(argument, separators)) {
    const int size = parse_number<int>(word).value_or(0);
    if (size < 1 || size > smm::kLargestSide) {
      refuse("'{}' in '{}' is not a size from 1 to {}", word, argument, smm::kLargestSide);
    }
    sizes.push_back(size);
  }
  if (sizes.empty()) refuse("'{}' holds no size", argument);
  return sizes;
}

Input read_shape_or_list(const std::string& argument) {
  Input input;
  const auto crosses = std::ranges::count_if(argument, [](char c) { return c == 'x' || c == 'X'; });
  if (crosses > 0) {
    input.shape = read_sizes(argument, "xX ");
    if (std::ssize(input.shape) != crosses + 1) refuse("the shape '{}' lacks a size", argument);
    return input;
  }
  input.sizes = read_sizes(argument, ", ");
  std::ranges::sort(input.sizes);
  input.sizes.erase(std::unique(input.sizes.begin(), input.sizes.end()), input.sizes.end());
  if (input.sizes.size() > kMostListedSizes)
    refuse("a list may have at most {} sizes", kMostListedSizes);
  return input;
}

bool names_file(const std::string& argument) {
  if (argument.find_first_not_of("0123456789xX,- ") != std::string::npos) return true;
  std::error_code ignored;
  if (!std::filesystem::exists(argument, ignored)) return false;
  try {
    read_shape_or_list(argument);
  } catch (const Failure&) {
    return true;  // such as a date, or a job's number
  }
  return std::filesystem::is_directory(argument, ignored) && !capture_files(argument).empty();
}

Input read_any_file(const std::filesystem::path& file) try {
  const auto is = [&](std::string_view kind) { return same_word(file.extension().string(), kind); };
  if (is(".capture") || std::filesystem::is_directory(file)) return read_capture(file);
  if (is(".cu") || is(".cuh")) {
    refuse(
        "{} is CUDA source, which does not say how to launch it. Make a Kernel of it, run your "
        "program with SMMFORGE_CAPTURE=FOLDER, and give that folder; see docs/kernels.md",
        file.string());
  }
  if (is(".json")) return read_libsmm_parameters(file);
  if (is(".perf")) return read_perf_file(file);
  Input input;
  if (is(".mtx")) {
    input.matrix = read_matrix_market(file);
    input.family = "hll";
    return input;
  }
  if (!is(".stack")) return read_cp2k_log(file);
  Stack stack = read_stack_file(file);
  const smm::Shape shape = stack.shape();
  input.uses.push_back({shape.m, shape.n, shape.k, stack.flops()});
  input.uses[0].stacks.push_back(std::move(stack));
  return input;
} catch (...) {
  rethrow_for(file);
}

}  // namespace

std::vector<ShapeUse> shapes_within(const std::array<std::map<int, double>, 3>& sides, Type type,
                                    double flops) {
  std::array<std::map<int, double>, 3> shares;
  for (size_t i = 0; i < sides.size(); ++i) {
    double elements = 0;
    for (const auto& [size, count] : sides.at(i)) elements += size * count;
    for (const auto& [size, count] : sides.at(i)) shares.at(i)[size] = size * count / elements;
  }
  std::vector<ShapeUse> uses;
  for (const auto& [m, down] : shares[0]) {
    for (const auto& [n, across] : shares[1]) {
      for (const auto& [k, deep] : shares[2])
        uses.push_back({m, n, k, std::round(flops * down * across * deep), type});
    }
  }
  return uses;
}

std::vector<std::vector<int>> Input::shapes(size_t rank) const {
  if (!shape.empty()) {
    if (shape.size() != rank) refuse("the shape {} needs {} sizes", joined(shape, "x"), rank);
    return {shape};
  }
  std::vector<std::vector<int>> all{{}};
  for (size_t axis = 0; axis < rank; ++axis) {
    std::vector<std::vector<int>> longer;
    for (const std::vector<int>& start : all) {
      for (const int size : sizes) longer.emplace_back(start).push_back(size);
    }
    all = std::move(longer);
  }
  return all;
}

std::vector<ShapeUse> Input::products() const {
  std::vector<ShapeUse> all = uses;
  for (const std::vector<int>& s : shapes(3)) all.push_back({s[0], s[1], s[2]});
  return all;
}

std::set<std::filesystem::path> files_named(const std::string& argument) {
  return names_file(argument) ? capture_files(argument) : std::set<std::filesystem::path>{};
}

Input read_input(const std::string& argument) {
  std::error_code ignored;
  if (!names_file(argument)) {
    Input input = read_shape_or_list(argument);
    if (std::filesystem::is_regular_file(argument, ignored))
      input.hints.push_back(text("{0} is read as sizes; write ./{0} for the file", argument));
    return input;
  }
  if (!std::filesystem::exists(argument, ignored))
    refuse("'{}' is no file, no shape such as 23x23x23 and no list such as 5,13", argument);
  return read_any_file(argument);
}

}  // namespace smmforge
