#include "runtime/core/jit/nvrtc.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "generator/core/error.hpp"
#include "generator/core/sources.hpp"
#include "generator/user/family.hpp"

namespace smmforge {
namespace {

// NVRTC ends the process if memory runs out while it loads, as it can under `ulimit -v`.
void check_room_for_nvrtc() {
  constexpr size_t kBytes = size_t{160} << 20;
  void* room = mmap(nullptr, kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room == MAP_FAILED)
    fail(Code::kOutOfMemory, "out of memory for NVRTC, which needs {} MB of addresses",
         kBytes >> 20);
  munmap(room, kBytes);
}

// Takes the first NVRTC whose code the driver can load, or failing that the first that is found.
NvidiaLibrary open_nvrtc() {
  check_room_for_nvrtc();
  const int driver = installed_driver_version() / 1000;
  NvidiaLibrary library(NvidiaLibrary::Name::kNvrtc, [driver](const NvidiaLibrary& candidate) {
    int major = 0;
    int minor = 0;
    candidate.require<decltype(nvrtcVersion)>("nvrtcVersion")(&major, &minor);
    return driver == 0 || major <= driver;
  });
  if (!library.is_loaded()) {
    fail(Code::kUnavailable,
         "NVRTC was not found ({}); install the CUDA toolkit or the nvidia-cuda-nvrtc wheel, and "
         "set SMMFORGE_NVRTC to its libnvrtc.so",
         library.error());
  }
  return library;
}

// The toolkit's headers lie near NVRTC, in a toolkit and in NVIDIA's wheels alike.
std::vector<std::string> toolkit_includes(const std::filesystem::path& nvrtc) {
  std::vector<std::string> options;
  std::error_code ignored;
  for (const char* folder :
       {"../include", "../include/cccl", "../../cuda_runtime/include", "../../cuda_cccl/include",
        "/usr/local/cuda/include", "/usr/local/cuda/include/cccl"}) {
    const std::filesystem::path path = nvrtc.parent_path() / folder;
    if (exists(path / "cuda_fp16.h", ignored) || exists(path / "cuda/std", ignored))
      options.push_back("-I" + path.string());
  }
  return options;
}

}  // namespace

#define SMMFORGE_NVRTC(name) library_.require<decltype(name)>(#name)

const Nvrtc& Nvrtc::get() {
  static const auto& instance = *new Nvrtc;
  return instance;
}

Nvrtc::Nvrtc() : library_(open_nvrtc()), path_(library_.file_of("nvrtcVersion")) {
  SMMFORGE_NVRTC(nvrtcVersion)(&major_, &minor_);

  // NVRTC asks for its built-ins by bare name, and does not look beside itself.
  const auto builtins = text("libnvrtc-builtins.so.{}.{}", major_, minor_);
  NvidiaLibrary::preload(std::filesystem::path(path_).replace_filename(builtins));

  int count = 0;
  SMMFORGE_NVRTC(nvrtcGetNumSupportedArchs)(&count);
  archs_.resize(count);
  SMMFORGE_NVRTC(nvrtcGetSupportedArchs)(archs_.data());
  std::ranges::sort(archs_);
}

std::string Nvrtc::version() const { return text("{}.{}", major_, minor_); }

Target Nvrtc::target_for(int arch) const {
  const auto above = std::ranges::upper_bound(archs_, arch);
  if (above == archs_.begin()) {
    fail(Code::kUnavailable,
         "NVRTC {} compiles for sm_{} and later, but the GPU is sm_{}; set SMMFORGE_NVRTC to the "
         "libnvrtc.so of CUDA 12",
         version(), archs_.front(), arch);
  }
  // A cubin runs on later GPUs of its own generation only, and a cubin for a Tegra runs on no
  // other GPU.
  const auto suits = [arch](int known) {
    return known == arch || (known != 72 && known != 87 && known != 101);
  };
  const int nearest = *std::find_if(std::make_reverse_iterator(above), archs_.rend() - 1, suits);
  return {nearest, nearest / 10 != arch / 10};
}

void Nvrtc::check_arch(int arch) const {
  if (std::ranges::count(archs_, arch) > 0) return;
  refuse("NVRTC {} cannot compile for sm_{}, only for sm_{}", version(), arch,
         joined(archs_, " sm_"));
}

std::vector<std::string> Nvrtc::options(Target target, const user::Source* users) const {
  std::vector<std::string> options{
      text("--gpu-architecture={}_{}", target.ptx ? "compute" : "sm", target.arch), "--std=c++20"};
  // NVRTC's own cache would initialise the driver, and smmforge has a cache already.
  if (std::pair(major_, minor_) >= std::pair(12, 9)) options.emplace_back("--no-cache");
  if (users == nullptr) return options;
  // A header that NVRTC found in the current folder would escape the cache's key.
  options.insert(options.end(), {"--device-as-default-execution-space", "--no-source-include"});
  for (const std::string& option : users->options) {
    if (option.starts_with("-std") || option.starts_with("--std"))
      std::erase(options, "--std=c++20");
    options.push_back(option);
  }
  return options;
}

std::string Nvrtc::compile(const std::string& source, Target target,
                           const user::Source* users) const {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const TemplateFile& file : template_files()) {
    names.push_back(file.name);
    texts.push_back(file.text);
  }
  for (size_t i = 0; users != nullptr && i < users->headers.size(); ++i) {
    names.push_back(users->headers[i].name.c_str());
    texts.push_back(users->headers[i].text.c_str());
  }
  nvrtcProgram program = nullptr;
  nvrtcResult result = SMMFORGE_NVRTC(nvrtcCreateProgram)(&program, source.c_str(), "kernel.cu",
                                                          static_cast<int>(names.size()),
                                                          texts.data(), names.data());
  const auto describe = SMMFORGE_NVRTC(nvrtcGetErrorString);
  if (result != NVRTC_SUCCESS) fail(Code::kCompileFailed, "{}", describe(result));
  const std::unique_ptr<nvrtcProgram, nvrtcResult (*)(nvrtcProgram*)> owner(
      &program, SMMFORGE_NVRTC(nvrtcDestroyProgram));

