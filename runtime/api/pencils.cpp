// The C entry points of the pencil operations.
#include "generator/pencil/family.hpp"
#include "runtime/api/boundary.hpp"

namespace smmforge {
namespace {

using namespace pencil;

constexpr int kLongestAxis = 1 << 24;
constexpr double kMostPoints = 0x1p36;

// One call's arguments, checked as they are added.
class PencilCall {
 public:
  explicit PencilCall(const smmforge_pencils* pencils) {
    const auto given = read_struct(pencils, "pencils");
    type_ = checked_type(given.type);
    if (is_complex(type_)) refuse("a field is f32 or f64, not {}", name_of(type_));
    const int width = args.route.width = within(given.width, 8, 128, "width");
    args.route.order = static_cast<Order>(within(given.order, 0, 1, "order"));
    std::array<int, 3> valid{};
    std::array<int, 3> box{};
    for (int axis = 0; axis < 3; ++axis) {
      const int multiple = axis < 2 ? width : 1;
      valid[axis] = within(given.extent[axis], 1, kLongestAxis, "an extent");
      box[axis] = given.padded[axis] == 0
                      ? kernel::round_up(valid[axis], multiple)
                      : within(given.padded[axis], valid[axis], kLongestAxis, "a padded extent");
      if (box[axis] % multiple != 0) {
        refuse("the padded extent {} in {} is no multiple of the width {}", box[axis], "xyz"[axis],
               width);
      }
    }
    if (1.0 * box[0] * box[1] * box[2] > kMostPoints)
      refuse("a field may have at most 2^36 points");
    args.valid = {valid[0], valid[1], valid[2]};
    args.box = {box[0], box[1], box[2]};
  }

  int64_t points() const { return kernel::pencil::points_in(args.box); }

  static Layout layout(int32_t code, int last = SMMFORGE_PENCIL_C) {
    return static_cast<Layout>(within(code, SMMFORGE_PENCIL_X, last, "the layout"));
  }

  // What is written may overlap nothing else.
  void* array(const smmforge_context* context, const void* pointer, const char* name, bool written,
              int64_t length = 0) {
    check_array(required(context, "context"), pointer, type_, name);
    const Span mine{pointer, (length > 0 ? length : points()) * size_of(type_), name};
    for (int i = 0; i < count_; ++i) {
      if (written || written_[i]) check_apart(spans_[i], mine);
    }
    written_[count_] = written;
    spans_[count_++] = mine;
    return const_cast<void*>(pointer);
  }

  // Where the field is null, it is left out.
  void other(const smmforge_context* context, Layout its_layout, const void* field,
             const char* name, bool written) {
    if (field == nullptr) return;
    const int slot = args.others[0] == nullptr ? 0 : 1;
    args.route.others[slot] = its_layout;
    args.others[slot] = array(context, field, name, written);
  }

  Source run(const smmforge_context* context, Operation operation, Stream stream) const {
    return context->run(problem(operation, args.route, type_), args, stream, 0);
  }

  Arguments args{};

 private:
  Type type_;
  std::array<Span, 3> spans_{};
  std::array<bool, 3> written_{};
  int count_ = 0;
};

}  // namespace
}  // namespace smmforge

smmforge_status smmforge_pencil_size(const smmforge_pencils* pencils, int64_t* size) {
  using namespace smmforge;
  return guarded([&] { required(size, "size") = PencilCall(pencils).points(); });
}

smmforge_status smmforge_pencil_reorder(smmforge_context* context, const smmforge_pencils* pencils,
                                        int32_t from, int32_t to, const void* in, void* out,
                                        void* stream, smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    PencilCall call(pencils);
    call.args.route.home = PencilCall::layout(from);
    call.args.route.others[0] = PencilCall::layout(to);
    call.args.home = call.array(context, in, "in", false);
    call.args.others[0] = call.array(context, out, "out", true);
    report(source, call.run(context, Operation::kCopy, stream));
  });
}

smmforge_status smmforge_pencil_split(smmforge_context* context, const smmforge_pencils* pencils,
                                      int32_t from, const void* in, void* y, void* z, void* stream,
                                      smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    PencilCall call(pencils);
    call.args.route.home = PencilCall::layout(from);
    call.args.home = call.array(context, in, "in", false);
    if (y == nullptr || z == nullptr) refuse("y or z is NULL");
    call.other(context, Layout::kY, y, "y", true);
    call.other(context, Layout::kZ, z, "z", true);
    report(source, call.run(context, Operation::kCopy, stream));
  });
}

smmforge_status smmforge_pencil_sum(smmforge_context* context, const smmforge_pencils* pencils,
                                    void* x, const void* y, const void* z, void* stream,
                                    smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    PencilCall call(pencils);
    call.args.route.home = Layout::kX;
    call.args.home = call.array(context, x, "x", true);
    if (y == nullptr && z == nullptr) refuse("both y and z are NULL");
    call.other(context, Layout::kY, y, "y", false);
    call.other(context, Layout::kZ, z, "z", false);
    report(source, call.run(context, Operation::kAdd, stream));
  });
}

smmforge_status smmforge_pencil_axpby(smmforge_context* context, const smmforge_pencils* pencils,
                                      double alpha, const void* x, double beta, void* y,
                                      void* stream, smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    PencilCall call(pencils);
    call.args.alpha = alpha;
    call.args.beta = beta;
    call.args.others[0] = call.array(context, x, "x", false);
    call.args.home = call.array(context, y, "y", true);
    report(source, call.run(context, Operation::kAxpby, stream));
  });
}

smmforge_status smmforge_pencil_dot(smmforge_context* context, const smmforge_pencils* pencils,
                                    int32_t layout, const void* x, const void* y, double* result,
                                    void* stream, smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    PencilCall call(pencils);
    call.args.route.home = PencilCall::layout(layout);
    call.args.home = call.array(context, x, "x", false);
    call.args.others[0] = call.array(context, y, "y", false);
    check_array(*context, call.args.result = result, Type::kF64, "result");
    const Extent valid = call.args.valid;
    const int64_t parts = context->on_gpu() ? tiles_in(valid, kernel::pencil::kDotTile) : valid.z;
    const Buffer sums = context->backend->allocate(parts * sizeof(double), Life::kCall, stream);
    call.args.sums = sums.as<double>();
    report(source, call.run(context, Operation::kDot, stream));
    call.run(context, Operation::kTotal, stream);
  });
}

smmforge_status smmforge_pencil_halo(smmforge_context* context, const smmforge_pencils* pencils,
                                     int32_t layout, int64_t depth, const void* in, void* start,
                                     void* end, void* stream, smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    PencilCall call(pencils);
    const Layout lines = call.args.route.home = PencilCall::layout(layout, SMMFORGE_PENCIL_Z);
    call.args.depth = within(depth, 1, along(lines, call.args.valid), "depth");
    const int64_t length = halo_length(lines, call.args.box, call.args.depth);
    call.args.home = call.array(context, in, "in", false);
    call.args.others[0] = call.array(context, start, "start", true, length);
    call.args.others[1] = call.array(context, end, "end", true, length);
    report(source, call.run(context, Operation::kHalo, stream));
  });
}
