// A task list of CP2K's, as its rank holds it. CP2K gets one of these as its handle, and makes its
// own list only if a call has to be forwarded.
#pragma once

#include <optional>

#include "runtime/dropin/cp2k/host/fortran_call.hpp"
#include "runtime/offload/depot.hpp"
#include "runtime/ops/gaussians/system.hpp"

namespace smmforge::cp2k {

// CP2K's offload_buffer. `bytes` may be more than its data.
struct HostBuffer {
  size_t bytes;
  double* values;
};

class TaskList {
 public:
  // grid_create_task_list has its handle after this many arguments.
  static constexpr int kArguments = 27;

  // Returns null if the handle is the host's own.
  static TaskList* of(const void* handle);
  static bool any_exists();

  TaskList();
  TaskList(const TaskList&) = delete;
  ~TaskList();

  // It copies the arrays, which die after the call.
  void set_geometry(const FortranCall& call);

  void* hosts_list();

  // Refuses a list that is not covered.
  const ops::GaussianSystem& system() const;
  int64_t tasks() const { return std::ssize(radii_); }
  int64_t length() const { return length_; }  // of the blocks that its tasks use

  // These are estimates for one collocation.
  double points() const { return points_; }
  double core_seconds() const { return core_seconds_; }

  // Writes the ticket, and the list itself if the leader lacks it. It refuses if that has failed
  // several times, since listing again would only cost time.
  void write(offload::Outbox& request, ThreadPool& threads);
  void confirm();

 private:
  enum Column {
    kLevel,
    kAtomI,
    kAtomJ,
    kSetI,
    kSetJ,
    kPrimitiveI,
    kPrimitiveJ,
    kMask,
    kBlock,
    kColumns
  };

  void describe();
  void measure();
  gaussians::Task task(size_t number) const;

  bool is_orthorhombic_ = false;
  std::vector<int> block_offsets_;
  std::vector<double> positions_;
  std::vector<int> kinds_;
  std::vector<const void*> bases_;
  std::array<std::vector<int>, kColumns> columns_;
  std::vector<double> radii_;
  std::vector<double> separations_;
  std::array<std::vector<int>, 4> level_sizes_;     // the periods, sides, shifts and borders
  std::array<std::vector<double>, 2> level_steps_;  // and their inverses

  ops::GaussianSystem system_;
  std::string obstacle_;
  int64_t length_ = 0;
  double points_ = 0;
  double core_seconds_ = 0;
  std::optional<offload::Ticket> ticket_;
  int failures_ = 0;
  void* hosts_ = nullptr;
  bool hosts_is_current_ = false;
};

// What TaskList::write() sends after the ticket.
struct SentList {
  explicit SentList(offload::Reader& request);

  ops::GaussianSystem system;
  std::span<const gaussians::Task> tasks;
};

}  // namespace smmforge::cp2k
