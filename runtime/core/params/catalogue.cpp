#include "runtime/core/params/catalogue.hpp"

#include <algorithm>
#include <cfloat>
#include <deque>
#include <map>

#include "generator/core/error.hpp"
#include "generator/core/sources.hpp"
#include "generator/core/words.hpp"
#include "generator/user/family.hpp"
#include "runtime/core/cache/disk_cache.hpp"
#include "runtime/core/cache/files.hpp"
#include "runtime/core/params/model_record.hpp"

namespace smmforge {

// Returns the files of params/, which are embedded at build time.
std::span<const TemplateFile> shipped_files();

namespace {

// This is in the units of Family::distance. Beyond it, the heuristic does better than a neighbour's
// record.
constexpr double kFarthestNeighbour = 0.5;

// The record of a user's kernel was read without the kernel, so its sizes are matched by name.
std::optional<Problem> as_problem_of(const Family& family, const Problem& recorded) {
  if (recorded.family == &family) return recorded;
  const auto fields = recorded.family->fields();
  if (recorded.family->name() != family.name() || fields.size() != family.fields().size())
    return std::nullopt;
  Problem problem{&family};
  for (int* value = problem.values.data(); const Field& field : family.fields()) {
    const auto found = std::ranges::find(fields, field.name, &Field::name);
    if (found == fields.end()) return std::nullopt;
    *value++ = recorded.values.at(found - fields.begin());
  }
  return problem;
}

// Leaves out the tunables that a user's kernel has lost since the record was made.
std::string known_settings(const std::string& params, const user::UserFamily& family) {
  std::vector<std::string_view> settings = split(params, ",");
  std::erase_if(settings, [&](std::string_view setting) {
    return std::ranges::none_of(family.space().tunables(), [&](const Tunable& tunable) {
      return tunable.field.name == setting.substr(0, setting.find('='));
    });
  });
  return joined(settings, ",");
}

}  // namespace

// Holds what a lookup needs of a record.
struct Catalogue::Entry {
  Problem problem;
  std::string device;
  std::string call_size;
  std::string params;
  int arch;
  bool current;  // It was measured with today's templates.
  std::string templates;
};

struct Catalogue::Model {
  std::string family;
  std::string device;
  int arch;
  CostModel costs;
};

struct Catalogue::Loaded {
  File file;
  std::deque<Entry> entries;
  std::vector<Model> models;
};

template <class Read>
std::shared_ptr<const Catalogue::Loaded> Catalogue::load(const std::string& name, const Read& read,
                                                         const Settings& settings) {
  const auto loaded = std::make_shared<Loaded>();
  File& file = loaded->file = {name};
  std::map<std::string, std::string> hashes;
  const auto add = [&](Record&& record) {
    ++file.records;
    Problem problem;
    std::string family;
    try {
      family = is_model(record) ? modelled_family(record)
                                : (problem = problem_in(record)).family->name();
      if (is_model(record))
        loaded->models.push_back({family, record.device, record.arch, model_in(record)});
    } catch (const Failure&) {
      return;  // read_records has warned of it.
    }
    const auto [known, fresh] = hashes.try_emplace(family);
    std::string& hash = known->second;
    if (fresh) hash = is_users(family) ? DiskCache(settings).last_source(family) : hash_for(family);
    const bool current = record.templates.empty() || hash.empty() || record.templates == hash;
    file.stale += current ? 0 : 1;
    file.models = loaded->models.size();
    if (is_model(record)) return;
    loaded->entries.push_back({problem, std::move(record.device), std::move(record.call_size),
                               spelt(record.params), record.arch, current,
                               std::move(record.templates)});
  };
  try {
    read(add);
  } catch (const Failure& failure) {
    if (failure.code() == Code::kOutOfMemory) throw;
    loaded->entries.clear();
    loaded->models.clear();
    file = {.name = name, .fault = failure.what()};
    warn_once(name, text("ignoring {}", file.fault));
  }
  return loaded;
}

Catalogue::Files Catalogue::load_shipped() {
  Files files;
  for (const TemplateFile& file : shipped_files()) {
    files.push_back(load(text("built-in {}", file.name), [&](const RecordVisit& add) {
      parse_records(file.text, file.name, add);
    }));
  }
  return files;
}

Catalogue::Catalogue(const Settings& settings) : pinned_(settings.pinned) {
  for (const std::filesystem::path& path : settings.params) {
    for (const auto& file : files_at(path, ".json"))
      files_.push_back(load(
          file, [&](const RecordVisit& add) { read_records(file, add); }, settings));
  }
  if (!settings.shipped_params || settings.backend == BackendKind::kCpu) return;
  // It is never destroyed, because a host may make a context while it exits.
  static const Files& shipped = *new Files(load_shipped());
  files_.insert(files_.end(), shipped.begin(), shipped.end());
}

std::vector<Catalogue::File> Catalogue::files() const {
  std::vector<File> files(files_.size());
  std::ranges::transform(files_, files.begin(), &Loaded::file);
  return files;
}

Catalogue::Files Catalogue::files_for(const Problem& problem) const {
  Files files = files_;
  const user::UserFamily* users = user::family_of(problem);
  if (users == nullptr) return files;
  const std::string name = "the records of " + users->source().entry;
  const auto insert = [&](Files::iterator place, const std::string& json) {
    if (json.empty()) return;
    files.insert(place,
                 load(name, [&](const RecordVisit& add) { parse_records(json, name, add); }));
  };
  insert(files.begin(), users->description().first_records);
  insert(files.end(), users->description().last_records);
  return files;
}

std::vector<Choice> Catalogue::alike(const Problem& problem, CallSize call_size,
                                     const DeviceInfo& device, size_t most) const {
  const double farthest = user::family_of(problem) == nullptr ? kFarthestNeighbour : DBL_MAX;
  return within(farthest, problem, call_size, device, most);
}

std::vector<Choice> Catalogue::within(double farthest, const Problem& problem, CallSize call_size,
                                      const DeviceInfo& device, size_t most) const {
  const user::UserFamily* users = user::family_of(problem);
  const std::string users_hash = users == nullptr ? "" : template_hash(*users);
  const Files files = files_for(problem);
  // Records that are equally good stay in the order of the files.
  std::multimap<double, std::pair<const File*, const Entry*>> ranked;
  for (const auto& loaded : files) {
    for (const Entry& entry : loaded->entries) {
      const bool same_device = entry.device == device.name;
      const std::optional<Problem> recorded = as_problem_of(*problem.family, entry.problem);
      if (!recorded || !(same_device || entry.arch == device.arch)) continue;
      const bool current = users == nullptr
                               ? entry.current
                               : entry.templates.empty() || entry.templates == users_hash;
      const bool same_call_size =
          entry.call_size.empty() ||
          same_word(entry.call_size, kCallSizeNames.at(static_cast<int>(call_size)));
      const double distance = problem.family->distance(problem, *recorded) +
                              (same_device ? 0 : 1e-3) + (current ? 0 : 1e-3) +
                              (same_call_size ? 0 : kFarthestNeighbour);
      if (distance <= farthest) ranked.insert({distance, {&loaded->file, &entry}});
    }
  }
  std::vector<Choice> choices;
  for (auto next = ranked.begin(); next != ranked.end() && choices.size() < most; ++next) {
    const double distance = next->first;
    const auto [file, entry] = next->second;
    try {
      const std::string params =
          users == nullptr ? entry->params : known_settings(entry->params, *users);
      choices.push_back({{problem, config_in(params, problem, device)},
                         distance == 0 ? ParameterSource::kExact : ParameterSource::kNeighbour});
    } catch (const Failure& failure) {
      if (failure.code() == Code::kStopped) throw;
      if (distance == 0)
        warn_once(file->name, text("{}: ignoring a record: {}", file->name, failure.what()));
    }
  }
  return choices;
}

Choice Catalogue::choose(const Problem& problem, CallSize call_size,
                         const DeviceInfo& device) const {
  for (const Variant& variant : pinned_) {
    if (variant.problem == problem) return {variant, ParameterSource::kExact};
  }
  std::vector<Choice> recorded = within(kFarthestNeighbour, problem, call_size, device, 1);
  if (!recorded.empty()) return recorded.front();
  if (const auto config = modelled(problem, call_size, device))
    return {{problem, *config}, ParameterSource::kHeuristic};
  if (user::family_of(problem) != nullptr) recorded = alike(problem, call_size, device, 1);
  if (!recorded.empty()) return recorded.front();
  return {{problem, problem.family->heuristic(problem, call_size, device)},
          ParameterSource::kHeuristic};
}

std::vector<Catalogue::NamedModel> Catalogue::models(std::string_view family,
                                                     const DeviceInfo& device) const {
  return models_in(files_, family, device);
}

std::vector<Catalogue::NamedModel> Catalogue::models_in(const Files& files, std::string_view family,
                                                        const DeviceInfo& device) {
  std::vector<NamedModel> found;
  for (const auto& loaded : files) {
    for (const bool same_device : {true, false}) {
      for (const Model& model : loaded->models) {
        if (model.family == family && model.arch == device.arch &&
            (model.device == device.name) == same_device) {
          found.push_back({loaded->file.name, model.costs});
        }
      }
    }
  }
  return found;
}

const CostModel* Catalogue::route_model(const DeviceInfo& device) const {
  const std::vector<NamedModel> found = models(kRoutes, device);
  return found.empty() ? nullptr : &found.front().costs;
}

std::optional<Config> Catalogue::modelled(const Problem& problem, CallSize call_size,
                                          const DeviceInfo& device) const {
  const auto pick =
      user::family_of(problem) == nullptr ? &CostModel::choose : &CostModel::choose_listed;
  const Files files = files_for(problem);
  for (const auto& [file, costs] : models_in(files, problem.family->name(), device)) {
    try {
      if (const auto config = (costs.*pick)(problem, call_size, device)) return config;
    } catch (const Failure& failure) {
      warn_once(file, text("{}: ignoring a model: {}", file, failure.what()));
    }
  }
  return std::nullopt;
}

Config Catalogue::untuned(const Problem& problem, CallSize call_size,
                          const DeviceInfo& device) const {
  const std::optional<Config> config = modelled(problem, call_size, device);
  return config ? *config : problem.family->heuristic(problem, call_size, device);
}

Estimate Catalogue::estimate(const Problem& problem, CallSize call_size,
                             const DeviceInfo& device) const {
  for (const NamedModel& model : models(problem.family->name(), device)) {
    if (Estimate found = model.costs.estimate(problem, call_size, device)) return found;
  }
  return nullptr;
}

std::optional<DeviceInfo> Catalogue::device_called(std::string_view word) const {
  for (const auto& loaded : files_) {
    for (const Entry& entry : loaded->entries) {
      if (entry.arch == 0 ||
          !(same_word(entry.device, word) || index_of(word, split(entry.device, " -"))))
        continue;
      DeviceInfo device = gpu_of_arch(entry.arch);
      device.name = entry.device;
      return device;
    }
  }
  return std::nullopt;
}

}  // namespace smmforge
