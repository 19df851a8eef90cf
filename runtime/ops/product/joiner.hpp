// Runs the planning kernels of templates/join.
#pragma once

#include "generator/join/family.hpp"
#include "runtime/ops/product/route.hpp"

namespace smmforge::plan {

class Joiner {
 public:
  using Totals = kernel::join::Totals;

  explicit Joiner(const Request& request);

  void run(join::Step step, const join::Arguments& args) const;

  // Runs a step that counts, sums args.starts, and waits for the totals. Where those pass 32 bits
  // the starts are wrong.
  Totals count(join::Step step, join::Arguments args) const;

  // Lists the unions of `rows` left lists, and returns their starts. `what` names their keys.
  struct Unions {
    int count;
    int* starts;
    int* keys;
    int* rows;
  };
  Unions unite(const kernel::join::Union& united, int rows, Storage& storage,
               const char* what) const;

 private:
  const Request& request_;
};

inline kernel::join::Lists lists_of(const BlockPattern& pattern, Storage& storage) {
  return {storage.copy_of(pattern.starts), storage.copy_of(pattern.keys)};
}

}  // namespace smmforge::plan
