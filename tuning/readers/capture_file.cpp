#include "tuning/readers/capture_file.hpp"

#include <algorithm>
#include <map>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "runtime/core/cache/files.hpp"
#include "runtime/core/capture/capture.hpp"
#include "runtime/core/capture/kernel_capture.hpp"
#include "tuning/readers/captured_product.hpp"
#include "tuning/readers/entries.hpp"

namespace smmforge {
namespace {

class CaptureReader {
 public:
  void read(const std::filesystem::path& file) {
    if (auto launch = user::read_captured_launch(file)) {
      parts_.push_back({.launch = std::move(launch), .family = "user"});
      return;
    }
    Lines lines(file);
    if (!lines.next() || !lines.starts_with("smmforge") || lines.words().size() != 3) {
      lines.reject("expected 'smmforge capture 1'");
    }
    if (const auto format = lines.integer(2, "the format", 1, INT32_MAX); format == 3) {
      lines.reject("a capture of format 3 is binary, and cannot be edited or piped");
    } else if (format > kCaptureFormat) {
      lines.reject(text("format {} needs a later smmforge; this one reads up to {}", format,
                        kCaptureFormat));
    }
    for (ShapeUse* use = nullptr; lines.next();) {
      if (lines.starts_with("end")) return;
      if (lines.starts_with("stack") && lines.words().size() == 2 && use != nullptr) {
        read_sample(lines, *use);
      } else if (lines.starts_with("product")) {
        add_part(read_captured_product(lines));
        use = nullptr;
      } else if (lines.starts_with("batch")) {
        add_part(read_captured_batch(lines));
        use = nullptr;
      } else if (lines.starts_with("sweep")) {
        read_sweep(lines);
        use = nullptr;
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
    if (parts_.empty()) return input;
    if (!input.uses.empty()) parts_.push_back(input);
    Input all;
    for (const Input& part : parts_) {
      all.uses.insert(all.uses.end(), part.uses.begin(), part.uses.end());
      all.sweeps.insert(all.sweeps.end(), part.sweeps.begin(), part.sweeps.end());
    }
    std::ranges::stable_sort(all.uses, std::greater{}, &ShapeUse::flops);
    all.parts = std::move(parts_);
    return all;
  }

 private:
  // Ranks and runs that share the folder make the same products.
  void add_part(Input part) {
    const auto same = std::ranges::find_if(parts_, [&](const Input& other) {
      const auto shape = [](const ShapeUse& use) {
        return std::tie(use.m, use.n, use.k, use.type);
      };
      const auto name = [](const Input& each) { return each.product ? each.product->name : ""; };
      return other.family == part.family && name(other) == name(part) &&
             std::ranges::equal(other.uses, part.uses, {}, shape, shape);
    });
    if (same == parts_.end()) return parts_.push_back(std::move(part));
    for (size_t i = 0; i < part.uses.size(); ++i) same->uses[i].flops += part.uses[i].flops;
    if (part.product && same->product) same->product->weight += part.product->weight;
  }

  // The sweeps of one operation make one part.
  void read_sweep(const Lines& lines) {
    if (lines.words().size() != 5) lines.reject("expected 'sweep operation cell degree flops'");
    const auto operation = index_of(lines.words()[1], gaussians::kOperationNames);
    if (!operation) lines.reject("the operation must be collocate or integrate");
    const auto cell = index_of(lines.words()[2], gaussians::kCellNames);
    if (!cell) lines.reject("the cell must be orthorhombic or skewed");
    const SweepUse use{static_cast<gaussians::Operation>(*operation),
                       static_cast<gaussians::Cell>(*cell),
                       static_cast<int>(lines.integer(3, "the degree", 0, gaussians::kMostDegree)),
                       lines.count(4, "the number of flops")};
    const std::string_view family = gaussians::kOperationNames.at(*operation);
    auto part = std::ranges::find(parts_, family, &Input::family);
    if (part == parts_.end()) part = parts_.insert(part, Input{.family = family});
    const auto same = std::ranges::find_if(part->sweeps, [&](const SweepUse& other) {
      return other.cell == use.cell && other.degree == use.degree;
    });
    if (same == part->sweeps.end()) return part->sweeps.push_back(use);
    same->flops += use.flops;
  }

  ShapeUse& read_use(const Lines& lines) {
    const bool in_mixed = lines.starts_with("within");
    if (!(in_mixed || lines.starts_with("shape")) || lines.words().size() != 7) {
      lines.reject("expected 'shape m n k type transpose_limit flops'");
    }
    const Type type = captured_type(lines, 4);
    const bool mixed = !in_mixed && lines.words()[1] == "0";
    const auto side = [&](size_t i) { return mixed ? 0 : lines.side(i, "a size"); };
    const auto limit = static_cast<int>(lines.integer(5, "transpose_limit", 0, smm::kLargestSide));
    const ShapeUse fresh{side(1), side(2), side(3), 0, type, limit, in_mixed};
    ShapeUse& use =
        uses_
            .try_emplace(
                {fresh.m, fresh.n, fresh.k, static_cast<int>(type), limit, in_mixed ? 1 : 0}, fresh)
            .first->second;
    use.flops += lines.count(6, "the number of flops");
    return use;
  }

  static void read_sample(Lines& lines, ShapeUse& use) {
    const int64_t count = lines.integer(1, "the number of entries", 1, kLongestStackFile);
    const std::string shape = use.m == 0 ? "mixed" : text("{}x{}x{}", use.m, use.n, use.k);
    Stack stack{text("{} {} of {}", shape, name_of(use.type), count), use.type, use.transpose_limit,
                use.m == 0};
    read_entries(lines, count, {use.m, use.n, use.k, 0, 0, 0}, {INT32_MAX, INT32_MAX, INT32_MAX},
                 stack);
    if (std::ranges::count(use.stacks, stack.call_size(), &Stack::call_size) > 0) return;
    use.stacks.push_back(compacted(std::move(stack)));
  }

  std::map<std::array<int, 6>, ShapeUse> uses_;
  std::vector<Input> parts_;
};

}  // namespace

std::set<std::filesystem::path> capture_files(const std::filesystem::path& path) {
  return files_at(path, ".capture");
}

Input read_capture(const std::filesystem::path& path) {
  CaptureReader reader;
  for (const auto& file : capture_files(path)) reader.read(file);
  Input input = reader.result();
  if (input.uses.empty() && input.parts.empty())
    refuse("{}: no capture of any product", path.string());
  return input;
}

}  // namespace smmforge
