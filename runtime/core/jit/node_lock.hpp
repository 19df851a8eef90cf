// Lets one process of a node do a job that several want done. The lock is a socket with an abstract
// name, so it needs no file system and ends with its holder.
#pragma once

#include <string>

namespace smmforge {

class NodeLock {
 public:
  // If another has the lock, waits up to ten seconds for it to finish, and goes on without it.
  explicit NodeLock(const std::string& name);
  NodeLock(const NodeLock&) = delete;
  ~NodeLock();

 private:
  int socket_;
};

}  // namespace smmforge
