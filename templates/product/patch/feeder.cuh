// The warp that takes jobs, and sends each one's steps and then its targets into the ring.
#pragma once

#include "product/patch/ring.cuh"

namespace smmforge::kernel::patch {

template <class T, Specialisation P>
class Feeder {
 public:
  explicit SMMFORGE_INLINE Feeder(const Arguments& args) : args_(args) {}

  SMMFORGE_INLINE void run() {
    const Jobs jobs = args_.jobs;
    for (int job = block_x(); job < jobs.count(); job = next_job()) {
      const int patch = jobs.patch_of(job);
      send_steps(jobs.steps_of(job, args_.starts));
      constexpr int kTargets = P.rows() * P.cols();
      const auto* targets = reinterpret_cast<const char*>(args_.targets + Index{patch} * kTargets);
      ring_.send(0, {static_cast<unsigned>(job), 0, Notice::kTargets, 0},
                 {targets, kTargets * static_cast<int>(sizeof(Target))}, {});
    }
    ring_.send(0, {0, 0, Notice::kEnd, 0}, {}, {});
  }

 private:
  SMMFORGE_INLINE int next_job() const {
    return grid_x() + shuffle(lane_index() == 0 ? fetch_add(args_.tickets, 1) : 0, 0);
  }

  SMMFORGE_INLINE Load load_of(const char* packed, Bundle bundle, int units) const {
    return {
        packed + Index{bundle.place} * kPlaceBytes,
        count_bits(bundle.members()) * piece_bytes(units, bundle.quads(), sizeof(T), args_.header)};
  }

  SMMFORGE_INLINE double heaviest(const char* packed, Bundle bundle, int units) const {
    const Load load = load_of(packed, bundle, units);
    double most = 0;
    for (int at = 0; at < load.bytes;
         at += piece_bytes(units, bundle.quads(), sizeof(T), kHeaderBytes)) {
      most = larger(most, *reinterpret_cast<const double*>(load.source + at));
    }
    return most;
  }

  SMMFORGE_INLINE bool is_needed(const Step& step) const {
    return step.a.contents != 0 &&
           (args_.header == 0 ||
            !(heaviest(args_.a, step.a, P.units_m) * heaviest(args_.b, step.b, P.units_n) < 1));
  }

  // Each lane holds one of 32 steps, and has the next 32 on their way.
  SMMFORGE_INLINE void send_steps(Range range) {
    const auto read = [&](int first) {
      return lane_index() < range.end - first ? args_.steps[first + lane_index()] : Step{};
    };
    Step ahead = read(range.begin);
    for (int first = range.begin; first < range.end; first += kWarpSize) {
      const Step mine = ahead;
      ahead = read(first + kWarpSize);
      const Notice notice{mine.a.members(), mine.b.members(), mine.a.quads(), 0};
      const Load a = load_of(args_.a, mine.a, P.units_m);
      const Load b = load_of(args_.b, mine.b, P.units_n);
      for (unsigned left = ballot(is_needed(mine)); left != 0; left &= left - 1)
        ring_.send(lowest_bit(left), notice, a, b);
    }
  }

  const Arguments& args_;
  RingWriter<P> ring_;
};

}  // namespace smmforge::kernel::patch
