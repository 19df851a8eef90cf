#include "tuning/readers/capture_file.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "runtime/capture/capture.hpp"
#include "tuning/readers/entries.hpp"

namespace smmforge {
namespace {

// Closes the gaps between one buffer's blocks. Each keeps its offset modulo 16, and so its
// alignment.
void close_gaps(std::vector<StackEntry>& entries, int32_t StackEntry::*offset,
                int32_t StackEntry::*rows, int32_t StackEntry::*cols) {
  std::map<int32_t, int64_t> places;  // first each block's end, then how far it moves
  for (const StackEntry& e : entries) {
    places[e.*offset] = std::max(places[e.*offset], e.*offset + int64_t{e.*rows} * e.*cols);
  }
  int64_t end = 0;
  int64_t shift = 0;
  for (auto& [start, place] : places) {
    shift += std::max<int64_t>(start - end, 0) / 16 * 16;
    end = std::max(end, std::exchange(place, shift));
  }
  for (StackEntry& e : entries) e.*offset -= static_cast<int32_t>(places[e.*offset]);
}

class CaptureReader {
 public:
  void read(const std::filesystem::path& file) {
    Lines lines(file);
    if (!lines.next() || !lines.starts_with("smmforge") || lines.words().size() != 3) {
      lines.reject("expected 'smmforge capture 1'");
    }
    if (const auto format = lines.integer(2, "the format", 1, INT32_MAX); format > kCaptureFormat) {
      lines.reject(
          text("format {} needs a later smmforge; this one reads {}", format, kCaptureFormat));
    }
    for (ShapeUse* use = nullptr; lines.next();) {
      if (lines.starts_with("end")) return;
      if (lines.starts_with("stack") && lines.words().size() == 2 && use != nullptr) {
        read_sample(lines, *use);
      } else {
        use = &read_use(lines);
      }
    }
    lines.reject("the file is cut short: its last line is not 'end'");
  }

  Input result() {
    Input input;
    for (auto& [key, use] : uses_) input.uses.push_back(std::move(use));
    std::ranges::stable_sort(input.uses, std::greater{}, &ShapeUse::flops);
    return input;
  }

 private:
  ShapeUse& read_use(const Lines& lines) {
    const bool in_mixed = lines.starts_with("within");
    if (!(in_mixed || lines.starts_with("shape")) || lines.words().size() != 7) {
      lines.reject("expected 'shape m n k type transpose_limit flops'");
    }
    const auto type = index_of(lines.words()[4], kTypeNames);
    if (!type) lines.reject("the type must be f32, f64, c64 or c128");
    const bool mixed = !in_mixed && lines.words()[1] == "0";
    const auto side = [&](size_t i) { return mixed ? 0 : lines.side(i, "a size"); };
    const auto limit = static_cast<int>(lines.integer(5, "transpose_limit", 0, smm::kLargestSide));
    const ShapeUse fresh{side(1), side(2), side(3), 0, static_cast<Type>(*type), limit, in_mixed};
    ShapeUse& use =
        uses_.try_emplace({fresh.m, fresh.n, fresh.k, *type, limit, in_mixed ? 1 : 0}, fresh)
            .first->second;
    use.flops += lines.count(6, "the number of flops");
    return use;
  }

  static void read_sample(Lines& lines, ShapeUse& use) {
    Stack read;
    read_entries(lines, lines.integer(1, "the number of entries", 1, kLongestStackFile),
                 {use.m, use.n, use.k, 0, 0, 0}, {INT32_MAX, INT32_MAX, INT32_MAX}, read);
    if (std::ranges::count(use.stacks, read.volume(), &Stack::volume) > 0) return;
    close_gaps(read.entries, &StackEntry::a, &StackEntry::m, &StackEntry::k);
    close_gaps(read.entries, &StackEntry::b, &StackEntry::k, &StackEntry::n);
    close_gaps(read.entries, &StackEntry::c, &StackEntry::m, &StackEntry::n);
    const std::string shape = use.m == 0 ? "mixed" : text("{}x{}x{}", use.m, use.n, use.k);
    Stack& stack = use.stacks.emplace_back(
        Stack{text("{} {} of {}", shape, name_of(use.type), read.entries.size()), use.type,
              use.transpose_limit});
    stack.mixed = use.m == 0;
    for (const StackEntry& entry : read.entries) stack.add(entry);
  }

  std::map<std::array<int, 6>, ShapeUse> uses_;
};

}  // namespace

Input read_capture(const std::filesystem::path& path) {
  std::set<std::filesystem::path> files;
  if (!std::filesystem::is_directory(path)) {
    files.insert(path);
  } else {
    for (const auto& entry : std::filesystem::directory_iterator(path)) {
      if (entry.path().extension() == ".capture") files.insert(entry.path());
    }
  }
  CaptureReader reader;
  for (const auto& file : files) reader.read(file);
  Input input = reader.result();
  if (input.uses.empty()) refuse("{}: no capture of any product", path.string());
  return input;
}

}  // namespace smmforge
