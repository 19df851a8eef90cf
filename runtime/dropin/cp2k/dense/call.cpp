#include "runtime/dropin/cp2k/dense/call.hpp"

#include <unistd.h>

#include <cctype>

#include "runtime/dropin/cp2k/dense/task.hpp"
#include "runtime/dropin/cp2k/host/openmp.hpp"

namespace smmforge::cp2k {
namespace {

constexpr double kDenseCallSeconds = 4e-4;  // that any call takes us

// A rank's threads copy to and from its request, and all share the link and the node's memory.
double copying_seconds(double bytes, int threads) {
  return bytes / 4e10 + bytes / std::min(4e9 * threads, 3e10);
}

int letter_among(std::string_view letters, char given) {
  const size_t place = letters.find(static_cast<char>(std::toupper(given)));
  if (place == std::string_view::npos) refuse("an option is none of the letters {}", letters);
  return static_cast<int>(place);
}

// Otherwise the leader would take the faults of all ranks' new pages, one after another.
void touch_pages(double* words, size_t count) {
  static const size_t page_words = sysconf(_SC_PAGESIZE) / sizeof(double);
  for (size_t i = 0; i < count; i += page_words) words[i] = 0;
}

}  // namespace

DenseCall::DenseCall(DensePlan plan)
    : plan_(std::move(plan)),
      communicator_(
          (plan_.results.empty() ? plan_.inputs.at(0).part : plan_.results[0])->communicator()) {}

// A run may make a million tiny calls. They are told from their sizes alone, without a message.
void DenseCall::read_arguments(const PreloadSettings& settings) {
  const Work& work = plan_.work;
  const int ranks = communicator_.size();
  const double most_for_host = offload::host_seconds({.flops = work.sparse_flops}, {}) +
                               work.core_seconds / ranks + (ranks > 1 ? work.message_seconds : 0);
  if (settings.take == Take::kBest && most_for_host < 2 * (kDenseCallSeconds + work.gpu_seconds))
    refuse("too small to gain");
}

offload::Cost DenseCall::cost(const offload::Ranks& ranks, const offload::GpuModel& gpu) {
  std::vector<const Part*> moved;
  for (size_t i = 0; i < plan_.inputs.size(); ++i) {
    if (source_of(i).source == Input::Source::kSent) moved.push_back(plan_.inputs[i].part.get());
  }
  const size_t sent = moved.size();
  for (const SharedPart& result : plan_.results) moved.push_back(result.get());

  // The sums are the bytes of a sparse input if it were full, those that it has, and the leaders
  // that are still loading.
  std::array<double, 3> sums{0, 0, !gpu.is_hosts_too && dense_libraries_are_loading() ? 1.0 : 0.0};
  double dense_bytes = 0;
  for (size_t i = 0; i < moved.size(); ++i) {
    dense_bytes += moved[i]->bytes();
    const std::optional<double> share = moved[i]->share_of_blocks();
    if (!share || i >= sent) continue;
    sums[0] += moved[i]->bytes() / ranks.size();
    sums[1] += moved[i]->bytes() * *share;
  }
  ranks.sum(sums);
  const auto [if_full, stored, loading] = sums;

  // Groups of k-points call at the same time, and so wait for each other.
  const int groups = std::max(gpu.ranks / ranks.size(), 1);
  const Work& work = plan_.work;
  const double alone =
      kDenseCallSeconds + work.gpu_seconds + dense_bytes / 2e11 +
      copying_seconds(dense_bytes - if_full + stored, groups * ranks.size() * openmp_threads());

  // With several pools the leaders add up their inputs, and each does the whole call.
  constexpr double kExchangedShare = 10;
  const offload::Cost cost{
      .flops = work.sparse_flops * (if_full > 0 ? stored / if_full : 1),
      .exchanged_bytes = kExchangedShare * dense_bytes,
      .core_seconds =
          work.core_seconds + (ranks.size() > 1 ? work.message_seconds * ranks.size() : 0),
      .gpu_seconds = groups * alone};
  constexpr double kSecondsWorthLoading = 0.5;
  if (loading > 0 && offload::host_seconds(cost, {.cores = ranks.size()}) < kSecondsWorthLoading)
    refuse("the GPU was still starting");
  return cost;
}

Input DenseCall::source_of(size_t input) const {
  const auto [part, claim] = plan_.inputs[input];
  const auto first =
      std::ranges::find(plan_.inputs, part, &PlannedInput::part) - plan_.inputs.begin();
  if (static_cast<size_t>(first) < input)
    return {Input::Source::kEarlierInput, static_cast<int>(first)};
  if (claim == nullptr) return {};
  return {claim->is_filled ? Input::Source::kKept : Input::Source::kSent, 0, claim->key};
}

void DenseCall::check_ranks(const Part& part) const {
  const MpiCommunicator its(part.communicator());
  if (its.size() != communicator_.size() || its.rank() != communicator_.rank())
    refuse("matrices whose ranks differ are not covered");
}

void DenseCall::write_request(offload::Outbox& request, const offload::Placement& /*placement*/,
                              ThreadPool& threads) {
  const auto written = [&] { return static_cast<size_t>(request.append(0) - request.words()); };
  request.put_all<std::byte>(plan_.arguments);
  request.put(plan_.state != nullptr ? plan_.state->key : kNoKey);
  request.put(plan_.results.size());
  std::vector<size_t> starts{0};
  for (const SharedPart& result : plan_.results) {
    check_ranks(*result);
    starts.push_back(starts.back() + result->ask_for(request).value_words());
  }

  const size_t origin = written();
  request.put(plan_.inputs.size());
  for (size_t i = 0; i < plan_.inputs.size(); ++i) {
    check_ranks(*plan_.inputs[i].part);
    const Input input = source_of(i);
    request.put(input);
    if (input.source == Input::Source::kSent) plan_.inputs[i].part->send(request, threads);
  }
  if (const size_t end = origin + starts.back(); end > written()) {
    const size_t more = end - written();
    touch_pages(request.append(more), more);
  }
  results_.clear();
  for (const size_t start : starts) results_.push_back(request.words() + origin + start);
}

void DenseCall::read_reply(offload::Reader reply, ThreadPool& /*threads*/) {
  const auto keeper = reply.get<Keeper>();
  numbers_ = reply.get_all<double>();
  std::vector<Claim*> claims{plan_.state};
  for (const PlannedInput& input : plan_.inputs) claims.push_back(input.claim);
  for (Claim* claim : claims) {
    if (claim != nullptr) claim->is_keepers = claim->key >> 32 == keeper.rank;
  }
}

offload::Difference DenseCall::compare_with_host() {
  Comparison found;
  if (plan_.compare) {
    plan_.compare(numbers_, found);
  } else {
    for (size_t i = 0; i < plan_.results.size(); ++i) plan_.results[i]->compare(results_[i], found);
  }
  return {found.largest_difference, plan_.tolerance * std::max(found.largest_element, 1.0)};
}

void DenseCall::commit(ThreadPool& threads) noexcept {
  for (size_t i = 0; i < plan_.results.size(); ++i) plan_.results[i]->store(results_[i], threads);
  for (const PlannedInput& input : plan_.inputs) {
    if (input.claim != nullptr) input.claim->is_filled = true;
  }
  if (plan_.state != nullptr) plan_.state->is_filled = true;
  if (plan_.finish) plan_.finish(numbers_);
}

Triangle triangle_named(char letter) { return static_cast<Triangle>(letter_among("LU", letter)); }
Side side_named(char letter) { return static_cast<Side>(letter_among("LR", letter)); }
int operation_named(char letter) { return letter_among("NTC", letter); }

ops::Number factor_in(const FortranCall& call, int index, Type type, double if_absent) {
  return is_complex(type) ? call.value<ops::Number>(index, if_absent)
                          : call.value(index, if_absent);
}

std::function<void(DensePlan::Numbers)> reporting_success(int* info) {
  return [info](DensePlan::Numbers /*numbers*/) {
    if (info != nullptr) *info = 0;
  };
}

}  // namespace smmforge::cp2k
