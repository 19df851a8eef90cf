#include "runtime/core/capture/kernel_capture.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "generator/core/words.hpp"
#include "runtime/core/cache/disk_cache.hpp"

namespace smmforge::user {
namespace {

// Holds the number of a legal configuration, its grid, its thread block and its shared bytes.
using LaunchRow = std::array<int32_t, 8>;

void add_section(std::string& file, std::string_view name, std::string_view bytes) {
  file.append(text("{} {}\n", name, bytes.size())).append(bytes).push_back('\n');
}

// Leaves out the configurations that no GPU could launch.
std::string launch_table(const Problem& problem, const DeviceInfo& device) {
  const UserFamily& family = *family_of(problem);
  std::string table;
  for (int number = 0; number < family.space().count(); ++number) {
    const Variant variant{problem, family.space().at(number)};
    if (family.conflict(variant, device)) continue;
    const Geometry geometry = family.geometry(variant);
    if (geometry.fault() != nullptr) continue;
    LaunchRow row{number};
    std::ranges::copy(geometry.grid, &row[1]);
    std::ranges::copy(geometry.block, &row[4]);
    row[7] = static_cast<int32_t>(geometry.shared_bytes);
    table.append(reinterpret_cast<const char*>(row.data()), sizeof row);
  }
  return table;
}

struct Stretch {
  const char* begin;
  const char* end;
};

std::vector<Stretch> stretches_of(Arguments arguments) {
  std::vector<Stretch> all;
  for (const Argument& each : arguments) {
    const auto* begin = static_cast<const char*>(each.data);
    if (each.passing != Passing::kValue && begin != nullptr)
      all.push_back({begin, begin + each.bytes});
  }
  std::ranges::sort(all, {}, &Stretch::begin);
  std::vector<Stretch> merged;
  for (const Stretch& next : all) {
    // Arrays that only touch may be two allocations, and no copy can span those.
    if (merged.empty() || merged.back().end <= next.begin) merged.push_back(next);
    merged.back().end = std::max(merged.back().end, next.end);
  }
  return merged;
}

// The kernel's own types count where it has them, since they say how it writes the array.
void add_array(std::string& file, const Parameter& parameter, const Argument& array,
               const std::vector<Stretch>& stretches) {
  const auto* begin = static_cast<const char*>(array.data);
  const auto holder = std::ranges::find_if(stretches, [&](const Stretch& each) {
    return begin != nullptr && each.begin <= begin && begin + array.bytes <= each.end;
  });
  const bool is_null = holder == stretches.end();
  const bool typed = parameter.number != Number::kOpaque || array.element_bytes == 0;
  const Number number = typed ? parameter.number : array.number;
  add_section(
      file, "argument",
      text("{} {} {} {} {} {}", static_cast<int>(parameter.passing), static_cast<int>(number),
           typed ? parameter.number_bytes : array.element_bytes, is_null ? 0 : array.bytes,
           is_null ? -1 : holder - stretches.begin(), is_null ? 0 : begin - holder->begin));
}

void add_value(std::string& file, const Parameter& parameter, const void* value) {
  const bool typed = parameter.number != Number::kOpaque;
  add_section(file, "argument",
              text("0 {} {} {} -1 0", static_cast<int>(parameter.number),
                   typed ? parameter.number_bytes : parameter.bytes, parameter.bytes));
  add_section(file, "value",
              {static_cast<const char*>(value), static_cast<size_t>(parameter.bytes)});
}

class Sections {
 public:
  explicit Sections(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }
  bool next_is(std::string_view name) const { return rest_.starts_with(text("{} ", name)); }

  std::string_view take(std::string_view name) {
    const size_t start = rest_.substr(0, 64).find('\n') + 1;
    const auto length =
        start > 0 && next_is(name)
            ? parse_number<size_t>(rest_.substr(name.size() + 1, start - name.size() - 2))
            : std::nullopt;
    if (!length || *length >= rest_.size() - start) refuse("its '{}' is missing or short", name);
    const std::string_view bytes = rest_.substr(start, *length);
    rest_.remove_prefix(start + *length + 1);
    return bytes;
  }

