// Lets one process of a node at a time do some work. The lock is a socket with an abstract
// name, so it needs no file system and ends with its holder.
#pragma once

#include <chrono>
#include <string>

namespace smmforge {

class NodeLock {
 public:
  enum class Mode {
    // The holder does the work for all, so a process that has waited goes on without the lock.
    kOnceForAll,
    // Each process has its own work, and takes the lock in its turn.
    kEachInTurn,
  };

  static constexpr std::chrono::seconds kLongestWait{10};

  // If another process has the lock, this waits for it to finish, for kLongestWait at most.
  explicit NodeLock(const std::string& name, Mode mode = Mode::kOnceForAll);
  NodeLock(const NodeLock&) = delete;
  ~NodeLock();

 private:
  int socket_ = -1;
};

}  // namespace smmforge
