#include "tuning/workers/worker.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "generator/core/error.hpp"
#include "tuning/timing/timer.hpp"

namespace smmforge {
namespace {

[[noreturn]] void serve_forever(int socket, const Worker::Serve& serve) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // These reach the whole process group, and a trial that they ended would count as a crash.
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, SIG_IGN);
  // What a kernel prints must not get among the tuner's results.
  dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  for (Request request; recv(socket, &request, sizeof request, 0) == sizeof request;) {
    Reply reply;
    try {
      reply = serve(request);
    } catch (const std::bad_alloc&) {
      reply = Reply::of(Status::kLaunchError, "out of memory in the tuner's worker");
    } catch (const std::exception& error) {
      const auto* failure = dynamic_cast<const Failure*>(&error);
      const bool in_compile = failure != nullptr && failure->code() == Code::kCompileFailed;
      reply = Reply::of(in_compile ? Status::kCompileError : Status::kLaunchError, error.what());
      reply.refused = failure != nullptr && failure->code() == Code::kInvalidArgument;
    }
    send(socket, &reply, sizeof reply, MSG_NOSIGNAL);
  }
  _exit(0);
}

// A process that is forked later sees the same number.
std::shared_ptr<std::atomic<double>> shared_number() {
  using Number = std::atomic<double>;
  void* const page =
      mmap(nullptr, sizeof(Number), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw std::bad_alloc();
  return {new (page) Number(), [](Number* number) { munmap(number, sizeof(Number)); }};
}

}  // namespace

Reply Reply::of(Status status, std::string_view detail) {
  Reply reply{status};
  detail.copy(reply.detail.data(), reply.detail.size() - 1);
  return reply;
}

void Worker::start() {
  waited_ = shared_number();
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0 ||
      (child_ = fork()) < 0) {
    child_ = 0;
    fail(Code::kUnavailable, "cannot start a worker process: {}", std::strerror(errno));
  }
  close(ends[child_ == 0 ? 0 : 1]);
  if (child_ == 0) {
    GpuTurn::count_waits_in(*waited_);
    serve_forever(ends[1], serve_);
  }
  socket_ = ends[0];
}

void Worker::send(const Request& request, double patience_seconds) {
  if (!running()) start();
  request_ = request;
  busy_ = true;
  deadline_ = in_seconds(patience_seconds);
  *waited_ = 0;
  ::send(socket_, &request, sizeof request, MSG_NOSIGNAL);  // a failure shows in collect
}

std::optional<Reply> Worker::collect() {
  if (!busy_) return std::nullopt;
  Reply reply;
  const ssize_t received = recv(socket_, &reply, sizeof reply, MSG_DONTWAIT);
  if (received == sizeof reply) {
    busy_ = false;
    return reply;
  }
  if (received < 0 && errno == EAGAIN) {
    if (seconds_until(deadline_) + *waited_ > 0) return std::nullopt;
    stop();
    return Reply::of(Status::kTimeout, "no answer by the deadline");
  }
  const int ending = stop();
  return Reply::of(Status::kCrash,
                   WIFSIGNALED(ending) ? strsignal(WTERMSIG(ending)) : "the worker exited");
}

int Worker::stop() {
  int ending = 0;
  if (!running()) return ending;
  kill(child_, SIGKILL);
  while (waitpid(child_, &ending, 0) < 0 && errno == EINTR) {
  }
  close(socket_);
  child_ = 0;
  busy_ = false;
  return ending;
}

void Worker::await_any(std::span<Worker* const> workers) {
  std::vector<pollfd> sockets;
  for (const Worker* worker : workers) {
    if (worker->busy_) sockets.push_back({worker->socket_, POLLIN, 0});
  }
  poll(sockets.data(), sockets.size(), 100);
}

}  // namespace smmforge
