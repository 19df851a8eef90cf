#include "runtime/dropin/cp2k/waves/call.hpp"

#include <list>

#include "runtime/backends/fft.hpp"
#include "runtime/dropin/cp2k/grid/preparation.hpp"

namespace smmforge::cp2k {
namespace {

// Without cuFFT, or with too little memory, every call would copy its fields only to fail.
constexpr int kMostWaveFailures = 3;
int wave_failures_in_a_row = 0;

struct WaveHeader {
  fields::Mesh mesh;
  fields::Box box;
  bool has_coefficients;
  size_t kept_outputs;
};

// The leader keeps the order of each rank's coefficients on the grids that it has used last. A
// changed cell counts as another grid.
offload::Ticket& ticket_of(const PwGrid& grid) {
  struct Known {
    explicit Known(const PwGrid& of) : address(of.address), id(of.id), steps(of.steps) {}

    const void* address;
    int id;
    decltype(PwGrid::steps) steps;
    offload::Ticket ticket;
  };
  constexpr size_t kMostGrids = 12;
  static auto& known = *new std::list<Known>;
  std::erase_if(known, [&](const Known& each) {
    return each.address == grid.address && (each.id != grid.id || each.steps != grid.steps);
  });
  const auto found = std::ranges::find(known, grid.address, &Known::address);
  found == known.end() ? void(known.emplace_front(grid))
                       : known.splice(known.begin(), known, found);
  if (known.size() > kMostGrids) known.pop_back();
  return known.front().ticket;
}

struct KeptPlaces {
  KeptPlaces(const ops::Queue& queue, std::span<const int> sent)
      : places(queue.allocate(sent.size_bytes(), Lifetime::kOwnStream)), count(std::ssize(sent)) {
    ops::Storage::upload(queue, places.as(), sent.data(), sent.size_bytes());
  }

