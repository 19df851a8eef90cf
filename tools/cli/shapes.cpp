#include <map>

#include "generator/core/error.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"

namespace smmforge::cli {

int run_shapes(const Common& common) {
  std::map<std::array<int, 3>, double> totals;
  double sum = 0;
  for (const Input& input : common.read_inputs()) {
    if (input.matrix) refuse("{} is a matrix, and holds no shapes of products", input.matrix->name);
    for (const ShapeUse& use : input.products()) {
      if (use.m == 0) continue;  // the shapes inside are listed too
      const double flops = use.flops > 0 ? use.flops : smm::Shape{use.m, use.n, use.k}.flops();
      totals[{use.m, use.n, use.k}] += flops;
      sum += flops;
    }
  }
  std::vector<std::pair<std::array<int, 3>, double>> rows(totals.begin(), totals.end());
  std::ranges::stable_sort(rows, std::greater{}, [](const auto& row) { return row.second; });
  Json shapes = Json::array();
  if (!common.json)
    print_line(text("{:<16} {:>10} {:>7} {:>7}", "shape", "flops", "share", "so far"));
  double so_far = 0;
  for (const auto& [s, flops] : rows) {
    const Json count = flops < 0x1p64 ? Json(static_cast<uint64_t>(flops)) : Json(flops);
    shapes.push_back({{"m", s[0]}, {"n", s[1]}, {"k", s[2]}, {"flops", count}});
    so_far += flops;
    if (common.json) continue;
    print_line(text("{:<16} {:10.3e} {:6.1f}% {:6.1f}%", joined(s, "x"), flops, 100 * flops / sum,
                    100 * so_far / sum));
  }
  if (common.json) print_json({{"shapes", shapes}});
  return 0;
}

}  // namespace smmforge::cli
