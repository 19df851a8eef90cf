#include "runtime/ops/product/superblock_route.hpp"

#include <map>
#include <optional>

#include "generator/product/patch/family.hpp"
#include "generator/product/planning/family.hpp"
#include "runtime/ops/product/symbolic.hpp"

namespace smmforge::ops::product {
namespace {

using kernel::masked::BlockWeights;

// Groups the blocks along one side into superblocks.
struct MergedSide {
  MergedSide(const Request& request, const Partition& side, Storage& storage) {
    const std::vector<int> starts = superblock_starts(side, request);
    std::vector<int> sizes(starts.size() - 1);
    std::vector<int> blocks(side.count());
    std::vector<int> within(side.count());
    std::vector<kernel::Range> owners(side.count());
    for (int superblock = 0; superblock < std::ssize(sizes); ++superblock) {
      for (int block = starts[superblock]; block < starts[superblock + 1];
           sizes[superblock] += side.sizes[block++]) {
        blocks[block] = block;
        within[block] = sizes[superblock];
        owners[block] = {superblock, superblock + 1};
      }
    }
    superblocks = partition_of(request.queue, sizes);
    members = {storage.copy_of(starts), storage.copy_of(blocks)};
    firsts = storage.copy_of(within);
    spans = storage.copy_of(owners);
  }

  SharedPartition superblocks;
  pattern::Lists members;
  // For each block, these give its offset within its superblock and the number of that superblock.
  const int* firsts;
  const kernel::Range* spans;
};

// Holds the product on superblocks, and the places of the original blocks in them.
struct MergedProduct {
  explicit MergedProduct(const Request& request) : storage(request.queue) {
    const Queue& queue = request.queue;
    const Factors& f = request.factors;
    // The three sides are often one and the same, and a long one takes the host a while.
    std::map<const Partition*, MergedSide> sides;
    const auto merged_side = [&](const SharedPartition& side) -> const MergedSide& {
      return sides.try_emplace(side.get(), request, *side, storage).first->second;
    };
    const MergedSide& rows = merged_side(f.a.rows());
    const MergedSide& depth = merged_side(f.a.cols());
    const MergedSide& cols = merged_side(f.b.cols());
    const auto merge = [&](int which, const Pattern& blocks, const MergedSide& down,
                           const MergedSide& across, Symmetry symmetry) {
      SharedPattern superblocks = Uniter(queue, {down.superblocks, across.superblocks},
                                         {.groups = {.members = down.members,
                                                     .lists = blocks.blocks.lists,
                                                     .spans = across.spans,
                                                     .symmetry = symmetry}})
                                      .pattern("the number of superblocks");
      merged.at(which) = {{.row_firsts = down.firsts,
                           .col_firsts = across.firsts,
                           .superblocks = superblocks->blocks,
                           .row_superblocks = down.spans,
                           .col_superblocks = across.spans},
                          superblocks->length,
                          !blocks.is_full()};
      return superblocks;
    };
    const Factors factors(queue, {merge(0, *f.a.pattern, rows, depth, Symmetry::kGeneral)},
                          {merge(1, *f.b.pattern, depth, cols, Symmetry::kGeneral)});
    const SharedPattern c =
        merge(2, *Listing(queue, {request.c}).pattern, rows, cols, request.c->symmetry);
    Work work = SymbolicProduct(queue, factors, Symmetry::kGeneral, c).work();
    work.skipped = work.products * (1 - share_of_superblocks_left(request.work));
    work.products -= work.skipped;
    inner.emplace(Request{.queue = queue,
                          .type = request.type,
                          .factors = factors,
                          .c = c,
                          .work = work,
                          .filtered = request.filtered,
                          .reused = request.reused,
                          .masked = request.has_exact_filter()});
    first_blocks = {rows.members.starts, depth.members.starts, cols.members.starts};
  }

