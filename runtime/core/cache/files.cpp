#include "runtime/core/cache/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <random>

#include "generator/core/error.hpp"

namespace smmforge {

std::string read_file(const std::filesystem::path& file, size_t limit) {
  const std::unique_ptr<FILE, int (*)(FILE*)> stream(std::fopen(file.c_str(), "rbe"), std::fclose);
  if (!stream) refuse("{}: {}", file.string(), std::strerror(errno));
  const auto check_length = [&](size_t length) {
    if (length > limit) refuse("{}: longer than the limit of {} bytes", file.string(), limit);
  };
  struct stat status {};
  if (fstat(fileno(stream.get()), &status) == 0) check_length(status.st_size);
  std::string bytes;
  std::array<char, 1 << 14> chunk{};
  while (const size_t count = std::fread(chunk.data(), 1, chunk.size(), stream.get())) {
    check_length(bytes.append(chunk.data(), count).size());  // a pipe has no size beforehand
  }
  if (std::ferror(stream.get()) != 0) refuse("{}: {}", file.string(), std::strerror(errno));
  return bytes;
}

void publish_file(const std::filesystem::path& file, std::string_view bytes, int mode) {
  std::random_device random;
  const auto temporary =
      text("{}.{}-{:08x}{:08x}.tmp", file.string(), getpid(), random(), random());
  const int descriptor = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  int error = descriptor < 0 ? errno : 0;
  while (error == 0 && !bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) bytes.remove_prefix(written);
    if (written < 0 && errno != EINTR) error = errno;
  }
  if (error == 0 && fsync(descriptor) != 0) error = errno;
  if (descriptor >= 0 && close(descriptor) != 0 && error == 0) error = errno;
  if (error == 0 && std::rename(temporary.c_str(), file.c_str()) != 0) error = errno;
  if (error == 0) return;
  if (descriptor >= 0) unlink(temporary.c_str());
  fail(Code::kUnavailable, "cannot write {}: {}", file.string(), std::strerror(error));
}

}  // namespace smmforge
