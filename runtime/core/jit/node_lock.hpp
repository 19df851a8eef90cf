// Lets one process of a node at a time do a job. The lock is a socket with an abstract
// name, so it needs no file system and ends with its holder.
#pragma once

#include <string>

namespace smmforge {

class NodeLock {
 public:
  enum class Job {
    kShared,  // done for all by whoever has the lock, so a process that has waited goes on without
    kOwn,
  };

  // If another has the lock, waits up to ten seconds for it to finish.
  explicit NodeLock(const std::string& name, Job job = Job::kShared);
  NodeLock(const NodeLock&) = delete;
  ~NodeLock();

 private:
  int socket_ = -1;
};

}  // namespace smmforge
