// db and report.
#include "generator/core/error.hpp"
#include "runtime/core/params/model_record.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"
#include "tuning/report/report.hpp"

namespace smmforge::cli {

int run_db_show(const Common& common) {
  const Store store(common.db, Store::Mode::kRead);
  Json counts = Json::object();
  for (const Search& search : store.searches()) {
    for (const Trial& trial : store.trials(search.id)) {
      const std::string status(kStatusNames.at(static_cast<int>(trial.status)));
      counts[status] = counts.value(status, 0) + 1;
    }
  }
  const std::vector<Record> records = store.records();
  if (common.json) {
    std::vector<std::string> lines(records.size());
    std::ranges::transform(records, lines.begin(), format_record);
    print_line(
        text("{{\"records\": [\n{}\n], \"trials\": {}}}", joined(lines, ",\n"), counts.dump()));
    return 0;
  }
  for (const Record& r : records) {
    print_line(text("{:<48} {:9.1f} us  {}  {}", title_of(r), r.seconds * 1e6, r.device,
                    is_model(r) ? r.workload : spelt(r.params)));
  }
  print_line(text("{} records", records.size()));
  for (const auto& [status, count] : counts.items())
    print_line(text("{} trials: {}", count.get<int>(), status));
  return 0;
}

int run_db_export(const Common& common) {
  write_output(common.output, format_records(Store(common.db, Store::Mode::kRead).records()));
  return 0;
}

// A bad file stops the command before anything is changed.
int run_db_import(const Common& common) {
  std::vector<Record> records;
  for (const std::string& file : common.inputs)
    std::ranges::move(read_records(file), std::back_inserter(records));
  Store(common.db, Store::Mode::kWrite).put(records, Store::Keep::kFaster);
  tell(text("read {} records", records.size()));
  return 0;
}

int run_db_merge(const Common& common) {
  for (const std::string& file : common.inputs) Store(file, Store::Mode::kRead).records();
  Store store(common.db, Store::Mode::kWrite);
  for (const std::string& file : common.inputs) store.merge(Store(file, Store::Mode::kRead));
  tell(text("{} now holds {} records", common.db, store.records().size()));
  return 0;
}

int run_report(const Common& common) {
  const auto show = [](const std::string& doing) { tell("report: " + doing); };
  write_output(common.output, html_report(Store(common.db, Store::Mode::kRead), show));
  return 0;
}

}  // namespace smmforge::cli
