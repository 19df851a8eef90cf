// How the ranks of one communicator bring their matrices to the devices and back.
//
// Ranks with the same GPU form a pool. Its first rank leads: it alone drives the GPU, and reads the
// others' blocks from their outboxes. With one pool the leader holds whole matrices; with more,
// each leader holds a tile. Every function is collective, and belongs in Ranks::together.
#pragma once

#include "runtime/distributed/tiles.hpp"
#include "runtime/dropin/cp2k/engine.hpp"
#include "runtime/dropin/cp2k/host_matrix.hpp"
#include "runtime/dropin/cp2k/mpi.hpp"

namespace smmforge::cp2k {

using ops::Matrix;
using HostMatrices = std::vector<const HostMatrix*>;

class Team {
 public:
  // It is formed once for each communicator.
  static Team& of(const Communicator& all);

  int pools() const { return pools_; }
  const solvers::Algebra& algebra() const { return tiled_ ? *tiled_ : solvers::Algebra::local(); }

  // The leaders call `work` with the matrices on their devices, while the others sleep.
  void lead(const Communicator& all, const HostMatrices& inputs,
            const std::function<void(std::vector<Matrix>)>& work);

  // Within `work`: leaves the results for collect().
  void post(const std::vector<Matrix>& results, const HostMatrices& outputs);

  // Each rank writes its blocks of them to the host's matrices. If this fails, none has written.
  void collect(const Communicator& all, const HostMatrices& outputs);

 private:
  Team() = default;
  explicit Team(const Communicator& all);

  bool leads() const { return leader_ == nullptr; }
  bool open_outboxes(const Communicator& all, const std::vector<int>& leader_of,
                     const std::vector<double>& addresses);
  std::vector<Matrix> upload(const HostMatrices& inputs, std::vector<Blocks> own);

  Engine& engine_ = Engine::get();
  int pools_ = 1;
  std::vector<int> pool_of_ = {0};                  // for each rank
  std::unique_ptr<Outbox> leader_;                  // of a rank that follows
  std::vector<std::unique_ptr<Outbox>> followers_;  // of one that leads
  std::unique_ptr<distributed::Ranks> leaders_ = std::make_unique<distributed::Ranks>();
  std::unique_ptr<distributed::TiledAlgebra> tiled_;
};

}  // namespace smmforge::cp2k
