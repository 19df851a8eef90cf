#include "runtime/ops/product/symbolic.hpp"

namespace smmforge::ops::product {
namespace {

Uniter count_products(const Queue& queue, const Factors& factors, Symmetry symmetry,
                      const SharedPattern& kept, const double* a_weights, const double* b_weights,
                      double most_elements) {
  const SharedPattern within = kept == nullptr ? nullptr : Listing(queue, {kept}).pattern;
  const bool bounded = within != nullptr && !within->is_full();
  return {queue,
          {factors.a.rows(), factors.b.cols()},
          {.products = {.a = factors.a.pattern->blocks,
                        .b = factors.b.pattern->blocks,
                        .a_weights = a_weights,
                        .b_weights = b_weights,
                        .within = bounded ? within->blocks.lists : pattern::Lists{},
                        .symmetry = symmetry},
           .most_elements = most_elements}};
}

}  // namespace

SymbolicProduct::SymbolicProduct(const Queue& queue, const Factors& factors, Symmetry symmetry,
                                 const SharedPattern& kept, const double* a_weights,
                                 const double* b_weights, double most_elements)
    : queue_(queue),
      frame_{factors.a.rows(), factors.b.cols(), symmetry},
      kept_(kept),
      uniter_(count_products(queue, factors, symmetry, kept, a_weights, b_weights, most_elements)) {
}

SharedPattern SymbolicProduct::result(const SharedPattern& joined) && {
  if (kept_ != nullptr) return kept_;
  const char* const what = "the number of blocks of c";
  const bool general = frame_.symmetry == Symmetry::kGeneral;
  if (general && joined == nullptr) return std::move(uniter_).pattern(what);
  const Lists computed = std::move(uniter_).list(what);
  std::vector<BlockSet> sets{{computed.rows, computed.keys, computed.count, !general,
                              general ? computed.starts : nullptr}};
  if (joined != nullptr) sets.push_back(PatternView{joined}.blocks());
  return united(queue_, frame_, sets);
}

void check_result(const Factors& factors, const Frame& c) {
  check_same(*factors.a.rows(), "block rows of a", *c.rows, "block rows of c");
  check_same(*factors.b.cols(), "block columns of b", *c.cols, "block columns of c");
  check_frame(c, "c");
}

}  // namespace smmforge::ops::product
