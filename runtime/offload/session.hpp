// One process's part in offloading, from the host's start to its end. A drop-in makes one, and
// passes every call of its host's routines to take_over().
#pragma once

#include "runtime/offload/accounts.hpp"
#include "runtime/offload/takeover.hpp"

namespace smmforge::offload {

using DescribeCall = std::function<std::unique_ptr<Call>()>;

inline constexpr const char* kLeftOut = "SMMFORGE_TAKE leaves it out";

class Session {
 public:
  // `rank` is this process's among all of the host's. The GPU begins to start at once.
  Session(const Host& host, int rank, const PreloadSettings& settings);

  // Nothing will be taken, for this reason. If `can_read_calls` is false, calls are not even
  // described, since the host's arguments are not known.
  void stand_down(const std::string& reason, bool can_read_calls = true);

  // Collective, and called once; a rank that is alone may pass null. Until then, and outside these
  // ranks, every call is forwarded.
  void agree(std::unique_ptr<Communicator> job);

  // Why nothing is taken. It is empty if calls can be.
  const std::string& obstacle() const { return obstacle_; }
  const PreloadSettings& settings() const { return settings_; }

  // Does the call, or has `forward` give it to the host. All its ranks take the same way.
  void take_over(const Routine& routine, const DescribeCall& describe,
                 const std::function<void()>& forward) noexcept;

  // If this rank leads a GPU, it does the job in the background, ahead of the calls that need it.
  void prepare(Preparations::Need need, Preparations::Job job);

  // Collective among the ranks that agreed. It prints the summary, and no call is taken after it.
  void finish() noexcept;

  // For a process that ends without the others.
  void finish_alone() noexcept;

 private:
  void open_accounts(std::unique_ptr<Journal> journal, bool counts_run, bool speaks, Ledger facts);
  void open_accounts_alone();
  Outcome attempt(const Routine& routine, const DescribeCall& describe,
                  const std::function<void()>& forward, bool& counts_here);

  const Host& host_;
  const int rank_;
  PreloadSettings settings_;
  std::string obstacle_;
  bool has_stood_down_ = false;
  bool can_read_calls_ = true;
  bool has_named_device_ = false;
  std::unique_ptr<Pool> pool_;
  std::optional<Takeovers> takeovers_;
  std::unique_ptr<Communicator> job_;
  std::once_flag opening_;
  Accounts accounts_;
};

}  // namespace smmforge::offload
