#include "runtime/dropin/cp2k/sparse/call.hpp"

#include <algorithm>
#include <cmath>

#include "generator/core/error.hpp"
#include "runtime/dropin/cp2k/sparse/comparison.hpp"
#include "runtime/dropin/cp2k/sparse/layout.hpp"
#include "runtime/ops/product/cost.hpp"

namespace smmforge::cp2k {
namespace {

// The owners of a million blocks follow no pattern that a processor could predict, so this has no
// branch on them.
void keep_own(Blocks& blocks, const HostMatrix& matrix, int rank) {
  size_t kept = 0;
  for (const Block block : blocks) {
    blocks[kept] = block;
    kept += matrix.owner(block.row, block.col) == rank ? 1 : 0;
  }
  blocks.resize(kept);
}

}  // namespace

ops::Filter host_filter(double threshold, const PreloadSettings& settings) {
  return {.threshold = std::max(threshold, 0.0), .in_floats = true, .loose = settings.loose_filter};
}

const HostMatrix& SparseCall::view(void* matrix) {
  std::unique_ptr<HostMatrix>& known = views_[matrix];
  if (!known) known = library_.view(matrix);
  return *known;
}

// The blocks are taken to lie at random, so the counts follow from the share that is present.
offload::Cost SparseCall::cost(const offload::Ranks& ranks, const offload::GpuModel& gpu) {
  const HostMatrix& a = view(operands_.inputs.front());
  const HostMatrix& b = view(operands_.inputs[std::min<size_t>(1, operands_.inputs.size() - 1)]);
  std::array shares{a.share_of_blocks(), b.share_of_blocks()};
  ranks.sum(shares);
  const auto [a_share, b_share] = shares;
  const std::vector<int>& rows = a.shape().row_sizes;
  const std::vector<int>& inner = a.shape().col_sizes;
  const std::vector<int>& cols =
      operands_.second_is_transposed ? b.shape().row_sizes : b.shape().col_sizes;
  const auto m = static_cast<double>(a.shape().rows());
  const auto k = static_cast<double>(a.shape().cols());
  const auto n =
      static_cast<double>(operands_.second_is_transposed ? b.shape().rows() : b.shape().cols());
  const double meetings = operands_.products * a_share * b_share;
  const double c_share = std::min(1.0, a_share * b_share * static_cast<double>(inner.size()));
  const double operand_bytes = sizeof(double) * (m * k * a_share + k * n * b_share);
  const double bytes = operand_bytes + sizeof(double) * m * n * c_share;

  // The host passes over its matrices in every product, while we copy them only once.
  offload::Cost cost{.flops = meetings * 2 * m * n * k,
                     .tasks = meetings * rows.size() * inner.size() * cols.size(),
                     .bytes = operands_.products * bytes,
                     .exchanged_bytes = operands_.products * operand_bytes};
  cost.gpu_seconds =
      estimated_seconds(ops::product::crossing_counts(cost.flops, cost.tasks, bytes), gpu.info,
                        gpu.catalogue != nullptr ? gpu.catalogue->route_model(gpu.info) : nullptr);
  return cost;
}

void SparseCall::check_operands() {
  for (const std::vector<void*>& matrices : {operands_.inputs, operands_.outputs}) {
    for (void* matrix : matrices) {
      view(matrix).block_count();
      const MpiCommunicator its(library_.communicator(matrix));
      if (its.size() != communicator_.size() || its.rank() != communicator_.rank())
        refuse("the matrices' ranks differ");
    }
  }
}

void SparseCall::write_request(offload::Outbox& request, const offload::Placement& placement,
                               ThreadPool& threads) {
  check_operands();
  Layout layout{.arguments = arguments_, .is_in_place = placement.stays_in_process};
  std::vector<void*> sent;
  for (void* input : operands_.inputs) {
    const auto crop = operands_.crops.find(layout.inputs.size());
    const bool is_cropped = crop != operands_.crops.end();
    const auto same = is_cropped ? sent.end() : std::ranges::find(sent, input);
    layout.inputs.push_back(static_cast<int>(same - sent.begin()));
    if (same != sent.end()) continue;
    sent.push_back(is_cropped ? nullptr : input);
    layout.sent.push_back(view(input).shape());
    blocks_.push_back(view(input).blocks());
    if (!is_cropped) continue;
    cropped_.push_back(crop->second.of(layout.sent.back(), blocks_.back()));
    blocks_.back() = std::move(cropped_.back().blocks);
    layout.sent.back().symmetry = Symmetry::kGeneral;
  }
  for (void* output : operands_.outputs) {
    layout.outputs.push_back(view(output).shape());
    layout.output_pools.push_back(
        placement.pools > 1 ? BlockPools::of(view(output), placement.pool_of_rank) : BlockPools{});
  }
  layout.write(request);
  if (layout.is_in_place) return request.put(BlocksInPlace{&blocks_});
  for (size_t i = 0; i < sent.size(); ++i) {
    const Shape& shape = layout.sent[i];
    pack(shape, blocks_[i], request.append(parcel_words(shape, blocks_[i])), threads);
  }
}

void SparseCall::read_reply(offload::Reader reply, ThreadPool& threads) {
  blocks_.assign(operands_.outputs.size(), {});
  for (size_t i = 0; i < blocks_.size(); ++i) {
    const HostMatrix& output = view(operands_.outputs[i]);
    reply.next = unpack(output.shape(), reply.next, blocks_[i], threads);
    if (communicator_.size() > 1) keep_own(blocks_[i], output, communicator_.rank());
    if (output.shape().length(blocks_[i]) >= INT32_MAX)
      refuse("a rank's result has over 2^31 elements");
  }
  scalars_ = reply;
}

offload::Difference SparseCall::compare_with_host() {
  // Sums of many rounded terms may differ by this much, where elements are of order one or less.
  constexpr double kRounding = 1e-10;
  host_has_repeated_ = true;
  views_.clear();
  Comparison found;
  for (size_t i = 0; i < blocks_.size(); ++i) {
    const HostMatrix& output = view(operands_.outputs[i]);
    found.add(output.shape(), blocks_[i], output.blocks());
  }
  return {found.largest_difference,
          (kRounding + operands_.noise) * std::max(found.largest_element, 1.0)};
}

void SparseCall::commit(ThreadPool& threads) noexcept {
  for (size_t i = 0; i < blocks_.size(); ++i)
    view(operands_.outputs[i]).replace(blocks_[i], threads);
  finish(scalars_);
}

}  // namespace smmforge::cp2k
