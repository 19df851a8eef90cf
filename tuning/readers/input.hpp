// What a user names on the command line.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "generator/gaussians/family.hpp"
#include "tuning/data/product_recipe.hpp"
#include "tuning/data/sparse_matrix.hpp"
#include "tuning/data/stack.hpp"

namespace smmforge {

namespace user {
struct CapturedLaunch;
}

// How much a run used one shape of product. Sizes of 0 stand for its mixed stacks as a whole.
struct ShapeUse {
  int m = 0;
  int n = 0;
  int k = 0;
  double flops = 0;  // 0 if it is not known
  Type type = Type::kF64;
  int transpose_limit = kDbcsrTransposeLimit;
  bool in_mixed = false;
  std::vector<Stack> stacks = {};  // samples, if there are any
};

// How much a run collocated or integrated Gaussians of one degree.
struct SweepUse {
  gaussians::Operation operation;
  gaussians::Cell cell;
  int degree;
  double flops;
};

// The shapes in a whole product, if its blocks are spread evenly. Each side gives the number of
// blocks of each size.
std::vector<ShapeUse> shapes_within(const std::array<std::map<int, double>, 3>& sides, Type type,
                                    double flops);

// Exactly one of shape, sizes, uses, matrix and launch is set. A product comes with the uses that
// it makes.
struct Input {
  std::vector<int> shape;  // 23x23x23
  std::vector<int> sizes;  // 5,13
  std::vector<ShapeUse> uses;
  std::optional<SparseMatrix> matrix;
  std::optional<ProductRecipe> product;
  std::shared_ptr<const user::CapturedLaunch> launch;  // of a user's kernel
  std::vector<std::string> hints;
  std::string_view family = "smm";  // the one that it is for, unless the user names another
  std::vector<Input> parts;         // if it is for several families, what there is for each
  std::vector<SweepUse> sweeps;     // A capture may have these in place of all else.

  // The shapes of the given rank that `shape` or `sizes` stands for. Refuses another rank.
  std::vector<std::vector<int>> shapes(size_t rank) const;

  // `uses`, or the shapes of rank 3.
  std::vector<ShapeUse> products() const;
};

// The files that read_input reads; none for sizes. A folder of captures may have a name like sizes.
std::set<std::filesystem::path> files_named(const std::string& argument);

// A file's kind follows from its extension, and one with no known extension is a CP2K log.
Input read_input(const std::string& argument);

}  // namespace smmforge
