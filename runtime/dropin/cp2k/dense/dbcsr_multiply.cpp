// Takes over DBCSR's product. OT's products have no filter, and their matrices are full or nearly
// so. Such a product is done as a dense call, in which the leader only starts copies and a constant
// factor can stay on the GPU. Any other is done as a sparse call.
#include "runtime/dropin/cp2k/dense/ot_scope.hpp"
#include "runtime/dropin/cp2k/dense/products.hpp"
#include "runtime/dropin/cp2k/dense/task.hpp"
#include "runtime/dropin/cp2k/host/openmp.hpp"
#include "runtime/dropin/cp2k/sparse/dbcsr_product.hpp"
#include "runtime/dropin/cp2k/sparse/task.hpp"

namespace smmforge::cp2k {

extern const offload::Routine kDbcsrMultiply;

namespace {

// After a dense call has failed, for want of cuBLAS or of memory, products are sparse calls.
bool dense_product_has_failed = false;

class RoutedProduct final : public offload::Call {
 public:
  explicit RoutedProduct(const FortranCall& call) : sparse_(call) {}
  RoutedProduct(const RoutedProduct&) = delete;

  ~RoutedProduct() override {
    if (awaits_dense_reply_) dense_product_has_failed = true;
  }

  const offload::Communicator* communicator() const override { return sparse_.communicator(); }

  void read_arguments(const PreloadSettings& settings) override {
    sparse_.read_arguments(settings);
    const DbcsrProduct::Given& given = sparse_.given();
    may_be_dense_ = settings.allows(Subject::kDense) && given.product.filter.threshold == 0 &&
                    given.product.alpha != 0 && !given.limits_result && !sparse_.counts_flops() &&
                    std::ranges::all_of(std::array{given.a, given.b, given.c}, [&](void* matrix) {
                      return BlockPart::suits(sparse_.view(matrix).shape());
                    });
  }

  // The host's side is the same for both. A tiny product is not worth the messages of a choice.
  offload::Cost cost(const offload::Ranks& ranks, const offload::GpuModel& gpu) override {
    constexpr double kLeastFlops = 1e7;
    offload::Cost found = sparse_.cost(ranks, gpu);
    may_be_dense_ = may_be_dense_ && found.flops >= kLeastFlops;
    if (plan_dense_call(true))
      found.gpu_seconds = std::min(found.gpu_seconds, dense_.value().cost(ranks, gpu).gpu_seconds);
    return found;
  }

  void write_request(offload::Outbox& request, const offload::Placement& placement,
                     ThreadPool& threads) override {
    if (placement.pools > 1 || !plan_dense_call(false) || !has_expected_pattern()) dense_.reset();
    request.put(dense_.has_value());
    chosen().write_request(request, placement, threads);
    awaits_dense_reply_ = dense_.has_value();
  }

  void read_reply(offload::Reader reply, ThreadPool& threads) override {
    awaits_dense_reply_ = false;
    chosen().read_reply(reply, threads);
  }

  offload::Difference compare_with_host() override { return chosen().compare_with_host(); }
  void commit(ThreadPool& threads) noexcept override { chosen().commit(threads); }

 private:
  offload::Call& chosen() { return dense_ ? static_cast<offload::Call&>(*dense_) : sparse_; }

