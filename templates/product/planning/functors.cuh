// These functors plan a product. Most come in pairs: the first writes a count for each item, and
// the second finds their prefix sums.
#pragma once

#include "product/pack/functors.cuh"
#include "product/planning/likeness.cuh"
#include "product/planning/weights.cuh"

namespace smmforge::kernel::planning {

using patch::Piece;
using pattern::Blocks;
using pattern::Lists;
using pattern::Overlap;

// An operand's pieces of one width. For each panel, `lists` has the pieces of k at which it has a
// bundle, and a bundle's number is its position there.
struct Panels {
  const Piece* members;
  int count;  // of members
  int panel_members;
  Lists lists;
  patch::Bundle* bundles;
};

// For each bundle, with one thread. Without `origins` it counts the pieces and their room.
struct FillBundles {
  static constexpr const char* kName = "fill_bundles";
  Panels panels;
  const int* panel_of;  // each bundle
  const Piece* depths;
  Lists operand;  // by the blocks along its side
  pattern::Source source;
  int units;
  int element_bytes;
  int header;
  int* pieces;
  int* places;
  pack::Origin* origins = nullptr;

  template <class>
  SMMFORGE_INLINE void run(Index bundle, auto /*lanes*/) const {
    const Piece depth = depths[panels.lists.keys[bundle]];
    const int quads = ceil_div(depth.length, 4);
    const int room = patch::piece_bytes(units, quads, element_bytes, header) / patch::kPlaceBytes;
    const int first = panel_of[bundle] * panels.panel_members;
    unsigned members = 0;
    int found = 0;
    for (int i = 0; i < smaller(panels.panel_members, panels.count - first); ++i) {
      const Piece side = panels.members[first + i];
      const int entry = operand.find(side.block, depth.block);
      if (entry < 0) continue;
      if (origins != nullptr) {
        origins[pieces[bundle] + found] =
            origin_of(entry, side, depth, static_cast<unsigned>(places[bundle]) + found * room);
      }
      members |= 1U << i;
      ++found;
    }
    if (origins != nullptr) {
      origins[pieces[bundle]].followers = static_cast<unsigned char>(found - 1);
      panels.bundles[bundle] = {static_cast<unsigned>(places[bundle]),
                                members | static_cast<unsigned>(quads) << patch::kMostMembers};
    } else {
      pieces[bundle] = found;
      places[bundle] = found * room;
    }
  }

 private:
  SMMFORGE_INLINE pack::Origin origin_of(int entry, Piece side, Piece depth, unsigned place) const {
    const pattern::Reading reading = source.view.at(side.block, depth.block);
    const int down = reading.flipped() ? depth.whole : 1;
    const int along = reading.flipped() ? 1 : side.whole;
    return {source.offsets[entry] + side.first * down + depth.first * along,
            place,
            entry,
            static_cast<unsigned short>(down),
            static_cast<unsigned short>(along),
            static_cast<unsigned char>(side.length),
            static_cast<unsigned char>(depth.length),
            static_cast<unsigned char>(reading.flags),
            0};
  }
};

// Patches that run at the same time form a square of about this side, and so share L2.
inline constexpr int kBand = 12;

// For each patch, with a warp. Without `steps` it counts them.
struct ListSteps {
  static constexpr const char* kName = "list_steps";
  Panels a;
  Panels b;
  const int* bands;  // a patch is named by its band of A's panels, and by
  const int* keys;   // B's panel * kBand + A's panel within the band
  int* starts;
  Blocks c = {};
  pattern::Symmetry symmetry = {};
  patch::Step* steps = nullptr;
  patch::Target* targets = nullptr;
  int* kept_starts = nullptr;  // a copy

  template <class>
  SMMFORGE_INLINE void run(Index patch, auto lanes) const {
    const int a_panel = bands[patch] * kBand + keys[patch] % kBand;
    const int b_panel = keys[patch] / kBand;
    const int found =
        Overlap(a.lists[a_panel], b.lists[b_panel])
            .each_match(
                lanes, [](int /*key*/) { return true; },
                [&](int place, Overlap::Match match) {
                  if (steps == nullptr) return;
                  steps[starts[patch] + place] = {a.bundles[match.left], b.bundles[match.right]};
                });
    if (steps == nullptr) {
      if (lanes.index == 0) starts[patch] = found;
      return;
    }
    for (int end = lanes.index; end < 2; end += lanes.count)
      kept_starts[patch + end] = starts[patch + end];
    const int rows = a.panel_members;
    const int pieces = rows * b.panel_members;
    for (int piece = lanes.index; piece < pieces; piece += lanes.count) {
      targets[patch * pieces + piece] =
          target_at(a_panel * rows + piece % rows, b_panel * b.panel_members + piece / rows);
    }
  }

 private:
  SMMFORGE_INLINE patch::Target target_at(int row_member, int col_member) const {
    if (row_member >= a.count || col_member >= b.count) return {};
    const Piece row = a.members[row_member];
    const Piece col = b.members[col_member];
    if (!pattern::is_computed(symmetry, row.block, col.block)) return {};
    const int block = pattern::View{symmetry}.mirrors(row.block, col.block)
                          ? c.lists.find(col.block, row.block)
                          : c.lists.find(row.block, col.block);
    return block < 0 ? patch::Target{} : product::target_of(c.offsets[block], row, col, symmetry);
  }
};

// For each block of C, with a warp: its entries in the stack of one shape, or with sizes of 0 in a
// mixed stack. Without `stack` it counts them.
struct ListEntries {
  static constexpr const char* kName = "list_entries";
  Blocks a;
  Lists b_cols;
  const Index* a_offsets;
  const Index* b_offsets;
  Blocks c;
  int m;
  int n;
  int k;
  int* starts;
  int* stack = nullptr;

  template <class>
  SMMFORGE_INLINE void run(Index block, auto lanes) const {
    const int rows = c.row_sizes[c.rows[block]];
    const int cols = c.col_sizes[c.lists.keys[block]];
    const auto put = [&](int place, Overlap::Match match) {
      if (stack == nullptr) return;
      int* fields = stack + Index{starts[block] + place} * (m == 0 ? 6 : 3);
      if (m == 0) {
        *fields++ = rows;
        *fields++ = cols;
        *fields++ = a.col_sizes[match.key];
      }
      fields[0] = static_cast<int>(a_offsets[match.left]);
      fields[1] = static_cast<int>(b_offsets[match.right]);
      fields[2] = static_cast<int>(c.offsets[block]);
    };
    int found = 0;
    if (m == 0 || (rows == m && cols == n)) {
      found = Overlap(a.lists[c.rows[block]], b_cols[c.lists.keys[block]])
                  .each_match(
                      lanes, [&](int key) { return m == 0 || a.col_sizes[key] == k; }, put);
    }
    if (stack == nullptr && lanes.index == 0) starts[block] = found;
  }
};

using Functors =
    FunctorList<Weigh, WeighSuperblocks, FillBundles, ListSteps, ListEntries, CountShared>;

}  // namespace smmforge::kernel::planning
