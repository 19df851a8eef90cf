// The warp that takes jobs, and sends each one's steps and then its targets into the ring.
#pragma once

#include "product/patch/ring.cuh"

namespace smmforge::kernel::patch {

template <class T, Specialisation P, int FilterHeader>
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

  static SMMFORGE_INLINE const Header& header_at(const char* packed, Index place) {
    return *reinterpret_cast<const Header*>(packed + place * kPlaceBytes);
  }

  // Without the pieces at either end that are too light for all of the other bundle's. Small pieces
  // cost less to load than to weigh.
  template <int Units, int Members>
  static SMMFORGE_INLINE Bundle trimmed(const char* packed, Bundle bundle, double heaviest_other) {
    if (Units == 1 || Members == 1) return bundle;
    const int room = piece_bytes(Units, bundle.quads(), sizeof(T), FilterHeader) / kPlaceBytes;
    const auto place_of = [&](int member) {
      return bundle.place + count_bits(bundle.members() % (1U << member)) * room;
    };
    unsigned heavy = 0;
    SMMFORGE_UNROLL
    for (int member = 0; member < Members; ++member) {
      const bool present = (bundle.members() >> member & 1) != 0;
      const double weight = present ? header_at(packed, place_of(member)).weight : 0;
      if (present && !(weight * heaviest_other < 1)) heavy |= 1U << member;
    }
    unsigned kept = 0;
    for (int member = lowest_bit(heavy); heavy >> member != 0; ++member) kept |= 1U << member;
    return {place_of(lowest_bit(heavy)), bundle.contents & ~(bundle.members() & ~kept)};
  }

  // What the filter leaves of a step, which may be nothing.
  SMMFORGE_INLINE Step sifted(const Step& step) const {
    if (args_.header == 0 || step.a.contents == 0) return step;
    const double a = header_at(args_.a, step.a.place).heaviest;
    const double b = header_at(args_.b, step.b.place).heaviest;
    if (a * b < 1) return {};
    return {trimmed<P.units_m, P.rows()>(args_.a, step.a, b),
            trimmed<P.units_n, P.cols()>(args_.b, step.b, a)};
  }

  // Each lane holds one of 32 steps, and has the next 32 on their way.
  SMMFORGE_INLINE void send_steps(Range range) {
    const auto read = [&](int first) {
      return lane_index() < range.end - first ? args_.steps[first + lane_index()] : Step{};
    };
    Step ahead = read(range.begin);
    for (int first = range.begin; first < range.end; first += kWarpSize) {
      const Step whole = ahead;
      ahead = read(first + kWarpSize);
      const Step mine = sifted(whole);
      const Notice notice{mine.a.members(), mine.b.members(), mine.a.quads(), 0};
      const Load a = load_of(args_.a, mine.a, P.units_m);
      const Load b = load_of(args_.b, mine.b, P.units_n);
      for (unsigned left = ballot(mine.a.contents != 0); left != 0; left &= left - 1)
        ring_.send(lowest_bit(left), notice, a, b);
    }
  }

  const Arguments& args_;
  RingWriter<P> ring_;
};

}  // namespace smmforge::kernel::patch
