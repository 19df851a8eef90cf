// What the calls on plane-wave fields share, on the ranks and in the leader.
//
// Each rank sends its part of a field as it holds it, and the GPU puts the parts together. With
// several pools, each leader adds up the others' parts too, and computes the whole result.
#pragma once

#include "runtime/dropin/cp2k/grid/pw_grid.hpp"
#include "runtime/dropin/cp2k/grid/shares.hpp"
#include "runtime/dropin/cp2k/host/fortran_call.hpp"
#include "runtime/dropin/cp2k/waves/kept_parts.hpp"
#include "runtime/ops/fields/field.hpp"

namespace smmforge::cp2k {

class WaveCall : public offload::Call {
 public:
  const offload::Communicator* communicator() const override { return grid_.communicator(); }

  offload::Cost cost(const offload::Ranks& ranks, const offload::GpuModel& gpu) override;
  void write_request(offload::Outbox& request, const offload::Placement& placement,
                     ThreadPool& threads) override;
  void read_reply(offload::Reader reply, ThreadPool& threads) override;
  offload::Difference compare_with_host() override;
  void commit(ThreadPool& threads) noexcept override;

 protected:
  // `field` is a real one, and gives the grid and this rank's box. `core_seconds` is the host's
  // time for one point.
  WaveCall(const void* field, double core_seconds);

  // The leader receives the inputs and sends the outputs in the order of these calls.
  void add_real_input(const void* field);
  void add_coefficients_input(const void* field);
  void add_real_output(const void* field);
  void add_coefficients_output(const void* field);

  // These come before the inputs in the request, and after the outputs in the reply.
  virtual void write_arguments(offload::Outbox& /*request*/,
                               const offload::Placement& /*placement*/, ThreadPool& /*threads*/) {}
  virtual void read_results(offload::Reader /*reply*/) {}

  const PwGrid grid_;
  const HostBox own_;
  double core_seconds_;
  int reals_moved_ = 0;         // for each point of the grid
  bool keeps_outputs_ = false;  // as kept_parts.hpp says
  int seat_ = 0;
  std::vector<std::span<double>> outputs_;
  std::vector<std::span<const double>> results_;

 private:
  std::span<double> real_values(const void* field);
  std::span<double> coefficient_values(const void* field);

  std::vector<std::span<const double>> inputs_;
  bool has_coefficients_ = false;
  std::vector<offload::Ticket*> tickets_;  // that the request has
  std::vector<ReceivedPart*> kept_outputs_;
};

class WaveTask {
 public:
  explicit WaveTask(offload::Task& task);

  const ops::Queue& queue() const { return queue_; }
  const fields::Mesh& mesh() const { return mesh_; }

  // Reads arguments that all callers have written alike.
  template <offload::Plain T>
  T get() {
    T value{};
    for (offload::Reader& request : task_.requests) value = request.get<T>();
    return value;
  }

  ops::MeshField receive_real();
  ops::Waves receive_coefficients();
  void send(const ops::MeshField& field);
  void send(const ops::Waves& waves);

  // Adds a caller's next array to a field, as the values of that box.
  void receive_box(offload::Reader& request, const fields::Box& box, ops::MeshField& field) const;

  // Adds the other pools' values to these.
  void add_up_pools(double* values, int64_t count) const;

 private:
  struct Caller {
    fields::Box box;
    const int* places = nullptr;
    int64_t coefficients = 0;
    std::vector<offload::ReadTicket> outputs = {};  // if they are to be kept
  };

  DevicePart receive_input(offload::Reader& request) const;
  DevicePart uploaded(offload::Reader& request) const;
  void send_parts(Buffer parts, std::span<const Share> shares);

  offload::Task& task_;
  ops::Queue queue_;
  fields::Mesh mesh_{};
  std::vector<Caller> callers_;
  size_t outputs_sent_ = 0;
};

}  // namespace smmforge::cp2k