  template <class Number>
  std::vector<Number> take_numbers(std::string_view name, size_t count) {
    std::vector<Number> numbers;
    for (const std::string_view word : split(take(name))) {
      const auto number = parse_number<Number>(word);
      if (!number) refuse("its '{}' has a word that is no number", name);
      numbers.push_back(*number);
    }
    if (numbers.size() != count) refuse("its '{}' does not have {} numbers", name, count);
    return numbers;
  }

 private:
  std::string_view rest_;
};

std::shared_ptr<const Source> take_source(Sections& sections) {
  const auto source = std::make_shared<Source>();
  source->entry = sections.take("kernel");
  source->hash = sections.take("hash");
  source->text = sections.take("source");
  while (sections.next_is("header")) {
    const std::string name(sections.take("header"));
    source->headers.push_back({name, std::string(sections.take("source"))});
  }
  while (sections.next_is("option")) source->options.emplace_back(sections.take("option"));
  return source;
}

// Gives the description callbacks that look their answers up in the table.
void take_launches(Sections& sections, Description& description) {
  struct Table {
    explicit Table(const Description& of) : space(of.sizes, of.tunables) {}

    const LaunchRow* find(Values values) const {
      Config config{};
      std::ranges::copy(values.subspan(space.sizes().size()), config.begin());
      const LaunchRow wanted{space.number_of(config).value_or(-1)};
      const auto found = std::ranges::lower_bound(rows, wanted[0], {}, number_in);
      return found != rows.end() && number_in(*found) == wanted[0] ? &*found : nullptr;
    }
    static int number_in(const LaunchRow& row) { return row[0]; }

    Space space;
    std::vector<LaunchRow> rows;
  };
  const auto table = std::make_shared<Table>(description);
  const std::string_view bytes = sections.take("launches");
  table->rows.resize(bytes.size() / sizeof(LaunchRow));
  bytes.copy(reinterpret_cast<char*>(table->rows.data()), table->rows.size() * sizeof(LaunchRow));
  if (table->rows.empty()) refuse("it has no configuration that can be launched");
  description.legal = [table](Values values) { return table->find(values) != nullptr; };
  description.launch = [table](Values values) {
    const LaunchRow* found = table->find(values);
    if (found == nullptr) refuse("the capture does not have this configuration");
    const LaunchRow& row = *found;
    return Geometry{{row[1], row[2], row[3]}, {row[4], row[5], row[6]}, row[7]};
  };
}

CapturedLaunch::Placed take_argument(Sections& sections) {
  const auto n = sections.take_numbers<int64_t>("argument", 6);
  const auto within = [&](size_t i, auto most) {
    if (n[i] < 0 || n[i] > static_cast<int64_t>(most)) refuse("an argument is out of range");
    return n[i];
  };
  Argument argument{static_cast<Passing>(within(0, Passing::kConstArray)),
                    static_cast<Number>(within(1, Number::kChar)),
                    static_cast<int>(within(2, INT32_MAX)), nullptr, within(3, kMostCapturedBytes)};
  if (argument.passing != Passing::kValue) return {argument, n[4], within(5, kMostCapturedBytes)};
  const std::string_view value = sections.take("value");
  if (value.empty() || std::ssize(value) != argument.bytes) refuse("a value has the wrong size");
  argument.data = value.data();
  return {argument, -1, 0};
}

void parse_capture(std::string_view bytes, CapturedLaunch& launch) {
  Sections sections(bytes.substr(kCaptureHead.size()));
  Description description{take_source(sections)};
  const std::string_view after_source = sections.rest();
  description.sizes = sections.take("sizes");
  description.tunables = sections.take("tunables");
  description.tolerance = sections.take_numbers<double>("tolerance", 1)[0];
  description.scratch = sections.take_numbers<uint64_t>("scratch", 1)[0];
  take_launches(sections, description);
  launch.family = std::make_unique<UserFamily>(std::move(description));
  launch.problem =
      launch.family->problem(sections.take_numbers<int>("problem", launch.family->fields().size()));
  while (sections.next_is("argument") && launch.arguments.size() < kMostArguments)
    launch.arguments.push_back(take_argument(sections));
  // The order of the buffers follows the allocator's addresses, which differ from run to run.
  std::string stable(after_source.substr(0, after_source.find("\nargument ")));
  for (const auto& [argument, buffer, offset] : launch.arguments) {
    stable += text(" {} {} ", static_cast<int>(argument.number), argument.bytes);
    if (argument.data != nullptr)
      stable.append(static_cast<const char*>(argument.data), argument.bytes);
  }
  launch.fingerprint = digest(stable).substr(0, 8);
  while (sections.next_is("misalignment")) {
    const int64_t misalignment = sections.take_numbers<uint8_t>("misalignment", 1)[0];
    launch.buffers.push_back({misalignment, sections.take("buffer")});
  }
  for (const auto& [argument, buffer, offset] : launch.arguments) {
    if (buffer < -1 || buffer >= std::ssize(launch.buffers) ||
        (buffer >= 0 && offset + argument.bytes > std::ssize(launch.buffers[buffer].bytes)))
      refuse("an array lies outside its buffer");
  }
  const std::string_view covered = bytes.substr(0, bytes.size() - sections.rest().size());
  if (sections.take("end") != digest(covered)) refuse("its checksum is wrong");
}

}  // namespace

std::string format_capture(const Problem& problem, const DeviceInfo& device,
                           const Signature& signature, Arguments arguments,
                           const Download& download) {
  const UserFamily& family = *family_of(problem);
  const Source& source = family.source();
  BoundArguments bound(source.entry, signature, arguments);
  const std::vector<Stretch> stretches = stretches_of(arguments);
  int64_t total = 0;
  for (const Stretch& each : stretches) total += each.end - each.begin;
  if (total > kMostCapturedBytes) {
    refuse("the arrays of {} have {} bytes, but a capture holds at most {}", source.entry, total,
           kMostCapturedBytes);
  }

  std::string file(kCaptureHead);
  add_section(file, "kernel", source.entry);
  add_section(file, "hash", source.hash);
  add_section(file, "source", source.text);
  for (const auto& [name, code] : source.headers) {
    add_section(file, "header", name);
    add_section(file, "source", code);
  }
  for (const std::string& option : source.options) add_section(file, "option", option);
  add_section(file, "sizes", family.space().spelt_sizes());
  add_section(file, "tunables", family.space().spelt_tunables());
  add_section(file, "tolerance", text("{}", family.description().tolerance));
  add_section(file, "scratch", text("{}", family.description().scratch));
  add_section(file, "launches", launch_table(problem, device));
  add_section(file, "problem",
              joined(std::span(problem.values).first(family.fields().size()), " "));
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (signature[i].passing == Passing::kValue) {
      add_value(file, signature[i], bound.pointers()[i]);
    } else {
      add_array(file, signature[i], arguments[i], stretches);
    }
  }
  file.reserve(file.size() + total + 64 * (stretches.size() + 1));
  for (const auto& [begin, end] : stretches) {
    const auto bytes = static_cast<size_t>(end - begin);
    add_section(file, "misalignment",
                std::to_string(reinterpret_cast<uintptr_t>(begin) % kKeptAlignment));
    file.append(text("buffer {}\n", bytes)).append(bytes + 1, '\n');
    download(&file[file.size() - bytes - 1], begin, bytes);
  }
  add_section(file, "end", digest(file));
  return file;
}

std::shared_ptr<const CapturedLaunch> read_captured_launch(const std::filesystem::path& file) {
  // Whatever cannot be opened is left to the reader of the other formats, which says why.
  std::error_code error;
  const size_t size = std::filesystem::file_size(file, error);
  const int descriptor = error ? -1 : open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return nullptr;
  std::string head(kCaptureHead.size(), '\0');
  const bool is_one = read(descriptor, head.data(), head.size()) > 0 && head == kCaptureHead;
  void* const mapped =
      is_one ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : nullptr;
  close(descriptor);
  if (head == "smmforge capture 3\r")
    refuse("{}: this capture is binary, and was damaged by a copy as text", file.string());
  if (!is_one) return nullptr;
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const auto launch = std::make_shared<CapturedLaunch>();
  launch->memory = {mapped, [size](void* memory) { munmap(memory, size); }};
  try {
    parse_capture({static_cast<const char*>(mapped), size}, *launch);
  } catch (const Failure& failure) {
    refuse("{}: the capture is damaged: {}", file.string(), failure.what());
  }
  return launch;
}

}  // namespace smmforge::user
