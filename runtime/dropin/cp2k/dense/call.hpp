// A call whose matrices are dense on the GPU, on the ranks that make it. A routine only lists its
// operands in a DensePlan, and request.hpp says how they travel.
#pragma once

#include "runtime/dropin/cp2k/dense/block_part.hpp"
#include "runtime/dropin/cp2k/dense/full_matrix.hpp"
#include "runtime/dropin/cp2k/dense/kept.hpp"
#include "runtime/dropin/cp2k/dense/work.hpp"
#include "runtime/dropin/cp2k/host/fortran_call.hpp"

namespace smmforge::cp2k {

// An input is sent once, however often the plan lists its part. With a claim it stays on the GPU,
// and later calls with that claim do not send it.
struct PlannedInput {
  template <class Kind>
  PlannedInput(std::shared_ptr<Kind> given, Claim* pin = nullptr)  // NOLINT: implicit
      : part(std::move(given)), claim(pin) {}

  SharedPart part;
  Claim* claim;
};

template <offload::Plain Arguments>
std::vector<std::byte> bytes_of(const Arguments& arguments) {
  const std::span bytes = std::as_bytes(std::span(&arguments, 1));
  return {bytes.begin(), bytes.end()};
}

struct DensePlan {
  using Numbers = std::span<const double>;

  std::vector<std::byte> arguments = {};
  std::vector<PlannedInput> inputs = {};
  std::vector<SharedPart> results = {};
  Work work = {};
  Claim* state = nullptr;  // The routine keeps an object of its own under this claim.

  // Under SMMFORGE_VERIFY, elements may differ by this share of the largest, or of 1.
  double tolerance = 1e-10;
  // If the results need not be the host's, this compares the routine's numbers in their place.
  std::function<void(Numbers, Comparison&)> compare = {};

  // Gives the host what is not a matrix.
  std::function<void(Numbers)> finish = {};
};

// The rounding errors of a solve or an inverse grow with the condition of the matrix.
inline constexpr double kSolveTolerance = 1e-7;

class DenseCall final : public offload::Call {
 public:
  explicit DenseCall(DensePlan plan);

  const offload::Communicator* communicator() const override { return &communicator_; }

  void read_arguments(const PreloadSettings& settings) override;
  offload::Cost cost(const offload::Ranks& ranks, const offload::GpuModel& gpu) override;
  void write_request(offload::Outbox& request, const offload::Placement& placement,
                     ThreadPool& threads) override;
  void read_reply(offload::Reader reply, ThreadPool& threads) override;
  offload::Difference compare_with_host() override;
  void commit(ThreadPool& threads) noexcept override;

 private:
  Input source_of(size_t input) const;
  void check_ranks(const Part& part) const;

  const DensePlan plan_;
  const MpiCommunicator communicator_;
  std::vector<const double*> results_;
  std::vector<double> numbers_;
};

// Reads a letter of BLAS's. Each refuses one that it does not know.
Triangle triangle_named(char letter);
Side side_named(char letter);
int operation_named(char letter);  // 0, 1 or 2 for the matrix, its transpose or its adjoint

// Reads an optional factor of the type.
ops::Number factor_in(const FortranCall& call, int index, Type type, double if_absent = 1);

// Returns a `finish` that sets an optional argument `info` to 0.
std::function<void(DensePlan::Numbers)> reporting_success(int* info);

// Takes over the host's `symbol` as `routine`. The expression makes a DensePlan from `call`.
#define SMMFORGE_TAKE_DENSE(symbol, routine, ...) \
  SMMFORGE_INTERCEPT(                             \
      symbol, take_over(                          \
                  routine, [&] { return std::make_unique<DenseCall>(__VA_ARGS__); }, forward))

}  // namespace smmforge::cp2k
