#include "runtime/core/capture/capture.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "generator/core/error.hpp"
#include "runtime/core/cache/files.hpp"

namespace smmforge {
namespace {

constexpr int kLongestSample = 32768;
constexpr size_t kMostSampledInts = 1'000'000;
constexpr size_t kMostProducts = 256;
constexpr std::chrono::seconds kWritePeriod(60);  // a job that is killed still leaves a file

// Packed, with offsets from 1.
std::vector<int> sample_of(const smm::Arguments& args, const int* stack, int count) {
  const int width = args.mixed != 0 ? 6 : 3;
  std::vector<int> sample;
  for (; count > 0; --count, stack += args.stride) {
    if (args.mixed != 0 && std::min({stack[0], stack[1], stack[2]}) == 0) continue;
    for (int i = 0; i < width; ++i) {
      sample.push_back(stack[i] + (i < width - 3 ? 0 : 1 - args.index_base));
    }
  }
  return sample;
}

// " size:count" for the sizes that cover most of the side.
std::string spell_side(std::span<const int> sizes) {
  std::map<int, int64_t> counts;
  for (const int size : sizes) ++counts[size];
  counts.erase(0);
  std::vector<std::pair<int, int64_t>> common(counts.begin(), counts.end());
  std::ranges::stable_sort(common, std::greater{},
                           [](const auto& each) { return each.first * each.second; });
  common.resize(std::min(common.size(), kMostCapturedSizes));
  std::string words;
  for (const auto& [size, count] : common) words += text(" {}:{}", size, count);
  return words;
}

}  // namespace

Capture::Capture(const std::filesystem::path& folder) {
  std::random_device random;
  file_ = std::filesystem::absolute(folder) /
          text("{}-{:08x}{:08x}.capture", getpid(), random(), random());
}

void Capture::add(Type type, const smm::Arguments& args, const int* tasks, const Reader& read) {
  const CallSize call_size = smm::call_size_of(args.count);
  std::unique_lock lock(mutex_);
  Key key{0, 0, 0, type, args.transpose_limit, false};
  if (args.mixed == 0) key = {args.m, args.n, args.k, type, args.transpose_limit, false};
  Use& use = uses_[key];
  use.flops += args.mixed != 0 ? count_mixed(key, args, tasks)
                               : smm::Shape{args.m, args.n, args.k, type}.flops() * args.count;
  // Each call so far is the sample with equal chance.
  const bool picked = random_() % ++use.calls.at(static_cast<int>(call_size)) == 0;
  lock.unlock();

  if (picked) {
    const int count = std::min(args.count, kLongestSample);
    const std::vector<int> stack = read(count);
    if (!stack.empty()) keep(use, call_size, sample_of(args, stack.data(), count));
  }
  write_if_due();
}

void Capture::add(const WholeProduct& product) {
  if (product.flops == 0) return;
  std::string sides;
  for (size_t i = 0; i < kCapturedSides.size(); ++i)
    sides += text("{}{}\n", kCapturedSides.at(i), spell_side(product.sizes.at(i)));
  std::unique_lock lock(mutex_);
  Products& alike = products_[{text("{} {}", product.family, name_of(product.type)), sides}];
  alike.flops += product.flops;
  if (product.flops > alike.heaviest) alike = {alike.flops, product.flops, product.counts};
  if (products_.size() > kMostProducts) {
    products_.erase(std::ranges::min_element(products_, {},
                                             [](const auto& each) { return each.second.flops; }));
  }
  lock.unlock();
  write_if_due();
}

void Capture::add_batch(const smm::Shape& shape, int count) {
  if (shape.flops() == 0) return;
  std::unique_lock lock(mutex_);
  batches_[text("{} {} {} {}", shape.m, shape.n, shape.k, name_of(shape.type))] +=
      shape.flops() * count;
  lock.unlock();
  write_if_due();
}

void Capture::add_sweep(std::string_view operation, std::string_view cell, int degree,
                        double flops) {
  std::unique_lock lock(mutex_);
  sweeps_[text("{} {} {}", operation, cell, degree)] += flops;
  lock.unlock();
  write_if_due();
}

void Capture::leave_out(const char* operations, const char* tune_arguments) {
  warn_once(operations, text("SMMFORGE_CAPTURE does not record {}; use `smmforge tune {}`",
                             operations, tune_arguments));
}

void Capture::write_if_due() {
  std::unique_lock lock(mutex_);
  const bool due = std::chrono::steady_clock::now() > written_ + kWritePeriod;
  lock.unlock();
  if (due) write();
}

double Capture::count_mixed(Key key, const smm::Arguments& args, const int* stack) {
  double total = 0;
  for (int i = 0; i < args.count; ++i, stack += args.stride) {
    const double flops = smm::Shape{stack[0], stack[1], stack[2], key.type}.flops();
    if (flops == 0) continue;
    uses_[{stack[0], stack[1], stack[2], key.type, key.transpose_limit, true}].flops += flops;
    total += flops;
  }
  return total;
}

void Capture::keep(Use& use, CallSize call_size, std::vector<int> sample) {
  const std::lock_guard lock(mutex_);
  sampled_ints_ += sample.size();
  sampled_ints_ -=
      std::exchange(use.samples.at(static_cast<int>(call_size)), std::move(sample)).size();
  while (sampled_ints_ > kMostSampledInts) {
    const auto lightest = std::ranges::min_element(uses_, {}, [](const auto& each) {
      const auto& [flops, calls, samples] = each.second;
      return std::pair(samples[0].empty() && samples[1].empty(), flops);
    });
    for (auto& dropped : lightest->second.samples)
      sampled_ints_ -= std::exchange(dropped, {}).size();
  }
}

std::string Capture::stack_lines() const {
  std::string bytes;
  for (const auto& [key, use] : uses_) {
    bytes += text("{} {} {} {} {} {} {:.0f}\n", key.in_mixed ? "within" : "shape", key.m, key.n,
                  key.k, name_of(key.type), key.transpose_limit, use.flops);
    const size_t width = key.m == 0 ? 6 : 3;
    for (const std::vector<int>& sample : use.samples) {
      if (!sample.empty()) bytes += text("stack {}\n", sample.size() / width);
      for (size_t i = 0; i < sample.size(); ++i) {
        bytes.append(std::to_string(sample[i])).push_back((i + 1) % width == 0 ? '\n' : ' ');
      }
    }
  }
  return bytes;
}

void Capture::write() {
  const std::lock_guard lock(mutex_);
  written_ = std::chrono::steady_clock::now();
  const bool only_stacks = products_.empty() && batches_.empty() && sweeps_.empty();
  if (only_stacks && uses_.empty()) {
    if (launched_)
      warn_once("no capture", "SMMFORGE_CAPTURE wrote no file, as it met no product of blocks");
    return;
  }
  // Older releases can read the earlier formats, so the file names the first that holds it.
  const int format_without_sweeps = only_stacks ? 1 : 2;
  std::string bytes =
      text("smmforge capture {}\n", sweeps_.empty() ? format_without_sweeps : kCaptureFormat) +
      stack_lines();
  for (const auto& [key, alike] : products_) {
    bytes += text("product {} {:.0f}", key.first, alike.flops);
    for (const double count : alike.counts) bytes += text(" {:.0f}", count);
    bytes += '\n' + key.second;
  }
  for (const auto& [shape, flops] : batches_) bytes += text("batch {} {:.0f}\n", shape, flops);
  for (const auto& [kind, flops] : sweeps_) bytes += text("sweep {} {:.0f}\n", kind, flops);
  try {
    std::error_code shows_below;
    std::filesystem::create_directories(file_.parent_path(), shows_below);
    publish_file(file_, bytes + "end\n", 0644);
  } catch (const Failure& failure) {
    warn_once("capture", text("the capture is lost: {}", failure.what()));
  }
}

}  // namespace smmforge
