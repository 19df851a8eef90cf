#include "runtime/dropin/cp2k/dense/kept.hpp"

#include "runtime/dropin/cp2k/host/mpi.hpp"
#include "runtime/dropin/cp2k/host/session.hpp"

namespace smmforge::cp2k {
namespace {

class ReleaseCall final : public offload::Call {
 public:
  explicit ReleaseCall(std::span<const Key> keys) : keys_(keys) {}

  // The host cannot do this call, so it must always seem to pay.
  offload::Cost cost(const offload::Ranks& /*ranks*/, const offload::GpuModel& /*gpu*/) override {
    return {.core_seconds = 1e9};
  }

  void write_request(offload::Outbox& request, const offload::Placement& /*placement*/,
                     ThreadPool& /*threads*/) override {
    request.put_all(keys_);
  }

  void read_reply(offload::Reader /*reply*/, ThreadPool& /*threads*/) override {}
  offload::Difference compare_with_host() override { return {0, 0}; }
  void commit(ThreadPool& /*threads*/) noexcept override {}

 private:
  std::span<const Key> keys_;
};

void compute_release(offload::Task& task) {
  for (const Key key : task.requests.front().get_all<Key>())
    task.kept.get<KeptByKey>().objects.erase(key);
}

Key next_key() {
  static Key next = static_cast<Key>(MpiCommunicator(world_communicator()).rank()) << 32;
  return next++;
}

}  // namespace

extern const offload::Routine kOtDestroy{"qs_ot_destroy", Subject::kDense, compute_release};

Claim::Claim() : key(next_key()) {}

void release(const std::vector<Claim>& claims) {
  std::vector<Key> keys;
  for (const Claim& claim : claims) {
    if (claim.is_keepers) keys.push_back(claim.key);
  }
  if (keys.empty()) return;
  take_over(
      kOtDestroy, [&] { return std::make_unique<ReleaseCall>(keys); }, [] {});
}

}  // namespace smmforge::cp2k
