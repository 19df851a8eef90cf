#include "generator/user/family.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "generator/core/error.hpp"

namespace smmforge::user {

const char* Geometry::fault() const {
  if (std::ranges::min(grid) < 1 || std::ranges::min(block) < 1)
    return "each side of the grid and of the thread block must be at least 1";
  if (grid[0] > INT32_MAX || grid[1] > 65535 || grid[2] > 65535)
    return "a grid has at most 2147483647 x 65535 x 65535 thread blocks";
  if (std::ranges::max(block) > 1024 || threads() > 1024 || block[2] > 64)
    return "a thread block has at most 1024 threads, and 64 along z";
  return shared_bytes < 0 || shared_bytes > INT32_MAX ? "the shared bytes are out of range"
                                                      : nullptr;
}

UserFamily::UserFamily(Description description)
    : description_(std::move(description)),
      name_(std::string(kPrefix) + source().entry),
      space_(description_.sizes, description_.tunables) {
  // A name that only the callbacks use needs no compile of its own. Pasting can hide a use.
  const bool pastes = mentions("##");
  const auto is_used = [&](std::string_view word) { return pastes || mentions(word); };
  for (const Field& size : space_.sizes()) is_compiled_in_.push_back(is_used(size.name));
  for (const Tunable& each : space_.tunables()) is_compiled_in_.push_back(is_used(each.field.name));
  // Our own headers come first, because a macro such as T or N would break them.
  preamble_ = "#include \"user/signature.cuh\"\n";
  if (mentions("\"user/device.cuh\"")) preamble_ += "#include \"user/device.cuh\"\n";
}

bool UserFamily::mentions(std::string_view word) const {
  const auto has_it = [&](std::string_view code) { return code.find(word) != code.npos; };
  const bool in_value = std::ranges::any_of(space_.tunables(), [&](const Tunable& tunable) {
    return std::ranges::any_of(tunable.field.labels, has_it);
  });
  return in_value || has_it(source().text) || has_it(source().entry) ||
         std::ranges::any_of(source().options, has_it) ||
         std::ranges::any_of(source().headers, has_it, &Source::Header::text);
}

Problem UserFamily::problem(std::span<const int> sizes) const {
  Problem made{this};
  for (size_t i = 0; i < fields().size(); ++i) {
    if (sizes[i] < 0) refuse("{} is {}, but a size cannot be negative", fields()[i].name, sizes[i]);
    made.values[i] = sizes[i];
  }
  return made;
}

template <class Callback>
auto UserFamily::ask(const Callback& callback, const Variant& variant) const {
  std::array<int, Problem{}.values.size() + Config{}.size()> values{};
  std::ranges::copy(variant.problem.values, values.begin());
  std::ranges::copy(variant.config, values.begin() + std::ssize(fields()));
  return callback(Values(values).first(is_compiled_in_.size()));
}

Geometry UserFamily::geometry(const Variant& variant) const {
  if (!description_.launch) refuse("{} has no function that says how to launch it", source().entry);
  return ask(description_.launch, variant);
}

void UserFamily::retire() { description_ = {std::make_shared<Source>(Source{source().entry})}; }

std::optional<std::string_view> UserFamily::conflict(const Variant& variant,
                                                     const DeviceInfo& /*device*/) const {
  if (!description_.legal || ask(description_.legal, variant)) return std::nullopt;
  return "the kernel's own rule says that they are not legal";
}

Config UserFamily::heuristic(const Problem& problem, CallSize /*call_size*/,
                             const DeviceInfo& device) const {
  for (int number = 0; number < space_.count(); ++number) {
    if (const Config config = space_.at(number); !conflict({problem, config}, device))
      return config;
  }
  refuse("no configuration of {} is legal", describe(problem));
}

Program UserFamily::program(const Variant& variant) const {
  std::string code = preamble_;
  size_t next = 0;
  const auto define = [&](const Field& field, int value) {
    if (is_compiled_in_[next++]) code += text("#define {} {}\n", field.name, field.spell(value));
  };
  for (const int* value = variant.problem.values.data(); const Field& size : fields())
    define(size, *value++);
  for (const int* value = variant.config.data(); const Tunable& tunable : space_.tunables())
    define(tunable.field, *value++);
  return {
      text("{}{}\n\n#line 1 \"the name of the kernel\"\n"
           "__device__ decltype(smmforge::signature::table_of(&{})) smmforge_signature{{}};\n",
           code, source().text, source().entry)};
}

Grid UserFamily::erased_grid(const Variant& variant, Residency /*residency*/,
                             const void* /*args*/) const {
  const auto [x, y, z] = geometry(variant).grid;
  return {static_cast<int>(x), static_cast<int>(y), static_cast<int>(z)};
}

void UserFamily::erased_run_on_cpu(const Variant& /*variant*/, const DeviceInfo& /*device*/,
                                   const void* /*args*/, ThreadPool& /*pool*/) const {
  refuse_cpu(source().entry);
}

const UserFamily& recorded_family(std::string_view name, const std::string& sizes,
                                  const std::string& tunables) {
  struct Known {
    std::mutex mutex;
    std::map<std::array<std::string, 3>, UserFamily> families;
  };
  static auto& known = *new Known;
  const std::string entry(name.substr(kPrefix.size()));
  const std::lock_guard lock(known.mutex);
  return known.families
      .try_emplace({entry, sizes, tunables},
                   Description{std::make_shared<Source>(Source{entry}), sizes, tunables})
      .first->second;
}

void refuse_cpu(std::string_view kernel) {
  fail(Code::kUnavailable, "{} is a CUDA kernel, so it needs a GPU and cannot use the CPU back end",
       kernel);
}

}  // namespace smmforge::user
