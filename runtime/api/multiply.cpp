// The C entry points of the stack multiply.
#include <algorithm>
#include <cstring>

#include "generator/smm/family.hpp"
#include "generator/sort_stack/family.hpp"
#include "runtime/api/boundary.hpp"
#include "runtime/api/checks.hpp"
#include "runtime/core/capture/capture.hpp"

namespace smmforge {
namespace {

constexpr int kTaskInts = 6;

// The CPU back end always adds in stack order.
bool must_order(const smmforge_context& context) {
  return context.settings.deterministic && context.on_gpu();
}

smm::Shape checked_shape(const smmforge_context& context, const smmforge_product& product) {
  return {within(product.m, 0, smm::kLargestSide, "m"),
          within(product.n, 0, smm::kLargestSide, "n"),
          within(product.k, 0, smm::kLargestSide, "k"),
          checked_type(product.type),
          within(product.b_layout, 0, 1, "b_layout") == SMMFORGE_B_TRANSPOSED,
          must_order(context)};
}

// Everything but the stack and the sizes.
template <class Description>
smm::Arguments arguments_of(const Description& given, int64_t count, const void* a, const void* b,
                            void* c) {
  const std::complex<double> alpha = scalar_at(given.alpha, checked_type(given.type), 1);
  smm::Arguments args{};
  args.a = a;
  args.b = b;
  args.c = c;
  args.alpha_re = alpha.real();
  args.alpha_im = alpha.imag();
  args.count = within(count, 0, kMostEntries, "count");
  args.index_base = within(given.index_base, 0, 1, "index_base");
  return args;
}

smm::Arguments uniform_arguments(const smmforge_product& given, const smm::Shape& shape,
                                 const int32_t* stack, int64_t count, const void* a, const void* b,
                                 void* c) {
  smm::Arguments args = arguments_of(given, count, a, b, c);
  args.stack = stack;
  args.stride = 3;
  args.m = shape.m;
  args.n = shape.n;
  args.k = shape.k;
  args.transpose_limit = shape.b_transposed ? smm::kAlwaysTransposed : smm::kNeverTransposed;
  return args;
}

smm::Arguments mixed_arguments(const smmforge_mixed& given, int64_t count, const void* a,
                               const void* b, void* c) {
  smm::Arguments args = arguments_of(given, count, a, b, c);
  args.mixed = 1;
  args.stride = given.stride == 0 ? kTaskInts : within(given.stride, kTaskInts, 1024, "stride");
  args.transpose_limit = within(std::min<int64_t>(given.transpose_limit, smm::kLargestSide), 0,
                                smm::kLargestSide, "transpose_limit");
  return args;
}

void check_operands(const smmforge_context& context, const smm::Arguments& args, Type type) {
  check_array(context, args.a, type, "a");
  check_array(context, args.b, type, "b");
  check_array(context, args.c, type, "c");
}

// An owned shape needs its stack sorted by C, which is done here a piece at a time.
Source multiply(const smmforge_context& context, const smm::Shape& shape,
                const smm::Arguments& args, double flops, Stream stream) {
  if (!shape.owned) return context.run(shape.problem(), args, stream, flops);
  using namespace kernel::sort_stack;
  const int width = args.mixed != 0 ? kTaskInts : 3;
  const int most = std::min(args.count, kTile * kMostTiles);
  const Buffer scratch = context.backend->allocate(
      kMostTiles * sizeof(Bounds) + sizeof(int) * most * width, Life::kCall, stream);
  auto* const sorted = reinterpret_cast<int*>(scratch.as<Bounds>() + kMostTiles);
  Source source{};
  for (int first = 0; first < args.count; first += most) {
    smm::Arguments piece = args;
    piece.stack = sorted;
    piece.stride = width;
    piece.count = std::min(most, args.count - first);
    const sort_stack::Arguments sorting{args.stack + int64_t{first} * args.stride,
                                        sorted,
                                        scratch.as<Bounds>(),
                                        piece.count,
                                        args.stride,
                                        width};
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
}  // namespace smmforge

smmforge_status smmforge_multiply_stack(smmforge_context* context, const smmforge_product* product,
                                        const int32_t* stack, int64_t count, const void* a,
                                        const void* b, void* c, void* stream,
                                        smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    const auto given = read_struct(product, "product");
    const smm::Shape shape = checked_shape(required(context, "context"), given);
    const smm::Arguments args = uniform_arguments(given, shape, stack, count, a, b, c);
    if (count == 0 || shape.flops() == 0) return report(source, Source::kGeneric);
    check_indices(stack, "stack");
    check_operands(*context, args, shape.type);
    if (context->settings.check && !context->backend->is_capturing(stream)) {
      check_entries(*context, args, nullptr, lengths_at(*context, args, shape.type, stream),
                    stream);
    }
    if (context->capture)
      context->capture->add(shape.type, args, nullptr, *context->backend, stream);
    report(source, multiply(*context, shape, args, shape.flops() * args.count, stream));
  });
}

smmforge_status smmforge_prepare_stack(smmforge_context* context, const smmforge_product* product,
                                       void* stream, smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    const auto shape = checked_shape(required(context, "context"), read_struct(product, "product"));
    if (shape.flops() == 0) return report(source, Source::kGeneric);
    if (shape.owned) {
      for (const auto& step : sort_stack::family().steps()) context->backend->prepare(step, stream);
    }
    report(source, context->backend->prepare(shape.problem(), stream).source);
  });
}

