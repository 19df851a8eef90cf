#include "generator/pencil/family.hpp"

#include <algorithm>

#include "generator/core/error.hpp"
#include "generator/core/sources.hpp"

namespace smmforge::pencil {
namespace {

using namespace kernel::pencil;

constexpr std::array<std::string_view, 6> kOperationNames{"copy", "add", "axpby",
                                                          "halo", "dot", "total"};
constexpr std::array<Field, 7> kPencilFields{{{"operation", kOperationNames},
                                              {"home", kLayoutNames},
                                              {"first", kLayoutNames},
                                              {"second", kLayoutNames},
                                              {"order", kOrderNames},
                                              {"width"},
                                              {"type", kTypeNames}}};

// A variant by name. The operations that have no tile use `k` as the loads that a thread unrolls.
struct Kernel {
  explicit Kernel(const Variant& variant)
      : values(variant.problem.values),
        tile{variant.config[0], variant.config[1], variant.config[2], variant.config[3],
             variant.config[4]} {}

  Operation operation() const { return static_cast<Operation>(values[0]); }
  Type type() const { return static_cast<Type>(values[6]); }
  bool moves() const { return operation() <= Operation::kAdd; }
  int stage_bytes() const { return (tile.i + 1) * tile.j * tile.k * size_of(type()); }

  std::string route() const {
    return text("Route{{Order{{{}}}, {}, Layout{{{}}}, {{Layout{{{}}}, Layout{{{}}}}}}}", values[4],
                values[5], values[1], values[2], values[3]);
  }

  std::array<int, 8> values;
  Tile tile;
};

class PencilFamily final : public FamilyOf<Arguments> {
 public:
  std::string_view name() const override { return "pencil"; }
  std::span<const Field> fields() const override { return kPencilFields; }

  std::vector<Tunable> tunables(const Problem& problem, const DeviceInfo& device) const override {
    if (device.is_cpu()) return {};
    std::array<std::vector<int>, 5> values{{{1}, {1}, {1}, {256, 128, 512}, {1}}};
    const Kernel kernel({problem});
    if (kernel.moves()) values = {{{32, 64}, {32, 64}, {1, 2, 4}, {256, 128, 512}, {1, 4, 16, 64}}};
    if (kernel.operation() == Operation::kAxpby) values[2] = {4, 1, 2, 8};
    if (kernel.operation() == Operation::kDot)
      values = {{{1}, {1}, {8, 16}, {kDotTile.threads}, {1}}};
    if (kernel.operation() == Operation::kTotal) values[3] = {1024};
    return {{{"tile_i"}, values[0]},
            {{"tile_j"}, values[1]},
            {{"tile_k"}, values[2]},
            {{"threads"}, values[3]},
            {{"planes"}, values[4]}};
  }

  std::optional<std::string_view> conflict(const Variant& variant,
                                           const DeviceInfo& device) const override {
    const Kernel kernel(variant);
    if (device.is_cpu() || !kernel.moves()) return std::nullopt;
    const int bytes = kernel.tile.i * kernel.tile.j * kernel.tile.k / kernel.tile.threads *
                      size_of(kernel.type());
    if (bytes > 64) return "too many registers";
    return kernel.stage_bytes() > device.shared_bytes ? std::optional("too much shared memory")
                                                      : std::nullopt;
  }

  Config heuristic(const Problem& problem, CallSize /*call_size*/,
                   const DeviceInfo& device) const override {
    if (device.is_cpu()) return {};
    const Kernel kernel({problem});
    if (kernel.moves()) {
      // Z has consecutive planes side by side.
      const auto layouts = std::span(problem.values).subspan(1, 3);
      const bool z = std::ranges::count(layouts, static_cast<int>(Layout::kZ)) > 0;
      return {32, 32, is_double(kernel.type()) ? 1 : 2, 256, z ? 16 : 1};
    }
    const std::vector<Tunable> offered = tunables(problem, device);
    return {1, 1, offered[2].values[0], offered[3].values[0], 1};
  }

  Variant generic(const Problem& problem, const DeviceInfo& device) const override {
    const Kernel kernel({problem});
    return Family::generic(pencil::problem(kernel.operation(), {}, kernel.type()), device);
  }

  Program program(const Variant& variant) const override {
    const Kernel kernel(variant);
    const auto [i, j, k, threads, planes] = kernel.tile;
    const std::string_view type = name_of(kernel.type());
    const std::array functions{
        text("move_tile<{}, {}, {}, Tile{{{}, {}, {}, {}, {}}}>", type,
             kernel.operation() == Operation::kAdd, kernel.route(), i, j, k, threads, planes),
        text("axpby<{}, {}, {}>", type, threads, k), text("pack_halo<{}, {}>", type, threads),
        text("dot_tiles<{}, {}, {}>", type, kernel.route(), k), text("total_tiles<{}>", threads)};
    return make_program(
        "pencil", functions.at(std::max(kernel.values[0] - 1, 0)), threads,
        kernel.moves() ? kernel.stage_bytes() : kernel::kWarpSize * int{sizeof(double)});
  }

  Grid grid(const Variant& variant, Residency /*residency*/, const Arguments& args) const override {
    const Kernel kernel(variant);
    const int64_t each = int64_t{kernel.tile.threads} * kernel.tile.k;
    int64_t blocks = 1;
    if (kernel.moves()) blocks = tiles_in(args.box, kernel.tile);
    if (kernel.operation() == Operation::kAxpby)
      blocks = kernel::ceil_div<int64_t>(points_in(args.box), each);
    if (kernel.operation() == Operation::kDot) blocks = dot_tiles_in(args.valid);
    if (kernel.operation() == Operation::kHalo) {
      blocks = kernel::ceil_div<int64_t>(halo_length(args.route.home, args.box, args.depth), each);
    }
    return {static_cast<int>(blocks)};
  }

  // Half or twice the width is still near.
  double distance(const Problem& x, const Problem& y) const override {
    return Family::distance(x, y) / 2;
  }

  void run_on_cpu(const Variant& variant, const DeviceInfo& /*device*/, const Arguments& args,
                  ThreadPool& pool) const override {
    const Kernel kernel(variant);
    pencil::run_on_cpu(kernel.operation(), kernel.type(), args, pool);
  }
};

}  // namespace

const FamilyOf<Arguments>& family() {
  static const auto& instance = *new PencilFamily;
  return instance;
}

TypedProblem<Arguments> problem(Operation operation, const Route& route, Type type) {
  const Route kept = operation <= Operation::kAdd || operation == Operation::kDot ? route : Route{};
  const auto number = [](auto value) { return static_cast<int>(value); };
  return family().problem_with({number(operation), number(kept.home), number(kept.others[0]),
                                number(kept.others[1]), number(kept.order), kept.width,
                                number(operation == Operation::kTotal ? Type::kF64 : type)});
}

}  // namespace smmforge::pencil
