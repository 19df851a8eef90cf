#include "runtime/ops/batch/batch.hpp"

#include "generator/smm/family.hpp"
#include "runtime/ops/validate.hpp"

namespace smmforge::ops {
namespace {

// C' = B' * A', on the same memory.
batch::Arguments mirrored(const batch::Arguments& args) {
  const auto turned = [](batch::Strides s) { return batch::Strides{s.matrix, s.across, s.down}; };
  return {.a = args.b,
          .b = args.a,
          .c = args.c,
          .a_strides = turned(args.b_strides),
          .b_strides = turned(args.a_strides),
          .c_strides = turned(args.c_strides),
          .count = args.count,
          .m = args.n,
          .n = args.m,
          .k = args.k};
}

}  // namespace

Source multiply_batch(const Context& context, const Batch& given, const void* a, const void* b,
                      void* c, Stream stream) {
  batch::Arguments args{.a = a,
                        .b = b,
                        .c = c,
                        .a_strides = given.a,
                        .b_strides = given.b,
                        .c_strides = given.c,
                        .count = within(given.count, 0, kMostEntries, "count"),
                        .m = within(given.m, 0, smm::kLargestSide, "m"),
                        .n = within(given.n, 0, smm::kLargestSide, "n"),
                        .k = within(given.k, 0, smm::kLargestSide, "k")};
  const auto checked = [&](const void* data, batch::Strides s, int rows, int cols, const char* name,
                           bool written = false) {
    std::array axes{Axis{args.count, s.matrix}, Axis{rows, s.down}, Axis{cols, s.across}};
    const Span span = span_of(data, given.type, axes, name, written);
    if (span.bytes > 0) check_array(context, data, given.type, name);
    return span;
  };
  const Span result = checked(c, given.c, args.m, args.n, "c", true);
  if (result.bytes == 0) return Source::kGeneric;
  check_apart(checked(a, given.a, args.m, args.k, "a"), result);
  check_apart(checked(b, given.b, args.k, args.n, "b"), result);
  if (args.m > 1 && args.n > 1 && std::abs(given.c.down) < std::abs(given.c.across))
    args = mirrored(args);
  return context.run(batch::problem(args.m, args.n, args.k, given.type), args, stream,
                     multiply_add_flops(given.type) * args.count * args.m * args.n * args.k);
}

}  // namespace smmforge::ops
