// The way of one call: the decision, the request, the reply, the check against the host, and the
// commit. The host's objects change only after the last point at which a rank can fail.
#pragma once

#include "runtime/offload/group.hpp"

namespace smmforge::offload {

struct Outcome {
  std::string reason_to_forward;  // empty if the call was taken
  bool host_has_done_it = false;  // for SMMFORGE_VERIFY
  double seconds = 0;             // without the host's
  std::span<const int> leaders = {};
  std::optional<double> difference = {};  // the largest of all ranks
  bool is_wrong = false;
};

class Takeovers {
 public:
  Takeovers(const Host& host, Pool& pool, const PreloadSettings& settings, int node,
            const Communicator* job);

  // Collective among the call's ranks. `forward` is used only to check our results.
  Outcome attempt(const Routine& routine, Call& call, const std::function<void()>& forward);

  // While this is so, the calls that the host makes are part of the check, and stay its own.
  bool host_is_repeating() const { return host_is_repeating_; }

 private:
  Group* group_of(const Communicator* communicator, bool waits);
  const char* weigh(Call& call, const Communicator* communicator, Group* group);
  void ask_leader(int routine, Call& call, const Communicator* communicator, Group& group);
  void verify(Call& call, const Ranks& all, const std::function<void()>& forward, Outcome& outcome);

  const Host& host_;
  Pool& pool_;
  const PreloadSettings settings_;
  const int node_;
  const Communicator* job_;
  ThreadPool threads_;
  std::shared_ptr<void> own_group_;  // for the calls that this rank makes alone
  bool host_is_repeating_ = false;
};

}  // namespace smmforge::offload