  Storage storage;
  MergedMatrices merged{};
  // These give the first block of each superblock along m, k and n.
  std::array<const int*, 3> first_blocks{};
  std::optional<Request> inner;
};

class SuperblockRoute final : public MergedRoute {
 public:
  SuperblockRoute(const Request& from, MergedProduct& product, std::unique_ptr<Route> inner)
      : MergedRoute(from, product.merged),
        first_blocks_(product.first_blocks),
        inner_(std::move(inner)),
        inner_workspace_(workspace.take(inner_->workspace.bytes())) {
    kept = std::move(product.storage);
    if (!from.filtered) return;
    const Factors& superblocks = inner_->request.factors;
    for (const int is_b : {0, 1}) {
      const int count = (is_b == 0 ? superblocks.a : superblocks.b).pattern->count;
      weights_.at(is_b) = workspace.take(count * sizeof(double));
      if (inner_->request.masked)
        block_weights_.at(is_b) = workspace.take(count * sizeof(BlockWeights));
    }
  }

  size_t bytes() const override {
    return kept.bytes() + inner_->bytes() + bytes_of(inner_->request);
  }

 private:
  ParameterSource multiply(const Run& run, const void* a, const void* b, void* c) const override {
    return inner_->run({.queue = run.queue,
                        .a = a,
                        .b = b,
                        .c = c,
                        .a_weights = weigh(run, false),
                        .b_weights = weigh(run, true),
                        .a_block_weights = block_weights(run, false),
                        .b_block_weights = block_weights(run, true),
                        .workspace = run.workspace + inner_workspace_});
  }

  BlockWeights* block_weights(const Run& run, bool is_b) const {
    return inner_->request.masked ? run.scratch<BlockWeights>(block_weights_.at(is_b ? 1 : 0))
                                  : nullptr;
  }

  // Gives each superblock the weight of its heaviest block, so that the filter loses no product.
  const double* weigh(const Run& run, bool is_b) const {
    if (!request.filtered) return nullptr;
    const auto listed = [&](const Factors& f) { return (is_b ? f.b_cols : f.a).pattern.get(); };
    const Pattern& superblocks = *listed(inner_->request.factors);
    auto* const weights = run.scratch<double>(weights_.at(is_b ? 1 : 0));
    run.queue.each(planning::family(),
                   planning::WeighSuperblocks{.superblocks = superblocks.blocks,
                                              .blocks = listed(request.factors)->blocks,
                                              .first_rows = first_blocks_.at(is_b ? 2 : 0),
                                              .first_cols = first_blocks_[1],
                                              .block_weights = is_b ? run.b_weights : run.a_weights,
                                              .weights = weights,
                                              .for_masks = block_weights(run, is_b)},
                   superblocks.count);
    return weights;
  }

  std::array<const int*, 3> first_blocks_;
  std::array<size_t, 2> weights_{};  // These two are offsets in the workspace.
  std::array<size_t, 2> block_weights_{};
  std::unique_ptr<Route> inner_;
  size_t inner_workspace_;
};

}  // namespace

std::vector<int> superblock_starts(const Partition& side, const Request& request) {
  const int most_blocks = request.has_exact_filter() ? kernel::masked::kMostBlocks : side.count();
  const int most_lines = 8 * patch::most_units(request.type);
  std::vector<int> starts;
  int filled = 0;
  for (int block = 0; block < side.count(); filled += side.sizes[block++]) {
    if (block > 0 && block - starts.back() < most_blocks &&
        filled + side.sizes[block] <= most_lines)
      continue;
    starts.push_back(block);
    filled = 0;
  }
  starts.push_back(side.count());
  return starts;
}

SuperblockLayout lay_out_superblocks(const Request& request) {
  const auto product = std::make_shared<MergedProduct>(request);
  return {*product->inner, product->merged,
          [=](std::unique_ptr<Route> inner) -> std::unique_ptr<Route> {
            return std::make_unique<SuperblockRoute>(request, *product, std::move(inner));
          }};
}

}  // namespace smmforge::ops::product
