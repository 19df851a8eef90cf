// The C entry points of the pencil operations.
#include "runtime/ops/pencils/pencils.hpp"

#include "runtime/api/boundary.hpp"

namespace smmforge {
namespace {

ops::PencilGrid grid_of(const smmforge_pencils* pencils) {
  const auto given = read_struct(pencils, "pencils");
  return {.type = checked_type(given.type),
          .order = static_cast<pencil::Order>(within(given.order, 0, 1, "order")),
          .width = given.width,
          .extent = std::to_array(given.extent),
          .padded = std::to_array(given.padded)};
}

pencil::Layout layout_of(int32_t code, int last = SMMFORGE_PENCIL_C) {
  return static_cast<pencil::Layout>(within(code, SMMFORGE_PENCIL_X, last, "the layout"));
}

}  // namespace
}  // namespace smmforge

smmforge_status smmforge_pencil_size(const smmforge_pencils* pencils, int64_t* size) {
  using namespace smmforge;
  return guarded([&] { required(size, "size") = ops::pencil_size(grid_of(pencils)); });
}

smmforge_status smmforge_pencil_reorder(smmforge_context* context, const smmforge_pencils* pencils,
                                        int32_t from, int32_t to, const void* in, void* out,
                                        void* stream, smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    report(source, ops::pencil_reorder(required(context, "context"), grid_of(pencils),
                                       layout_of(from), layout_of(to), in, out, stream));
  });
}

smmforge_status smmforge_pencil_split(smmforge_context* context, const smmforge_pencils* pencils,
                                      int32_t from, const void* in, void* y, void* z, void* stream,
                                      smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    report(source, ops::pencil_split(required(context, "context"), grid_of(pencils),
                                     layout_of(from), in, y, z, stream));
  });
}

smmforge_status smmforge_pencil_sum(smmforge_context* context, const smmforge_pencils* pencils,
                                    void* x, const void* y, const void* z, void* stream,
                                    smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    report(source,
           ops::pencil_sum(required(context, "context"), grid_of(pencils), x, y, z, stream));
  });
}

smmforge_status smmforge_pencil_axpby(smmforge_context* context, const smmforge_pencils* pencils,
                                      double alpha, const void* x, double beta, void* y,
                                      void* stream, smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    report(source, ops::pencil_axpby(required(context, "context"), grid_of(pencils), alpha, x, beta,
                                     y, stream));
  });
}

smmforge_status smmforge_pencil_dot(smmforge_context* context, const smmforge_pencils* pencils,
                                    int32_t layout, const void* x, const void* y, double* result,
                                    void* stream, smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    report(source, ops::pencil_dot(required(context, "context"), grid_of(pencils),
                                   layout_of(layout), x, y, result, stream));
  });
}

smmforge_status smmforge_pencil_halo(smmforge_context* context, const smmforge_pencils* pencils,
                                     int32_t layout, int64_t depth, const void* in, void* start,
                                     void* end, void* stream, smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    report(source,
           ops::pencil_halo(required(context, "context"), grid_of(pencils),
                            layout_of(layout, SMMFORGE_PENCIL_Z), depth, in, start, end, stream));
  });
}
