// Records to and from JSON.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "runtime/core/params/record.hpp"

namespace smmforge {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kDeepest = 32;

std::string dumped(const Json& scalar) {
  return scalar.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// Setting the serialiser up costs more than a plain word does.
std::string json_string(std::string_view word) {
  const auto plain = [](unsigned char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  return std::ranges::all_of(word, plain) ? '"' + std::string(word) + '"' : dumped(word);
}

// Calls visit(key, member) for the members that a record may lack.
template <class AnyRecord, class Visit>
void each_optional(AnyRecord& r, const Visit& visit) {
  visit("arch", r.arch);
  visit("volume", r.call_size);
  visit("seconds", r.seconds);
  visit("heuristic_seconds", r.heuristic_seconds);
  visit("flops", r.flops);
  visit("bytes", r.bytes);
  visit("workload", r.workload);
  visit("compiler", r.compiler);
  visit("templates", r.templates);
  visit("tunables", r.tunables);
}

// Of a key that comes twice, the later value counts.
std::string& value_named(Named& values, const std::string& name) {
  const auto found = std::ranges::find(values, name, &Named::value_type::first);
  return found == values.end() ? values.emplace_back(name, "").second : found->second;
}

// Hears the parser's events. A tree of the file would take ten times the memory, and nlohmann's
// allocates as it is destroyed, which ends the process once memory has run out.
class RecordParser final : public Json::json_sax_t {
 public:
  explicit RecordParser(const RecordVisit& visit) : visit_(visit) {}

  std::string place() const { return in_records_ ? text("record {}: ", done_ + 1) : ""; }

  bool null() override { return take(nullptr); }
  bool boolean(bool value) override { return take(value); }
  bool number_integer(int64_t value) override { return take(value); }
  bool number_unsigned(uint64_t value) override { return take(value); }
  bool number_float(double value, const std::string& /*digits*/) override { return take(value); }
  bool string(std::string& value) override { return take(value); }
  bool binary(Json::binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return take(Json::value_t::object); }
  bool start_array(size_t /*size*/) override { return take(Json::value_t::array); }
  bool end_object() override { return close('}'); }
  bool end_array() override { return close(']'); }

  bool key(std::string& name) override {
    if (copy_ == nullptr) key_ = name;
    if (copy_ != nullptr) copy(dumped(name) + ':');
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    refuse("{}", error.what());
  }

 private:
  enum Depth { kOutside, kFile, kRecords, kRecord, kNamed };

  // An object or array comes empty, before its contents.
  bool take(const Json& value) {
    if (copy_ == nullptr) read(value);
    if (copy_ != nullptr) copy(value.is_primitive() ? dumped(value) : value.is_array() ? "[" : "{");
    if (value.is_structured() && ++depth_ > kDeepest)
      refuse("values are nested more than {} deep", kDeepest);
    if (depth_ == copy_depth_) copy_ = nullptr;
    return true;
  }

  void read(const Json& value) {
    if (depth_ == kOutside) {
      if (!value.is_object()) refuse("this is not one of smmforge's parameter files");
    } else if (depth_ == kFile) {
      read_file_key(value);
    } else if (depth_ == kRecords) {
      if (!value.is_object()) refuse("it is not an object");
      record_ = {};
      lacking_ = {"family", "device", "problem", "params"};
    } else if (depth_ == kRecord) {
      read_record_key(value);
    } else {
      if (!value.is_string() && !value.is_number_integer())
        refuse("{} is {}, which is no word or whole number", key_, dumped(value));
      add_to(*named_) = value.is_string()            ? value.get<std::string>()
                        : value.is_number_unsigned() ? std::to_string(value.get<uint64_t>())
                                                     : dumped(value);
    }
  }

  void read_file_key(const Json& value) {
    std::erase(file_lacks_, key_);
    if (key_ == "format") {
      if (const auto format = as<int64_t>(value); format != kParameterFormat)
        refuse("format {} needs another smmforge; this one reads {}", format, kParameterFormat);
    } else if (key_ == "records") {
      if (!value.is_array()) refuse("records is not an array");
      in_records_ = true;
    } else {
      start_copy(ignored_);
    }
  }

  void read_record_key(const Json& value) {
    std::erase(lacking_, key_);
    if (key_ == "problem" || key_ == "params") {
      if (!value.is_object()) refuse("{} is not an object", key_);
      named_ = key_ == "problem" ? &record_.problem : &record_.params;
      named_->clear();
      return;
    }
    bool taken = false;
    const auto offer = [&]<class T>(std::string_view key, T& member) {
      if (key != key_) return;
      T given = as<T>(value);
      if constexpr (std::is_same_v<T, double>) {
        if (given < 0 || (given == 0 && key.ends_with("seconds"))) return;
      }
      member = std::move(given);
      taken = true;
    };
    offer("family", record_.family);
    offer("device", record_.device);
    each_optional(record_, offer);
    if (!taken) start_copy(add_to(record_.unread));
  }

  template <class T>
  T as(const Json& value) const {
    constexpr bool kText = std::is_same_v<T, std::string>;
    if (kText ? !value.is_string() : !value.is_number())
      refuse("{} is {:.40}, but must be {}", key_, dumped(value), kText ? "text" : "a number");
    return value.get<T>();
  }

  std::string& add_to(Named& values) const {
    constexpr size_t kMostKeys = 1000;
    if (values.size() == kMostKeys) refuse("an object has more than {} keys", kMostKeys);
    return value_named(values, key_);
  }

  bool close(char bracket) {
    --depth_;
    if (copy_ != nullptr) {
      *copy_ += bracket;
      if (depth_ == copy_depth_) copy_ = nullptr;
    } else if (depth_ == kRecords) {
      if (!lacking_.empty()) refuse("the key '{}' is missing{}", lacking_.front(), unknown_key());
      visit_(std::move(record_));
      ++done_;
    } else if (depth_ == kFile) {
      in_records_ = false;
    } else if (depth_ == kOutside && !file_lacks_.empty()) {
      refuse("the key '{}' is missing", file_lacks_.front());
    }
    return true;
  }

  std::string unknown_key() const {
    return record_.unread.empty() ? "" : text(", and '{}' is unknown", record_.unread[0].first);
  }

  // The value that begins now is kept as text.
  void start_copy(std::string& to) {
    to.clear();
    copy_ = &to;
    copy_depth_ = depth_;
  }

  void copy(std::string_view token) {
    const bool first =
        copy_->empty() || copy_->ends_with('[') || copy_->ends_with('{') || copy_->ends_with(':');
    if (!first) *copy_ += ',';
    *copy_ += token;
  }

  const RecordVisit& visit_;
  int depth_ = kOutside;
  bool in_records_ = false;
  size_t done_ = 0;
  std::string key_;
  std::vector<std::string_view> file_lacks_{"format", "records"};
  std::vector<std::string_view> lacking_;
  Record record_;
  Named* named_ = nullptr;
  std::string* copy_ = nullptr;
  int copy_depth_ = 0;
  std::string ignored_;
};

// Adds a key and its JSON to an object that is still open.
void add_key(std::string& object, std::string_view key, const std::string& json) {
  if (!object.ends_with('{')) object += ',';
  object += json_string(key);
  object += ':';
  object += json;
}

std::string object_of(const Named& values) {
  std::string object = "{";
  for (const auto& [name, value] : values) {
    const auto number = parse_number<int64_t>(value);
    add_key(object, name, number ? std::to_string(*number) : json_string(value));
  }
  return object + '}';
}

}  // namespace

bool drop_impossible_numbers(Record& record) {
  const bool had_time = std::ranges::count(record.unread, "seconds", &Named::value_type::first) > 0;
  each_optional(record, [&](std::string_view key, const auto& /*member*/) {
    std::erase_if(record.unread, [&](const auto& each) { return each.first == key; });
  });
  return had_time;
}

void parse_records(std::string_view json, const std::string& origin, const RecordVisit& visit) {
  RecordParser parser(visit);
  try {
    Json::sax_parse(json, &parser);
  } catch (const Failure& failure) {
    refuse("{}: {}{}", origin, parser.place(), failure.what());
  } catch (const Json::exception& error) {
    refuse("{}: {}{}", origin, parser.place(), error.what());
  }
}

std::vector<Record> parse_records(std::string_view json, const std::string& origin) {
  std::vector<Record> records;
  parse_records(json, origin, [&](Record&& record) { records.push_back(std::move(record)); });
  return records;
}

// A trial database finds its searches by this text, so it must not change.
std::string format_record(const Record& record) {
  std::string object = "{";
  add_key(object, "family", json_string(record.family));
  add_key(object, "problem", object_of(record.problem));
  add_key(object, "device", json_string(record.device));
  add_key(object, "params", object_of(record.params));
  each_optional(record, [&]<class T>(const char* key, const T& member) {
    if (member != T{}) add_key(object, key, dumped(member));
  });
  for (const auto& [key, json] : record.unread) add_key(object, key, json);
  return object + '}';
}

std::string format_records(std::span<const Record> records) {
  std::string file = text("{{\"format\": {}, \"records\": [\n", kParameterFormat);
  for (const Record& record : records) {
    if (&record != records.data()) file += ",\n";
    file += format_record(record);
  }
  return file += "\n]}\n";
}

}  // namespace smmforge
