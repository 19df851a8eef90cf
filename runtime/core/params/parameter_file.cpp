// Reading a user's parameter file, with a warning of what in it is not understood.
#include <algorithm>
#include <map>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "runtime/core/cache/files.hpp"
#include "runtime/core/params/model_record.hpp"

namespace smmforge {
namespace {

constexpr size_t kLargestParameterFile = size_t{64} << 20;

class Proofreader {
 public:
  void check(const Record& record) {
    ++records_;
    try {
      if (is_model(record)) {
        modelled_family(record);
        model_in(record);
      } else {
        check_params(record, problem_in(record));
      }
      check_rest(record);
    } catch (const Failure& failure) {
      if (flawed_++ == 0) first_flaw_ = text("record {}: {}", records_, failure.what());
    }
  }

  void warn(const std::string& file) const {
    if (flawed_ == 0) return;
    warn_once(file, text("warning: {}: {}{}", file, first_flaw_,
                         flawed_ > 1 ? text("; {} records have such faults", flawed_) : ""));
  }

 private:
  // Whether the values are legal depends on the device, and is seen when the record is used.
  void check_params(const Record& record, const Problem& problem) {
    const std::vector<Field>& fields = tunables_of(problem);
    for (const auto& [name, value] : record.params) {
      bool known = false;
      bool parsed = false;
      for (const Field& field : fields) {
        known |= field.name == name;
        parsed |= field.name == name && field.parse(value);
      }
      if (!known) refuse("'{}' is no tunable of {}", name, record.family);
      if (!parsed) refuse("'{}' is no value for {}", value, name);
    }
  }

  static void check_rest(const Record& record) {
    if (!record.call_size.empty() && !index_of(record.call_size, kCallSizeNames))
      refuse("'{}' is no volume; it is long or short", record.call_size);
    if (record.unread.empty()) return;
    Record rest = record;
    drop_impossible_numbers(rest);
    if (!rest.unread.empty()) refuse("the key '{}' is unknown", rest.unread[0].first);
    refuse("{} is {}, which no measurement gives", record.unread[0].first, record.unread[0].second);
  }

  // On a CPU or a GPU. Their names do not depend on the sizes, which may be absurd here.
  const std::vector<Field>& tunables_of(Problem problem) {
    constexpr int kOrdinarySize = 16;
    const auto [entry, fresh] = tunables_.try_emplace(problem.family);
    if (!fresh) return entry->second;
    int* value = problem.values.data();
    for (const Field& field : problem.family->fields())
      *value++ = field.labels.empty() ? kOrdinarySize : 0;
    for (const DeviceInfo& device : {host_cpu(), gpu_of_arch(90)}) {
      for (const Tunable& tunable : problem.family->tunables(problem, device))
        entry->second.push_back(tunable.field);
    }
    return entry->second;
  }

  std::map<const Family*, std::vector<Field>> tunables_;
  size_t records_ = 0;
  size_t flawed_ = 0;
  std::string first_flaw_;
};

}  // namespace

void read_records(const std::filesystem::path& file, const RecordVisit& visit) try {
  Proofreader proofreader;
  parse_records(read_file(file, kLargestParameterFile), file, [&](Record&& record) {
    proofreader.check(record);
    visit(std::move(record));
  });
  proofreader.warn(file);
} catch (...) {
  rethrow_for(file);
}

std::vector<Record> read_records(const std::filesystem::path& file) {
  std::vector<Record> records;
  read_records(file, [&](Record&& record) { records.push_back(std::move(record)); });
  return records;
}

}  // namespace smmforge
