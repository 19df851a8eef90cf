// Preloaded, it makes the file system fail for the kernel cache's files, as FILE_FAULT says:
//
//   stale   opening an entry gives ESTALE
//   quota   a write gets half way, and then gives EDQUOT
//   late    the quota is found to be full at fsync, as on NFS
//   rename  publishing gives EIO
//   kill    the process is killed half way through a write
#include <dlfcn.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <string>

namespace {

bool strikes(std::string_view fault, std::string_view file) {
  const char* chosen = std::getenv("FILE_FAULT");
  return chosen != nullptr && chosen == fault && file.find(".kernel") != std::string::npos;
}

std::string file_of(int descriptor) {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored);
}

int failure(int cause) {
  errno = cause;
  return -1;
}

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

FILE* fopen(const char* file, const char* mode) {
  if (!strikes("stale", file)) return REAL(fopen)(file, mode);
  errno = ESTALE;
  return nullptr;
}

ssize_t write(int descriptor, const void* bytes, size_t count) {
  const std::string file = file_of(descriptor);
  if (!strikes("quota", file) && !strikes("kill", file))
    return REAL(write)(descriptor, bytes, count);
  if (lseek(descriptor, 0, SEEK_CUR) == 0) return REAL(write)(descriptor, bytes, count / 2);
  if (strikes("kill", file)) raise(SIGKILL);
  return failure(EDQUOT);
}

int fsync(int descriptor) {
  return strikes("late", file_of(descriptor)) ? failure(EDQUOT) : REAL(fsync)(descriptor);
}

int rename(const char* from, const char* to) noexcept {
  return strikes("rename", to) ? failure(EIO) : REAL(rename)(from, to);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
