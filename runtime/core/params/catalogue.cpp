#include "runtime/core/params/catalogue.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "generator/core/error.hpp"
#include "generator/core/sources.hpp"
#include "generator/core/words.hpp"
#include "generator/families.hpp"

namespace smmforge {

// The files of params/, embedded at build time.
std::span<const TemplateFile> shipped_files();

namespace {

// In the units of Family::distance. Beyond it, the heuristic does better.
constexpr double kFarthestNeighbour = 0.5;

std::set<std::filesystem::path> files_at(const std::filesystem::path& path) {
  std::error_code not_a_folder;
  std::set<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(path, not_a_folder)) {
    if (same_word(entry.path().extension().string(), ".json")) files.insert(entry.path());
  }
  if (not_a_folder) files.insert(path);
  return files;
}

}  // namespace

template <class Read>
void Catalogue::add(const std::string& name, const Read& read) {
  File file{name, 0, ""};
  std::map<const Family*, std::string> hashes;
  try {
    for (Record& record : read()) {
      ++file.records;
      if (family_named(record.family) == nullptr) continue;
      try {
        const Problem problem = problem_in(record);
        std::string& hash = hashes[problem.family];
        if (hash.empty()) hash = template_hash(*problem.family);
        const bool current = record.templates.empty() || record.templates == hash;
        entries_.push_back({problem, std::move(record), files_.size(), current});
      } catch (const Failure& failure) {
        warn_once(name, text("{}: ignoring record {}: {}", name, file.records, failure.what()));
      }
    }
  } catch (const Failure& failure) {
    file.fault = failure.what();
    warn_once(name, text("ignoring {}", file.fault));
  }
  files_.push_back(file);
}

Catalogue::Catalogue(const Settings& settings) : pinned_(settings.pinned) {
  for (const std::filesystem::path& path : settings.params) {
    for (const auto& file : files_at(path)) add(file, [&] { return read_records(file); });
  }
  if (!settings.shipped_params || settings.backend == BackendKind::kCpu) return;
  for (const TemplateFile& file : shipped_files()) {
    add(text("built-in {}", file.name), [&] { return parse_records(file.text, file.name); });
  }
}

std::vector<Choice> Catalogue::alike(const Problem& problem, CallSize call_size,
                                     const DeviceInfo& device, size_t most) const {
  std::multimap<double, const Entry*> ranked;  // equal ones stay in the order of the files
  for (const Entry& entry : entries_) {
    const Record& record = entry.record;
    const bool same_device = record.device == device.name;
    if (entry.problem.family != problem.family || !(same_device || record.arch == device.arch))
      continue;
    const bool same_call_size =
        record.call_size.empty() ||
        same_word(record.call_size, kCallSizeNames.at(static_cast<int>(call_size)));
    const double distance = problem.family->distance(problem, entry.problem) +
                            (same_device && entry.current ? 0 : 1e-3) +
                            (same_call_size ? 0 : kFarthestNeighbour);
    if (distance <= kFarthestNeighbour) ranked.emplace(distance, &entry);
  }
  std::vector<Choice> choices;
  for (auto next = ranked.begin(); next != ranked.end() && choices.size() < most; ++next) {
    const auto& [distance, entry] = *next;
    try {
      choices.push_back({{problem, config_in(entry->record, problem, device)},
                         distance == 0 ? Source::kExact : Source::kNeighbour});
    } catch (const Failure& failure) {
      const std::string& name = files_[entry->file].name;
      if (distance == 0) warn_once(name, text("{}: ignoring a record: {}", name, failure.what()));
    }
  }
  return choices;
}

Choice Catalogue::choose(const Problem& problem, CallSize call_size,
                         const DeviceInfo& device) const {
  for (const Variant& variant : pinned_) {
    if (variant.problem == problem) return {variant, Source::kExact};
  }
  const std::vector<Choice> recorded = alike(problem, call_size, device, 1);
  if (!recorded.empty()) return recorded.front();
  return {{problem, problem.family->heuristic(problem, call_size, device)}, Source::kHeuristic};
}

std::optional<DeviceInfo> Catalogue::device_called(std::string_view word) const {
  for (const Entry& entry : entries_) {
    const Record& record = entry.record;
    if (record.arch == 0 ||
        !(same_word(record.device, word) || index_of(word, split(record.device, " -"))))
      continue;
    DeviceInfo device = gpu_of_arch(record.arch);
    device.name = record.device;
    return device;
  }
  return std::nullopt;
}

}  // namespace smmforge
