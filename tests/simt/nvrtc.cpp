// A stand-in for NVRTC that compiles kernel text with the host's compiler.
//
//   STANDIN_NVRTC_VERSION  as 12040; default 13000, or 12040 in a copy named *.12
//   STANDIN_NVRTC_HOLD     compiles of specialised kernels wait while this file exists
//   STANDIN_NVRTC_PLANT    a script that may rewrite kernel.cu, in the current folder, beforehand
#include <dlfcn.h>
#include <nvrtc.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <map>
#include <regex>
#include <sstream>
#include <thread>
#include <vector>

#include "image.hpp"

struct _nvrtcProgram {  // NOLINT(bugprone-reserved-identifier): NVRTC's name
  std::map<std::string, std::string> files;
  std::string log;
  std::string image;
};

namespace {

namespace fs = std::filesystem;

std::string variable(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  return value == nullptr ? otherwise : value;
}

int version() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(version), &self);
  return std::stoi(variable("STANDIN_NVRTC_VERSION",
                            std::string_view(self.dli_fname).ends_with(".12") ? "12040" : "13000"));
}

std::vector<int> archs() {
  if (version() >= 12080 && version() < 13000) return {60, 70, 75, 80, 86, 89, 90, 100, 101};
  if (version() < 13000) return {60, 70, 75, 80, 86, 89, 90};
  return {75, 80, 86, 89, 90, 100, 120};
}

std::string contents(const fs::path& file) {
  return (std::ostringstream() << std::ifstream(file, std::ios::binary).rdbuf()).str();
}

bool compile_in(const fs::path& folder, int arch) {
  const std::string script =
      R"(cd "$1" && exec >log 2>&1 && eval "$STANDIN_NVRTC_PLANT" && "$2" -std=c++20 -O1 -fPIC )"
      R"(-shared -fvisibility=hidden -fno-gnu-unique -fno-strict-aliasing -nostdlib -pipe -w )"
      R"(-DSIMT_ARCH="$4" -I"$3" -I. -xc++ kernel.cu -o kernel.so)";
  const std::string number = std::to_string(arch);
  const std::array<const char*, 9> words{
      "sh", "-c", script.c_str(), "sh", folder.c_str(), HOST_COMPILER, SIMT_DIR, number.c_str()};
  pid_t child = 0;
  int status = 1;
  if (posix_spawnp(&child, "sh", nullptr, nullptr, const_cast<char**>(words.data()), environ) ==
      0) {
    waitpid(child, &status, 0);
  }
  return status == 0;
}

// Each test has a process and a kernel cache of its own, and would compile the same text again.
fs::path kept_copy(const _nvrtcProgram& program, int arch) {
  std::string all = std::to_string(arch) + HOST_COMPILER;
  for (const auto& [name, text] : program.files) all += name + text;
  for (const char* name : {"common/intrinsics.cuh", "cuda.hpp", "machine.hpp"})
    all += contents(fs::path(SIMT_DIR) / name);
  return fs::path(KEPT_DIR) / std::to_string(std::hash<std::string>()(all));
}

// Empty if the compile fails.
std::string library_of(_nvrtcProgram& program, int arch) {
  const bool planted = !variable("STANDIN_NVRTC_PLANT").empty();
  const fs::path kept = kept_copy(program, arch);
  if (!planted && fs::exists(kept)) return contents(kept);
  fs::create_directories(KEPT_DIR);
  std::string pattern = fs::path(KEPT_DIR) / "making-XXXXXX";
  const fs::path folder = mkdtemp(pattern.data());
  for (const auto& [name, text] : program.files) {
    fs::create_directories((folder / name).parent_path());
    std::ofstream(folder / name) << text;
  }
  const bool compiled = compile_in(folder, arch);
  std::string library = compiled ? contents(folder / "kernel.so") : "";
  program.log = contents(folder / "log");
  if (compiled && !planted) fs::rename(folder / "kernel.so", kept);
  fs::remove_all(folder);
  return library;
}

