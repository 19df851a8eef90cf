#include "runtime/core/jit/node_lock.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace smmforge {

NodeLock::NodeLock(const std::string& name)
    : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  constexpr int kPatienceMs = 10000;
  sockaddr_un local{.sun_family = AF_UNIX};
  name.copy(local.sun_path + 1, sizeof local.sun_path - 1);
  const auto* const address = reinterpret_cast<const sockaddr*>(&local);
  if (bind(socket_, address, sizeof local) == 0) {
    listen(socket_, SOMAXCONN);
  } else if (connect(socket_, address, sizeof local) == 0) {
    pollfd until_closed{socket_, POLLIN, 0};  // nothing is ever accepted or sent
    poll(&until_closed, 1, kPatienceMs);
  }
}

NodeLock::~NodeLock() { close(socket_); }

}  // namespace smmforge