smmforge_status smmforge_multiply_mixed(smmforge_context* context, const smmforge_mixed* mixed,
                                        const int32_t* tasks, int64_t count, const void* a,
                                        const void* b, void* c, void* stream,
                                        smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    Backend& backend = *required(context, "context").backend;
    const auto given = read_struct(mixed, "mixed");
    const smm::Shape shape{.type = checked_type(given.type), .owned = must_order(*context)};
    smm::Arguments args = mixed_arguments(given, count, a, b, c);
    report(source, Source::kGeneric);
    if (count == 0) return;
    check_indices(tasks, "tasks");
    check_operands(*context, args, shape.type);

    TaskScan scan(tasks, args.stride);
    Buffer uploaded;
    args.stack = context->on_gpu() ? given.device_tasks : tasks;
    if (args.stack == nullptr) {
      constexpr size_t kTaskBytes = kTaskInts * sizeof(int32_t);
      uploaded = backend.allocate(kTaskBytes * count, Life::kCall, stream);
      const Fill pack = [&](void* to, size_t first, size_t some) {
        scan.read(first, some, static_cast<int32_t*>(to));
      };
      backend.upload(uploaded.as(), count, kTaskBytes, pack, stream);
    } else {
      scan.read(0, count, nullptr);
    }
    if (scan.flops(shape.type) == 0) return;
    args.m = scan.largest(0);
    args.n = scan.largest(1);
    args.k = scan.largest(2);
    if (context->settings.check)
      check_entries(*context, args, tasks, lengths_at(*context, args, shape.type, stream), stream);
    if (context->capture) context->capture->add(shape.type, args, tasks, backend, stream);
    if (args.stack == nullptr) {
      args.stack = uploaded.as<int>();
      args.stride = kTaskInts;
    }
    report(source, multiply(*context, shape, args, scan.flops(shape.type), stream));
  });
}

smmforge_status smmforge_check_stack(smmforge_context* context, const smmforge_product* product,
                                     const int32_t* stack, int64_t count, int64_t a_length,
                                     int64_t b_length, int64_t c_length, void* stream) {
  using namespace smmforge;
  return guarded([&] {
    const auto given = read_struct(product, "product");
    const smm::Shape shape = checked_shape(required(context, "context"), given);
    const smm::Arguments args =
        uniform_arguments(given, shape, stack, count, nullptr, nullptr, nullptr);
    if (count == 0) return;
    check_indices(stack, "stack");
    check_entries(*context, args, nullptr, {a_length, b_length, c_length}, stream);
  });
}

smmforge_status smmforge_check_mixed(smmforge_context* context, const smmforge_mixed* mixed,
                                     const int32_t* tasks, int64_t count, int64_t a_length,
                                     int64_t b_length, int64_t c_length) {
  using namespace smmforge;
  return guarded([&] {
    const smm::Arguments args =
        mixed_arguments(read_struct(mixed, "mixed"), count, nullptr, nullptr, nullptr);
    if (count == 0) return;
    check_indices(tasks, "tasks");
    TaskScan(tasks, args.stride).read(0, count, nullptr);
    check_entries(required(context, "context"), args, tasks, {a_length, b_length, c_length},
                  nullptr);
  });
}
