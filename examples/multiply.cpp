// C += A0 * B0 + A1 * B1 with 2 x 2 blocks, on the CPU. For a GPU, make the context with
// SMMFORGE_BACKEND_CUDA and pass device pointers and a stream.
#include <cstdio>
#include <smmforge.hpp>
#include <vector>

int main() try {
  const std::vector<double> a{1, 2, 3, 4, 5, 6, 7, 8};  // two column-major blocks
  const std::vector<double> b{1, 0, 0, 1, 2, 0, 0, 2};
  std::vector<double> c(4);
  const std::vector<int32_t> stack{0, 0, 0, 4, 4, 0};  // offsets into a, b and c

  const smmforge::Context context(SMMFORGE_BACKEND_CPU);
  const smmforge::Product<double> product{2, 2, 2};
  const smmforge_source source =
      context.multiply_stack(product, stack.data(), 2, a.data(), b.data(), c.data());

  std::printf("C = [%g %g; %g %g], %s parameters\n", c[0], c[2], c[1], c[3],
              smmforge_source_name(source));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
