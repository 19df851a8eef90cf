#include "tuning/workloads/elementwise_workload.hpp"

#include <cmath>

#include "runtime/ops/blocks/values.hpp"
#include "tuning/data/product_recipe.hpp"

namespace smmforge {
namespace {

Problem combination_problem(const std::vector<int>& side, int terms, Type type) {
  using namespace elementwise;
  const auto problem = [&]<class Functor>(Functor) { return family().problem_of<Functor>(type); };
  const double mean = side_of(side) / static_cast<double>(side.size());
  const int64_t largest = std::ranges::max(side);
  return suits_groups(mean * mean, largest * largest) ? with_terms<CombineGroup>(terms, problem)
                                                      : with_terms<Combine>(terms, problem);
}

// Term t has the factor t + 2. All have one pattern, and the result's norms are found on the way.
class CombinationWorkload final : public Workload {
 public:
  CombinationWorkload(ops::HostPattern pattern, int terms, Type type)
      : host_(std::move(pattern)), terms_(terms), type_(type) {
    for (int term = 0; term < terms; ++term)
      arrays_.push_back(Array::random(Role::kInput, type, host_.length, term + 1));
    sums_ = widened(arrays_[0], type);
    std::ranges::fill(sums_.as<double>(), 0);
    for (int term = 0; term < terms; ++term) {
      const Array wide = widened(arrays_[term], type);
      for (size_t e = 0; e < wide.as<double>().size(); ++e)
        sums_.as<double>()[e] += (term + 2) * wide.as<double>()[e];
    }
    const double* next = sums_.as<double>().data();
    host_.each_block([&](int row, int at) {
      double squares = 0;
      for (int e = 0; e < host_.block_length(row, at) * (is_complex(type) ? 2 : 1); ++e, ++next)
        squares += *next * *next;
      norms_.as<double>()[at] = std::sqrt(squares);
    });
    arrays_.push_back(Array::poisoned(arrays_[0].bytes()));
    arrays_.push_back(Array::poisoned(norms_.bytes()));
  }

  Problem problem() const override { return combination_problem(host_.row_sizes, terms_, type_); }
  Type type() const override { return type_; }
  double flops() const override {
    return 2.0 * terms_ * static_cast<double>(sums_.as<double>().size());
  }
  double bytes() const override { return (terms_ + 1.0) * static_cast<double>(arrays_[0].bytes()); }
  std::span<const Array> arrays() const override { return arrays_; }

  ParameterSource call(const ops::Context& context, Pointers arrays, Stream stream) const override {
    if (context_ != context.serial) {
      pattern_ = placed_pattern({&context, stream, Lifetime::kOwnStream}, host_);
      context_ = context.serial;
    }
    elementwise::Combination sum{.blocks = pattern_->blocks,
                                 .values = arrays[terms_],
                                 .count = terms_,
                                 .norms = static_cast<double*>(arrays[terms_ + 1])};
    for (int term = 0; term < terms_; ++term)
      sum.terms[term] = {{arrays[term], pattern_->blocks.offsets}, term + 2.0};
    return ops::combine({&context, stream, Lifetime::kCall}, type_, *pattern_, sum);
  }

  double error(std::span<const Array> outputs) const override {
    return std::max(relative_error(outputs[0], type_, sums_),
                    relative_error(outputs[1], Type::kF64, norms_));
  }

 private:
  ops::HostPattern host_;
  int terms_;
  Type type_;
  std::vector<Array> arrays_;
  Array sums_{Role::kOutput, 0};
  Array norms_{Role::kOutput, host_.count() * sizeof(double)};
  mutable uint64_t context_ = 0;
  mutable ops::SharedPattern pattern_;
};

}  // namespace

std::vector<Case> elementwise_cases(const Input& input, const CaseOptions& options) {
  if (input.sizes.empty())
    refuse("elementwise operations are given as a list of block sizes, such as 13,5,5");
  const Type type = options.type.value_or(Type::kF64);
  const double mean = side_of(input.sizes) / static_cast<double>(input.sizes.size());
  const auto blocks =
      static_cast<size_t>(std::sqrt(2 * options.streamed_bytes / size_of(type)) / mean) + 2;
  const std::vector<int> side = repeated(input.sizes, blocks);
  const ProductRecipe recipe{
      .row_sizes = side, .col_sizes = side, .depth_sizes = side, .fills = {0.5, 0.5, 1}};
  std::vector<Case> cases;
  for (const int terms : {1, 2, elementwise::kMostTerms}) {
    cases.push_back({text("{} sum of {}", joined(input.sizes, ","), terms),
                     combination_problem(side, terms, type), [=] {
                       return std::make_unique<CombinationWorkload>(
                           host_pattern_of(recipe.pattern(0)), terms, type);
                     }});
  }
  return cases;
}

}  // namespace smmforge
