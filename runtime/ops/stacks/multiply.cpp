#include "runtime/ops/stacks/multiply.hpp"

#include <algorithm>
#include <cstring>

#include "generator/sort_stack/family.hpp"
#include "runtime/core/capture/capture.hpp"
#include "runtime/ops/validate.hpp"

namespace smmforge::ops {
namespace {

// The CPU back end always adds in stack order.
smm::Sum sum_in(const Context& context, bool sorted = false) {
  if (!context.on_gpu()) return smm::Sum::kAtomic;
  if (sorted) return smm::Sum::kRuns;
  return context.settings.deterministic ? smm::Sum::kOrdered : smm::Sum::kAtomic;
}

smm::Shape shape_of(const Context& context, const UniformStack& stack) {
  return {.m = within(stack.m, 0, smm::kLargestSide, "m"),
          .n = within(stack.n, 0, smm::kLargestSide, "n"),
          .k = within(stack.k, 0, smm::kLargestSide, "k"),
          .type = stack.type,
          .b_transposed = stack.b_transposed,
          .sum = sum_in(context, stack.in_runs)};
}

// Without the operands.
smm::Arguments arguments_of(const UniformStack& stack, const smm::Shape& shape) {
  return {.stack = stack.entries,
          .count = within(stack.count, 0, kMostEntries, "count"),
          .stride = 3,
          .index_base = within(stack.index_base, 0, 1, "index_base"),
          .m = shape.m,
          .n = shape.n,
          .k = shape.k,
          .transpose_limit = shape.b_transposed ? smm::kAlwaysTransposed : smm::kNeverTransposed};
}

// Without the operands, the stack and the bounds on its sizes.
smm::Arguments arguments_of(const MixedStack& stack) {
  return {.count = within(stack.count, 0, kMostEntries, "count"),
          .stride = within(stack.stride, kTaskInts, 1024, "stride"),
          .index_base = within(stack.index_base, 0, 1, "index_base"),
          .mixed = 1,
          .transpose_limit = within(std::min<int64_t>(stack.transpose_limit, smm::kLargestSide), 0,
                                    smm::kLargestSide, "transpose_limit")};
}

void set_operands(const Context& context, const StackOperands& operands, Type type,
                  smm::Arguments& args) {
  check_array(context, args.a = operands.a, type, "a");
  check_array(context, args.b = operands.b, type, "b");
  check_array(context, args.c = operands.c, type, "c");
  args.alpha_re = operands.alpha.real();
  args.alpha_im = operands.alpha.imag();
}

// What SMMFORGE_CHECK and SMMFORGE_CAPTURE ask for. `on_host` is a copy of the stack, or null.
void inspect(const Context& context, Type type, const smm::Arguments& args, const int* on_host,
             Stream stream) {
  Backend& backend = *context.backend;
  if (context.settings.check && (on_host != nullptr || !backend.is_capturing(stream)))
    check_entries(context, type, args, on_host, lengths_at(context, args, type, stream), stream);
  if (!context.capture) return;
  context.capture->add(type, args, on_host, [&](int count) {
    if (backend.is_capturing(stream)) return std::vector<int>();
    return entries_on_host(context, args, on_host, count, stream);
  });
}

// An ordered sum needs its stack sorted by C, which is done here a piece at a time.
Source launch_stack(const Context& context, const smm::Shape& shape, const smm::Arguments& args,
                    double flops, Stream stream) {
  if (shape.sum != smm::Sum::kOrdered) return context.run(shape.problem(), args, stream, flops);
  using kernel::sort_stack::Bounds;
  using kernel::sort_stack::kMostTiles;
  const int width = args.mixed != 0 ? kTaskInts : 3;
  const int most = std::min(args.count, kernel::sort_stack::kTile * kMostTiles);
  const Buffer scratch = context.backend->allocate(
      kMostTiles * sizeof(Bounds) + sizeof(int) * most * width, Life::kCall, stream);
  auto* const sorted = reinterpret_cast<int*>(scratch.as<Bounds>() + kMostTiles);
  Source source{};
  for (int first = 0; first < args.count; first += most) {
    smm::Arguments piece = args;
    piece.stack = sorted;
    piece.stride = width;
    piece.count = std::min(most, args.count - first);
    const sort_stack::Arguments sorting{.input = args.stack + int64_t{first} * args.stride,
                                        .output = sorted,
                                        .bounds = scratch.as<Bounds>(),
                                        .count = piece.count,
                                        .stride = args.stride,
                                        .width = width};
    for (const auto& step : sort_stack::family().steps())
      context.backend->launch(step, sorting, stream);
    source = context.run(shape.problem(), piece, stream, flops * piece.count / args.count);
  }
  return source;
}

// Reads the tasks' sizes, and packs the tasks for an upload on the way.
class TaskScan {
 public:
  TaskScan(const int32_t* tasks, int stride) : tasks_(tasks), stride_(stride) {}