nvrtcResult size_of(const std::string& bytes, size_t* size) {
  *size = bytes.size() + 1;
  return NVRTC_SUCCESS;
}

nvrtcResult copy_of(const std::string& bytes, char* to) {
  std::copy_n(bytes.c_str(), bytes.size() + 1, to);
  return NVRTC_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = version() / 1000;
  *minor = version() / 10 % 100;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  *count = static_cast<int>(archs().size());
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int* to) {
  std::ranges::copy(archs(), to);
  return NVRTC_SUCCESS;
}

const char* nvrtcGetErrorString(nvrtcResult result) {
  return result == NVRTC_ERROR_INVALID_OPTION ? "NVRTC_ERROR_INVALID_OPTION"
                                              : "NVRTC_ERROR_COMPILATION";
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* /*name*/,
                               int count, const char* const* texts, const char* const* names) {
  *program = new _nvrtcProgram{{{"kernel.cu", source}}, "", ""};
  for (int i = 0; i < count; ++i) (*program)->files[names[i]] = texts[i];
  (*program)->files.erase("common/intrinsics.cuh");
  return NVRTC_SUCCESS;
}

// Only a user's kernel is named, and it is plain CUDA.
nvrtcResult nvrtcAddNameExpression(nvrtcProgram program, const char* name) {
  const std::regex dynamic(R"(extern __shared__ ([^;\n]*) (\w+)\[\];)");
  std::string& source = program->files["kernel.cu"];
  source =
      "#include \"cuda.hpp\"\n" +
      std::regex_replace(source, dynamic, "auto* $2 = ($1*)smmforge::kernel::shared_memory();") +
      "extern \"C\" [[gnu::visibility(\"default\")]] const smmforge::simt::Entry "
      "smmforge_kernel = smmforge::simt::EntryOf<&" +
      name + ">::kEntry;\n";
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetLoweredName(nvrtcProgram /*program*/, const char* /*name*/,
                                const char** lowered) {
  *lowered = "_Z7lowered";
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  delete *program;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  smmforge::simt::ImageHeader header{.version = version()};
  for (const std::string& option : std::vector<std::string>(options, options + count)) {
    if (option == "--no-cache" && version() < 12090) return NVRTC_ERROR_INVALID_OPTION;
    if (option.starts_with("-D")) {
      program->files["kernel.cu"].insert(
          0, std::regex_replace(option, std::regex("-D(\\w+)=?(.*)"), "#define $1 $2\n"));
    }
    if (!option.starts_with("--gpu-architecture=")) continue;
    header.arch = std::stoi(option.substr(option.find('_') + 1));
    header.ptx = option.find("compute_") != std::string::npos;
  }
  if (std::ranges::count(archs(), header.arch) == 0) return NVRTC_ERROR_INVALID_OPTION;
  const bool generic = program->files["kernel.cu"].find(".m = 0") != std::string::npos;
  while (!generic && fs::exists(variable("STANDIN_NVRTC_HOLD"))) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }

  const std::string library = library_of(*program, header.arch);
  header.library_bytes = library.size();
  program->image = std::string(reinterpret_cast<const char*>(&header), sizeof header) + library;
  return library.empty() ? NVRTC_ERROR_COMPILATION : NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram p, size_t* size) { return size_of(p->log, size); }
nvrtcResult nvrtcGetProgramLog(nvrtcProgram p, char* to) { return copy_of(p->log, to); }
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram p, size_t* size) { return size_of(p->image, size); }
nvrtcResult nvrtcGetCUBIN(nvrtcProgram p, char* to) { return copy_of(p->image, to); }
nvrtcResult nvrtcGetPTXSize(nvrtcProgram p, size_t* size) { return size_of(p->image, size); }
nvrtcResult nvrtcGetPTX(nvrtcProgram p, char* to) { return copy_of(p->image, to); }

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