  const auto fetch = [&](auto get_size, auto get_bytes) {
    size_t size = 0;
    get_size(program, &size);
    std::string bytes(size, '\0');
    get_bytes(program, bytes.data());
    return bytes;
  };

  std::vector<std::string> words = options(target, users);
  if (users != nullptr) {
    std::ranges::move(toolkit_includes(path_), std::back_inserter(words));
    SMMFORGE_NVRTC(nvrtcAddNameExpression)(program, users->entry.c_str());
  }
  std::vector<const char*> flags(words.size());
  std::ranges::transform(words, flags.begin(), &std::string::c_str);
  result =
      SMMFORGE_NVRTC(nvrtcCompileProgram)(program, static_cast<int>(flags.size()), flags.data());
  if (result != NVRTC_SUCCESS) {
    const std::string log =
        fetch(SMMFORGE_NVRTC(nvrtcGetProgramLogSize), SMMFORGE_NVRTC(nvrtcGetProgramLog));
    fail(Code::kCompileFailed, "{} from NVRTC {}:\n{}", describe(result), version(), log.c_str());
  }
  std::string image = target.ptx
                          ? fetch(SMMFORGE_NVRTC(nvrtcGetPTXSize), SMMFORGE_NVRTC(nvrtcGetPTX))
                          : fetch(SMMFORGE_NVRTC(nvrtcGetCUBINSize), SMMFORGE_NVRTC(nvrtcGetCUBIN));
  if (users == nullptr) return image;
  const char* symbol = nullptr;
  result = SMMFORGE_NVRTC(nvrtcGetLoweredName)(program, users->entry.c_str(), &symbol);
  if (result != NVRTC_SUCCESS)
    fail(Code::kCompileFailed, "{} is no __global__ function: {}", users->entry, describe(result));
  return text("{}\n{}", symbol, image);
}

}  // namespace smmforge
