#include "generator/fields/family.hpp"

#include "generator/cpu/thread_pool.hpp"

namespace smmforge::fields {
namespace {

using namespace kernel::functional;

constexpr std::array<std::string_view, 2> kPadeNames{"-", "pade"};
constexpr std::array<std::string_view, 4> kPbeNames{"-", "pbe-x", "pbe-c", "pbe"};
constexpr std::array<std::string_view, 4> kBlypNames{"-", "b88", "lyp", "blyp"};
constexpr std::array<std::string_view, 2> kSpinNames{"-", "spin"};
constexpr std::array<Field, 4> kFunctionalFields{
    {{"pade", kPadeNames}, {"pbe", kPbeNames}, {"blyp", kBlypNames}, {"spin", kSpinNames}}};

int terms_of(const Functional& f) {
  const auto bit = [](Term term, double weight) { return weight != 0 ? term : 0; };
  return bit(kPade, f.pade) | bit(kPbeExchange, f.pbe_exchange) |
         bit(kPbeCorrelation, f.pbe_correlation) | bit(kBecke88, f.becke88) | bit(kLyp, f.lyp);
}

class FunctionalFamily final : public FamilyOf<Arguments> {
 public:
  std::string_view name() const override { return "functional"; }
  std::span<const Field> fields() const override { return kFunctionalFields; }

  Program program(const Variant& variant) const override {
    const auto& values = variant.problem.values;
    const int terms = values[0] * kPade + values[1] * kPbeExchange + values[2] * kBecke88;
    return make_program("fields/functional", text("evaluate<{}, {}>", terms, values[3] + 1),
                        kernel::kWarpSize, 0);
  }

  Grid grid(const Variant& /*variant*/, Residency /*residency*/,
            const Arguments& args) const override {
    return {args.parts};
  }

  void run_on_cpu(const Variant& variant, const DeviceInfo& /*device*/, const Arguments& args,
                  ThreadPool& pool) const override {
    constexpr double kPointsPerThread = 1000;
    const auto evaluate = variant.problem.values[3] != 0 ? evaluate_point<kAllTerms, 2>
                                                         : evaluate_point<kAllTerms, 1>;
    pool.run_over(args.parts, static_cast<double>(args.points) / kPointsPerThread,
                  [&](int64_t begin, int64_t end) {
                    for (int64_t part = begin; part < end; ++part) {
                      double sums[kSums] = {};
                      for (int64_t point = args.points * part / args.parts;
                           point < args.points * (part + 1) / args.parts; ++point)
                        evaluate(args, point, sums);
                      std::ranges::copy(sums, args.sums + part * kSums);
                    }
                  });
  }
};

}  // namespace

const FunctorFamilyOf<Functors>& family() {
  static const auto& instance =
      FunctorFamilyOf<Functors>::make<FunctorFamily::Kernels::kOne>("fields");
  return instance;
}

TypedProblem<Arguments> functional_problem(const Functional& functional, int spins) {
  static const auto& instance = *new FunctionalFamily;
  const int terms = terms_of(functional);
  return instance.problem_with(
      {terms & kPade, terms / kPbeExchange % 4, terms / kBecke88, spins - 1});
}

bool needs_gradients(const Functional& functional) { return (terms_of(functional) & ~kPade) != 0; }

}  // namespace smmforge::fields