  // Collective. A dense call must know the result's pattern beforehand. So that must be kept, or be
  // full because a factor is.
  bool plan_dense_call(bool avoids_waiting) {
    constexpr double kLeastShare = 1.0 / 16;
    constexpr double kFull = 1 - 1e-10;
    if (!std::exchange(may_be_dense_, false)) return dense_.has_value();
    const DbcsrProduct::Given& given = sparse_.given();
    const auto share = [&](void* matrix) { return sparse_.view(matrix).share_of_blocks(); };
    std::array sums{share(given.a), share(given.b), share(given.c),
                    dense_product_has_failed ? 1.0 : 0.0,
                    avoids_waiting && dense_libraries_are_loading() ? 1.0 : 0.0};
    communicator()->sum(sums);
    const auto [a, b, c, failed, loading] = sums;
    const bool keeps_pattern = given.product.keep_pattern;
    const auto is_full = [&](void* matrix, double its_share) {
      return its_share > kFull && sparse_.view(matrix).shape().symmetry == Symmetry::kGeneral;
    };
    full_ = {is_full(given.a, a), is_full(given.b, b)};
    const bool knows_pattern =
        keeps_pattern || (given.limits_inner ? full_[0] && full_[1] : full_[0] || full_[1]);
    if (failed == communicator()->size() || loading > 0 || !knows_pattern ||
        std::min({a, b, keeps_pattern ? c : 1}) < kLeastShare) {
      return false;
    }
    factors_[0] = BlockPart::of(given.a);
    factors_[1] = given.b == given.a ? factors_[0] : BlockPart::of(given.b);
    const SharedPart result = BlockPart::of(given.c, {keeps_pattern, true});
    dense_.emplace(plan_product(
        {.operations = {given.product.a_transposed ? 1 : 0, given.product.b_transposed ? 1 : 0},
         .alpha = given.product.alpha,
         .beta = given.product.beta,
         .inner = given.inner},
        {factors_[0], OtScope::get().pin_for(given.a)}, factors_[1], result,
        Work::sparse_product(result->rows(), result->cols(), given.inner.end - given.inner.begin)));
    return true;
  }

  // Collective. If only one factor is full, each outer line of the other must have a block.
  bool has_expected_pattern() {
    const ProductArguments& given = sparse_.given().product;
    if (given.keep_pattern || (full_[0] && full_[1])) return true;
    BlockPart& other = *factors_.at(full_[0] ? 1 : 0);
    const Shape& shape = other.shape();
    const bool in_rows = full_[0] ? given.b_transposed : !given.a_transposed;
    std::vector<double> has_block((in_rows ? shape.row_sizes : shape.col_sizes).size());
    for (const Block& block : other.blocks()) {
      has_block[in_rows ? block.row : block.col] = 1;
      if (shape.symmetry != Symmetry::kGeneral) has_block[in_rows ? block.col : block.row] = 1;
    }
    communicator()->sum(has_block);
    return std::ranges::count(has_block, 0) == 0;
  }

  DbcsrProduct sparse_;
  std::optional<DenseCall> dense_;
  std::array<std::shared_ptr<BlockPart>, 2> factors_;
  std::array<bool, 2> full_{};
  bool may_be_dense_ = false;
  bool awaits_dense_reply_ = false;
};

void compute_routed_product(offload::Task& task) {
  bool is_dense = false;
  for (offload::Reader& request : task.requests) is_dense = request.get<bool>();
  is_dense ? compute_dense_product(task) : compute_sparse_product(task);
}

void take_product(const FortranCall& call, const std::function<void()>& forward) {
  if (!in_parallel_region()) {
    OtScope& scope = OtScope::get();
    scope.last_product = {call.pointer(DbcsrProduct::kA), call.pointer(DbcsrProduct::kB),
                          call.pointer(DbcsrProduct::kC)};
    if (scope.rehearsal) return scope.rehearsal->push_back(*scope.last_product);
  }
  take_over(
      kDbcsrMultiply, [&] { return std::make_unique<RoutedProduct>(call); }, forward);
}

}  // namespace

const offload::Routine kDbcsrMultiply{"dbcsr_multiply", Subject::kProducts, compute_routed_product};

SMMFORGE_INTERCEPT(__dbcsr_api_MOD_dbcsr_multiply_d, take_product(call, forward))
SMMFORGE_TAKE_OVER(__dbcsr_api_MOD_dbcsr_multiply_s, kDbcsrMultiply, ProductOfOtherType)
SMMFORGE_TAKE_OVER(__dbcsr_api_MOD_dbcsr_multiply_c, kDbcsrMultiply, ProductOfOtherType)
SMMFORGE_TAKE_OVER(__dbcsr_api_MOD_dbcsr_multiply_z, kDbcsrMultiply, ProductOfOtherType)

}  // namespace smmforge::cp2k
