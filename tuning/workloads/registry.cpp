#include "tuning/workloads/registry.hpp"

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "tuning/workloads/batch_workload.hpp"
#include "tuning/workloads/block_workloads.hpp"
#include "tuning/workloads/elementwise_workload.hpp"
#include "tuning/workloads/gaussian_workload.hpp"
#include "tuning/workloads/pencil_workload.hpp"
#include "tuning/workloads/product_cases.hpp"
#include "tuning/workloads/spmv_workload.hpp"
#include "tuning/workloads/stack_cases.hpp"
#include "tuning/workloads/user_workload.hpp"

namespace smmforge {

std::span<const Suite> suites() {
  static constexpr std::array kSuites{
      Suite{"smm", stack_cases},
      Suite{"runs", runs_cases},
      Suite{"mixed", mixed_cases},
      Suite{"user", user_cases},
      Suite{"transpose", transpose_cases},
      Suite{"norms", norms_cases},
      Suite{"pencil", pencil_cases},
      Suite{"hll", spmv_cases},
      Suite{"product", product_cases},
      Suite{"patch", product_cases},
      Suite{"batch", batch_cases},
      Suite{"blockwise", blockwise_cases},
      Suite{"elementwise", elementwise_cases},
      Suite{"collocate", collocation_cases},
      Suite{"integrate", integration_cases},
  };
  return kSuites;
}

const Suite& suite_named(std::string_view name) {
  std::string known;
  for (const Suite& suite : suites()) {
    if (same_word(suite.name, name)) return suite;
    known += text(" {}", suite.name);
  }
  refuse("there is no family '{}'; choose from{}", name, known);
}

std::vector<Case> cases_for(const Input& input, std::string_view family,
                            const CaseOptions& options) {
  if (!family.empty()) return suite_named(family).cases(input, options);
  std::vector<Case> cases;
  for (const Input& part : input.parts.empty() ? std::span(&input, 1) : std::span(input.parts))
    std::ranges::move(suite_named(part.family).cases(part, options), std::back_inserter(cases));
  return cases;
}

}  // namespace smmforge