  void read(size_t first, size_t count, int32_t* packed) {
    std::array<uint32_t, 3> most = largest_;
    uint64_t products = 0;
    for (size_t i = 0; i < count; ++i) {
      const int32_t* task = tasks_ + (first + i) * stride_;
      if (packed != nullptr) std::memcpy(packed + i * kTaskInts, task, kTaskInts * sizeof(int32_t));
      for (int side = 0; side < 3; ++side) most[side] = std::max<uint32_t>(most[side], task[side]);
      products += uint64_t{1} * task[0] * task[1] * task[2];
    }
    for (const uint32_t side : most) {
      within(static_cast<int32_t>(side), 0, smm::kLargestSide, "a size in tasks");
    }
    largest_ = most;
    products_ += static_cast<double>(products);
  }

  int largest(int side) const { return static_cast<int>(largest_.at(side)); }
  double flops(Type type) const { return products_ * smm::Shape{1, 1, 1, type}.flops(); }

 private:
  const int32_t* tasks_;
  size_t stride_;
  std::array<uint32_t, 3> largest_{};
  double products_ = 0;
};

}  // namespace

Source multiply_stack(const Context& context, const UniformStack& stack,
                      const StackOperands& operands, Stream stream) {
  const smm::Shape shape = shape_of(context, stack);
  smm::Arguments args = arguments_of(stack, shape);
  if (args.count == 0 || shape.flops() == 0 || operands.alpha == 0.0) return Source::kGeneric;
  check_indices(stack.entries, "stack");
  set_operands(context, operands, shape.type, args);
  inspect(context, shape.type, args, nullptr, stream);
  return launch_stack(context, shape, args, shape.flops() * args.count, stream);
}

Source multiply_stack(const Context& context, const MixedStack& stack,
                      const StackOperands& operands, Stream stream) {
  smm::Arguments args = arguments_of(stack);
  if (args.count == 0 || operands.alpha == 0.0) return Source::kGeneric;
  check_indices(stack.tasks, "tasks");
  set_operands(context, operands, stack.type, args);

  TaskScan scan(stack.tasks, args.stride);
  Buffer uploaded;
  args.stack = context.on_gpu() ? stack.device_tasks : stack.tasks;
  if (args.stack == nullptr) {
    constexpr size_t kTaskBytes = kTaskInts * sizeof(int32_t);
    uploaded = context.backend->allocate(kTaskBytes * args.count, Life::kCall, stream);
    const Fill pack = [&](void* to, size_t first, size_t some) {
      scan.read(first, some, static_cast<int32_t*>(to));
    };
    context.backend->upload(uploaded.as(), args.count, kTaskBytes, pack, stream);
  } else {
    scan.read(0, args.count, nullptr);
  }
  if (scan.flops(stack.type) == 0) return Source::kGeneric;
  args.m = scan.largest(0);
  args.n = scan.largest(1);
  args.k = scan.largest(2);
  inspect(context, stack.type, args, stack.tasks, stream);
  if (args.stack == nullptr) {
    args.stack = uploaded.as<int>();
    args.stride = kTaskInts;
  }
  const smm::Shape shape{.type = stack.type, .sum = sum_in(context)};
  return launch_stack(context, shape, args, scan.flops(stack.type), stream);
}

Source prepare_stack(const Context& context, const UniformStack& stack, Stream stream) {
  const smm::Shape shape = shape_of(context, stack);
  if (shape.flops() == 0) return Source::kGeneric;
  if (shape.sum == smm::Sum::kOrdered) {
    for (const auto& step : sort_stack::family().steps()) context.backend->prepare(step, stream);
  }
  return context.backend->prepare(shape.problem(), stream).source;
}

void check_stack(const Context& context, const UniformStack& stack, const BufferLengths& lengths,
                 Stream stream, const StackOperands& operands) {
  smm::Arguments args = arguments_of(stack, shape_of(context, stack));
  if (args.count == 0) return;
  check_indices(stack.entries, "stack");
  std::tie(args.a, args.b, args.c) = std::tuple(operands.a, operands.b, operands.c);
  check_entries(context, stack.type, args, nullptr, lengths, stream);
}

void check_stack(const Context& context, const MixedStack& stack, const BufferLengths& lengths,
                 const StackOperands& operands) {
  smm::Arguments args = arguments_of(stack);
  std::tie(args.a, args.b, args.c) = std::tuple(operands.a, operands.b, operands.c);
  if (args.count == 0) return;
  check_indices(stack.tasks, "tasks");
  TaskScan(stack.tasks, args.stride).read(0, args.count, nullptr);
  check_entries(context, stack.type, args, stack.tasks, lengths, nullptr);
}

}  // namespace smmforge::ops
