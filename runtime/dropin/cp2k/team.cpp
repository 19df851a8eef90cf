#include "runtime/dropin/cp2k/team.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "generator/core/error.hpp"
#include "runtime/dropin/cp2k/host.hpp"

namespace smmforge::cp2k {
namespace {

// What each rank tells the others about itself.
enum AddressField { kPlace, kMostInPool, kProcess, kDescriptor, kAddressFields };

std::vector<int> leaders_by_place(const std::vector<double>& addresses) {
  struct Pool {
    int leader = 0;
    double room = 0;
  };
  std::map<double, Pool> open;
  std::vector<int> leader_of(addresses.size() / kAddressFields);
  for (int rank = 0; rank < std::ssize(leader_of); ++rank) {
    const double* address = &addresses[rank * kAddressFields];
    Pool& pool = open[address[kDescriptor] < 0 ? -1.0 - rank : address[kPlace]];
    if (pool.room == 0) pool = {rank, address[kMostInPool]};
    --pool.room;
    leader_of[rank] = pool.leader;
  }
  return leader_of;
}

}  // namespace

Team& Team::of(const Communicator& all) {
  static auto& alone = *new Team;
  if (all.size() == 1) return alone;
  if (all.attachment() == nullptr) {
    std::shared_ptr<Team> formed(new Team(all));
    all.checkpoint();
    all.attach(formed);
  }
  return *static_cast<Team*>(all.attachment());
}

Team::Team(const Communicator& all) {
  std::array<double, kAddressFields> own{};
  own[kPlace] = static_cast<double>(std::hash<std::string>{}(engine_.place()) >> 12);
  own[kMostInPool] = engine_.settings().pool;
  own[kProcess] = getpid();
  own[kDescriptor] = engine_.outbox().descriptor();
  const std::vector<double> addresses = all.gather(own);
  std::vector<int> leader_of = leaders_by_place(addresses);
  if (!open_outboxes(all, leader_of, addresses)) std::iota(leader_of.begin(), leader_of.end(), 0);

  pools_ = 0;
  pool_of_.resize(all.size());
  for (int rank = 0; rank < all.size(); ++rank) {
    pool_of_[rank] = leader_of[rank] == rank ? pools_++ : pool_of_[leader_of[rank]];
  }
  if (pools_ == 1) return;
  leaders_ = all.split(leads());
  tiled_ = std::make_unique<distributed::TiledAlgebra>(*leaders_, engine_.leader_threads());
}

// Whether all ranks could. If not, none keeps any.
bool Team::open_outboxes(const Communicator& all, const std::vector<int>& leader_of,
                         const std::vector<double>& addresses) {
  const auto outbox_of = [&](int rank) {
    const double* address = &addresses[rank * kAddressFields];
    return std::make_unique<Outbox>(static_cast<int>(address[kProcess]),
                                    static_cast<int>(address[kDescriptor]));
  };
  double failures = 0;
  try {
    if (leader_of[all.rank()] != all.rank()) leader_ = outbox_of(leader_of[all.rank()]);
    for (int rank = all.rank() + 1; rank < all.size(); ++rank) {
      if (leader_of[rank] == all.rank()) followers_.push_back(outbox_of(rank));
    }
  } catch (const Failure&) {
    failures = 1;
  }
  all.sum({&failures, 1});
  if (failures == 0) return true;
  leader_.reset();
  followers_.clear();
  return false;
}

void Team::lead(const Communicator& all, const HostMatrices& inputs,
                const std::function<void(std::vector<Matrix>)>& work) {
  Outbox& outbox = engine_.outbox();
  std::optional<Timer> timer(std::in_place, "smmforge_read");
  std::vector<Blocks> own;
  for (const HostMatrix* input : inputs) own.push_back(input->blocks());
  outbox.clear();
  for (size_t i = 0; i < inputs.size() && !leads(); ++i) {
    const Shape& shape = inputs[i]->shape();
    pack(shape, own[i], outbox.append(parcel_words(shape, own[i])), engine_.threads());
  }
  const uint32_t rings = leads() ? 0 : leader_->rings();
  all.checkpoint();
  timer.reset();

  if (!leads()) return leader_->await_ring(rings);
  const auto wake = [](const Outbox* box) { box->ring(); };
  const std::unique_ptr<const Outbox, decltype(wake)> in_any_case(&outbox);
  leaders_->together([&] { work(upload(inputs, std::move(own))); });
}

std::vector<Matrix> Team::upload(const HostMatrices& inputs, std::vector<Blocks> own) {
  const Timer timer("smmforge_upload");
  for (const auto& follower : followers_) {
    const double* parcel = follower->parcels();
    for (size_t i = 0; i < inputs.size(); ++i)
      parcel = unpack(inputs[i]->shape(), parcel, own[i], engine_.leader_threads());
  }
  const Queue& queue = engine_.queue();
  std::vector<Matrix> matrices;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Shape& shape = inputs[i]->shape();
    matrices.push_back(
        tiled_ ? tiled_->tile(queue, shape, own[i])
               : distributed::upload(queue, shape, std::move(own[i]), engine_.leader_threads()));
  }
  return matrices;
}

void Team::post(const std::vector<Matrix>& results, const HostMatrices& outputs) {
  const Timer timer("smmforge_download");
  Outbox& outbox = engine_.outbox();
  for (size_t i = 0; i < results.size(); ++i) {
    const Shape& shape = outputs[i]->shape();
    if (Shape::of(results[i]) != shape) refuse("the result does not have its matrix's shape");
    if (!tiled_) {
      distributed::pack(results[i], outbox.append(distributed::parcel_words(results[i])));
      continue;
    }
    const auto pool_of = [&](const Block& block) {
      return pool_of_[outputs[i]->owner(block.row, block.col)];
    };
    const distributed::HeldBlocks pools = send_to_owners(
        *leaders_, shape, distributed::download(results[i], engine_.leader_threads()).blocks,
        pool_of, engine_.leader_threads());
    pack(shape, pools.blocks, outbox.append(parcel_words(shape, pools.blocks)),
         engine_.leader_threads());
  }
}

void Team::collect(const Communicator& all, const HostMatrices& outputs) {
  const Timer timer("smmforge_write");
  const double* parcel = (leads() ? engine_.outbox() : *leader_).parcels();
  std::vector<Blocks> own(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const HostMatrix& output = *outputs[i];
    parcel = unpack(output.shape(), parcel, own[i], engine_.threads());
    if (all.size() > 1) {
      std::erase_if(own[i], [&](const Block& block) {
        return output.owner(block.row, block.col) != all.rank();
      });
    }
    if (output.shape().length(own[i]) >= INT32_MAX)
      refuse("a rank's result has over 2^31 elements");
  }
  all.checkpoint();
  // From here on the call cannot be forwarded.
  [&]() noexcept {
    for (size_t i = 0; i < outputs.size(); ++i) outputs[i]->replace(own[i], engine_.threads());
  }();
}

}  // namespace smmforge::cp2k
