// A preload that goes before smmforge's. For each of CP2K's products it makes a few more, on a copy
// of C, with random limits, betas and filters. SMMFORGE_VERIFY then compares them with DBCSR's.
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <tuple>

namespace {

constexpr void* kAbsent = nullptr;

template <class... Arguments>
void call_dbcsr(const std::string& name, Arguments... arguments) {
  void* const procedure = dlsym(RTLD_NEXT, ("__dbcsr_api_MOD_dbcsr_" + name).c_str());
  reinterpret_cast<void (*)(Arguments...)>(procedure)(arguments...);
}

struct Facts {
  explicit Facts(void* matrix) {
    std::array<void*, 23> wanted{};
    wanted[2] = &rows;
    wanted[3] = &cols;
    wanted[20] = &symmetry;
    std::apply([&](auto... each) { call_dbcsr("get_info", matrix, each..., size_t{0}, size_t{1}); },
               wanted);
  }

  int rows = 0;
  int cols = 0;
  char symmetry = 0;
};

// All ranks draw the same numbers.
int draw(int least, int most) {
  static std::mt19937 random(5);
  return std::uniform_int_distribution(least, most)(random);
}

}  // namespace

extern "C" void __dbcsr_api_MOD_dbcsr_multiply_d(const char* op_a, const char* op_b,
                                                 const double* alpha, void* a, void* b,
                                                 const double* beta, void* c, int* first_row,
                                                 int* last_row, int* first_col, int* last_col,
                                                 int* first_k, int* last_k, const int* retain,
                                                 const double* filter, int64_t* flop,
                                                 size_t /*length*/, size_t /*length*/) {
  call_dbcsr("multiply_d", op_a, op_b, alpha, a, b, beta, c, first_row, last_row, first_col,
             last_col, first_k, last_k, retain, filter, flop, size_t{1}, size_t{1});
  const Facts left(a);
  const Facts result(c);
  const std::array sides{result.rows, result.cols, *op_a == 'N' ? left.cols : left.rows};
  for (int trial = 0; trial < 4 && std::ranges::min(sides) > 0; ++trial) {
    std::array<int, 6> lines{};
    std::array<int*, 6> limits{};
    for (size_t i = result.symmetry == 'N' ? 0 : 4; i < lines.size(); ++i) {
      lines.at(i) = draw(i % 2 == 0 ? 1 : lines.at(i - 1), sides.at(i / 2));
      if (draw(0, 1) == 0) limits.at(i) = &lines.at(i);
    }
    const double own_beta = draw(0, 2) / 2.0;
    const int own_retain = draw(0, 1);
    const double own_filter = 1e-9;
    std::array<uint64_t, 512> copy{};
    call_dbcsr("copy", &copy, c, kAbsent, kAbsent, kAbsent, kAbsent, kAbsent, size_t{0}, size_t{0});
    call_dbcsr("multiply_d", op_a, op_b, alpha, a, b, &own_beta, &copy, limits[0], limits[1],
               limits[2], limits[3], limits[4], limits[5], &own_retain,
               draw(0, 1) == 0 ? &own_filter : nullptr, kAbsent, size_t{1}, size_t{1});
    call_dbcsr("release", &copy);
  }
}
