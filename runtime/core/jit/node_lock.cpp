#include "runtime/core/jit/node_lock.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>

namespace smmforge {

NodeLock::NodeLock(const std::string& name, Mode mode) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point end = Clock::now() + kLongestWait;
  sockaddr_un local{.sun_family = AF_UNIX};
  name.copy(local.sun_path + 1, sizeof local.sun_path - 1);
  const auto* const address = reinterpret_cast<const sockaddr*>(&local);
  for (;; close(socket_)) {
    socket_ = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (bind(socket_, address, sizeof local) == 0) {
      listen(socket_, SOMAXCONN);
      return;
    }
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(end - Clock::now()).count();
    if (errno != EADDRINUSE || left <= 0) return;
    pollfd until_closed{socket_, POLLIN, 0};  // Nothing is ever accepted or sent.
    if (connect(socket_, address, sizeof local) == 0)
      poll(&until_closed, 1, static_cast<int>(left));
    if (mode == Mode::kOnceForAll) return;
  }
}

NodeLock::~NodeLock() { close(socket_); }

}  // namespace smmforge