  Buffer places;
  int64_t count;
};

}  // namespace

WaveCall::WaveCall(const void* field, double core_seconds)
    : grid_((require_grids(), grid_of_real_field(field))),
      own_(real_field(field, grid_)),
      core_seconds_(core_seconds) {
  grid_.require_all_coefficients();
}

std::span<double> WaveCall::real_values(const void* field) {
  const HostBox part = real_field(field, grid_);
  if (part.values.size() != own_.values.size())
    refuse("fields with different boxes are not covered");
  reals_moved_ += 1;
  return part.values;
}

std::span<double> WaveCall::coefficient_values(const void* field) {
  has_coefficients_ = true;
  reals_moved_ += 2;
  return coefficients(field, grid_);
}

void WaveCall::add_real_input(const void* field) { inputs_.emplace_back(real_values(field)); }
void WaveCall::add_coefficients_input(const void* field) {
  inputs_.emplace_back(coefficient_values(field));
}
void WaveCall::add_real_output(const void* field) { outputs_.push_back(real_values(field)); }
void WaveCall::add_coefficients_output(const void* field) {
  outputs_.push_back(coefficient_values(field));
}

offload::Cost WaveCall::cost(const offload::Ranks& /*ranks*/, const offload::GpuModel& /*gpu*/) {
  const auto points = static_cast<double>(grid_.points());
  const double bytes = points * reals_moved_ * sizeof(double);
  return prepared({.core_seconds = points * core_seconds_,
                   .summed_bytes = bytes,
                   .gpu_seconds = crossing_seconds(bytes)});
}

void WaveCall::write_request(offload::Outbox& request, const offload::Placement& placement,
                             ThreadPool& threads) {
  if (wave_failures_in_a_row >= kMostWaveFailures) refuse("earlier plane-wave calls failed");
  ++wave_failures_in_a_row;
  seat_ = seat_in_pool(placement, communicator());
  request.put(
      WaveHeader{grid_.mesh, own_.box, has_coefficients_, keeps_outputs_ ? outputs_.size() : 0});
  const auto write_ticket = [&](offload::Ticket& ticket) {
    return tickets_.emplace_back(&ticket)->write(request);
  };
  for (size_t i = 0; keeps_outputs_ && i < outputs_.size(); ++i)
    write_ticket(kept_outputs_.emplace_back(&ReceivedPart::expected_at(outputs_[i]))->ticket);
  if (has_coefficients_ && write_ticket(ticket_of(grid_))) {
    const auto count = static_cast<size_t>(grid_.own_coefficients);
    request.put(count);
    grid_.find_places(
        reinterpret_cast<int*>(request.append(offload::words_for(count * sizeof(int)))), threads);
  }
  write_arguments(request, placement, threads);
  for (const std::span<const double> input : inputs_) {
    ReceivedPart* const kept = ReceivedPart::with_values(input, threads);
    request.put(kept != nullptr);
    kept != nullptr ? void(write_ticket(kept->ticket)) : put_values(request, input, threads);
  }
}

void WaveCall::read_reply(offload::Reader reply, ThreadPool& /*threads*/) {
  wave_failures_in_a_row = 0;
  for (offload::Ticket* ticket : tickets_) ticket->confirm();
  while (results_.size() < outputs_.size()) results_.push_back(read_shares(reply, seat_).front());
  read_results(reply);
}

offload::Difference WaveCall::compare_with_host() {
  ArrayComparison comparison;
  for (size_t i = 0; i < outputs_.size(); ++i)
    comparison.add(results_[i], outputs_[i], kGridTolerance);
  return comparison.result();
}

void WaveCall::commit(ThreadPool& threads) noexcept {
  for (size_t i = 0; i < outputs_.size(); ++i) {
    keeps_outputs_ ? kept_outputs_[i]->receive(results_[i], threads)
                   : copy_values(results_[i], outputs_[i].data(), threads);
  }
}

WaveTask::WaveTask(offload::Task& task) : task_(task), queue_(own_queue(task.context)) {
  queue_.backend().fft().open(queue_.stream);
  for (offload::Reader& request : task.requests) {
    const auto header = request.get<WaveHeader>();
    mesh_ = header.mesh;
    Caller& caller = callers_.emplace_back(Caller{header.box});
    while (caller.outputs.size() < header.kept_outputs) caller.outputs.emplace_back(request);
    if (!header.has_coefficients) continue;
    const offload::ReadTicket ticket(request);
    const std::span sent = ticket.brings_object ? request.view_all<int>() : std::span<const int>();
    const KeptPlaces& kept =
        task.kept.get<offload::Depot<KeptPlaces>>().object(ticket, queue_, sent);
    caller.places = kept.places.as<int>();
    caller.coefficients = kept.count;
  }
}

DevicePart WaveTask::uploaded(offload::Reader& request) const {
  const std::span values = request.view_all<double>();
  const auto copy = std::make_shared<Buffer>(
      queue_.backend().copy_of(values.data(), values.size_bytes(), Lifetime::kCall, queue_.stream));
  return {copy, copy->as<double>()};
}

DevicePart WaveTask::receive_input(offload::Reader& request) const {
  if (!request.get<bool>()) return uploaded(request);
  return task_.kept.get<offload::Depot<DevicePart>>().object(offload::ReadTicket(request), nullptr,
                                                             nullptr);
}

void WaveTask::receive_box(offload::Reader& request, const fields::Box& box,
                           ops::MeshField& field) const {
  field.add_box(box, uploaded(request).values);
}

ops::MeshField WaveTask::receive_real() {
  auto field = ops::MeshField::zeros(queue_, mesh_);
  for (size_t i = 0; i < callers_.size(); ++i)
    field.add_box(callers_[i].box, receive_input(task_.requests[i]).values);
  add_up_pools(field.values(), field.points());
  return field;
}

ops::Waves WaveTask::receive_coefficients() {
  auto waves = ops::Waves::zeros(queue_, mesh_);
  for (size_t i = 0; i < callers_.size(); ++i)
    waves.set_from_list(callers_[i].places, callers_[i].coefficients,
                        receive_input(task_.requests[i]).values);
  add_up_pools(waves.values(), 2 * mesh_.sides.product());
  return waves;
}

void WaveTask::send_parts(Buffer parts, std::span<const Share> shares) {
  const auto all = std::make_shared<Buffer>(std::move(parts));
  send_shares(task_, all->as<double>(), shares);
  for (size_t i = 0; i < callers_.size() && outputs_sent_ < callers_[i].outputs.size(); ++i)
    task_.kept.get<offload::Depot<DevicePart>>().object(callers_[i].outputs[outputs_sent_], all,
                                                        all->as<double>() + shares[i].first);
  ++outputs_sent_;
}

void WaveTask::send(const ops::MeshField& field) {
  std::vector<Share> shares;
  int64_t count = 0;
  for (const Caller& caller : callers_)
    count += shares.emplace_back(Share{count, caller.box.sides.product()}).count;
  Buffer parts = queue_.allocate(count * sizeof(double), Lifetime::kOwnStream);
  for (size_t i = 0; i < callers_.size(); ++i)
    field.cut_box(callers_[i].box, parts.as<double>() + shares[i].first);
  send_parts(std::move(parts), shares);
}

void WaveTask::send(const ops::Waves& waves) {
  std::vector<Share> shares;
  int64_t count = 0;
  for (const Caller& caller : callers_)
    count += shares.emplace_back(Share{count, 2 * caller.coefficients}).count;
  Buffer parts = queue_.allocate(count * sizeof(double), Lifetime::kOwnStream);
  for (size_t i = 0; i < callers_.size(); ++i)
    waves.copy_to_list(callers_[i].places, callers_[i].coefficients,
                       parts.as<double>() + shares[i].first);
  send_parts(std::move(parts), shares);
}

void WaveTask::add_up_pools(double* values, int64_t count) const {
  constexpr int64_t kMostAtOnce = 1 << 24;
  if (task_.leaders.size() == 1) return;
  offload::Words piece(std::min(count, kMostAtOnce));
  for (int64_t first = 0; first < count; first += kMostAtOnce) {
    const std::span part(piece.data(), std::min(kMostAtOnce, count - first));
    queue_.backend().download(part.data(), values + first, part.size_bytes(), queue_.stream);
    task_.leaders.sum(part);
    ops::Storage::upload(queue_, values + first, part.data(), part.size_bytes());
  }
}

}  // namespace smmforge::cp2k
