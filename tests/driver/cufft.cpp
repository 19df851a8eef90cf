// The stand-in for cuFFT, which shares the stand-in driver's library and queue. It transforms by
// the definition, one axis at a time, and spoils what the real one may spoil.
#include <cstring>
#include <numbers>

#include "tests/driver/libraries.hpp"

namespace standin {
namespace {

constexpr size_t kFftWorkspaceBytes = 256;
constexpr int kInvalidFftValue = 4;

struct FftPlan {
  bool allocates = true;
  std::array<int, 3> sides{};  // The first runs fastest.
  int kind = 0;
  void* workspace = nullptr;
  CUstream stream = nullptr;

  int points() const { return sides[0] * sides[1] * sides[2]; }
  int kept() const { return sides[0] / 2 + 1; }

  void transform(std::vector<std::complex<double>>& values, int sign) const {
    int stride = 1;
    for (const int side : sides) {
      std::vector<std::complex<double>> sums(values.size());
      for (int i = 0; i < points(); ++i) {
        const int m = i / stride % side;
        for (int k = 0; k < side; ++k)
          sums[i] += values[i + (k - m) * stride] *
                     std::polar(1.0, sign * 2 * std::numbers::pi * (m * k % side) / side);
      }
      values = sums;
      stride *= side;
    }
  }

  void forward(const double* field, std::complex<double>* half) const {
    std::vector<std::complex<double>> values(field, field + points());
    transform(values, -1);
    for (int i = 0; i < points(); ++i) {
      if (i % sides[0] < kept()) half[i / sides[0] * kept() + i % sides[0]] = values[i];
    }
  }

  void backward(std::complex<double>* half, double* field) const {
    std::vector<std::complex<double>> values(points());
    for (int i = 0; i < points(); ++i) {
      const int x = i % sides[0];
      const int row = i / sides[0];
      const int opposite = (sides[1] - row % sides[1]) % sides[1] +
                           (sides[2] - row / sides[1]) % sides[2] * sides[1];
      values[i] =
          x < kept() ? half[row * kept() + x] : std::conj(half[opposite * kept() + sides[0] - x]);
    }
    transform(values, 1);
    // The real library's result is not defined unless the coefficients are those of a real field.
    for (int i = 0; i < points(); ++i) field[i] = values[i].real() + values[i].imag();
    std::fill_n(half, points() / sides[0] * kept(), NAN);
  }
};

std::vector<FftPlan> fft_plans;

template <class Body>
int change_plan(const char* name, int handle, const Body& body) {
  return library_call(name, [&] {
    body(fft_plans.at(handle));
    return 0;
  });
}

template <class Body>
int execute_plan(const char* name, int handle, int kind, const void* field, const Body& body) {
  return library_call(name, [&] {
    const FftPlan plan = fft_plans.at(handle);
    const bool is_aligned = reinterpret_cast<uintptr_t>(field) % sizeof(std::complex<double>) == 0;
    if (plan.kind != kind || !is_aligned || (!plan.allocates && plan.workspace == nullptr))
      return kInvalidFftValue;
    return static_cast<int>(enqueue(plan.stream, [=] {
      if (!plan.allocates) std::memset(plan.workspace, -1, kFftWorkspaceBytes);
      body(plan);
    }));
  });
}

}  // namespace
}  // namespace standin

extern "C" {

int cufftCreate(int* handle) {
  return standin::library_call(__func__, [&] {
    *handle = static_cast<int>(standin::fft_plans.size());
    standin::fft_plans.emplace_back();
    return 0;
  });
}

int cufftSetAutoAllocation(int handle, int allocates) {
  return standin::change_plan(__func__, handle,
                              [&](auto& plan) { plan.allocates = allocates != 0; });
}

int cufftMakePlan3d(int handle, int slowest, int middle, int fastest, int kind, size_t* bytes) {
  *bytes = standin::kFftWorkspaceBytes;
  return standin::change_plan(__func__, handle, [&](auto& plan) {
    plan.sides = {fastest, middle, slowest};
    plan.kind = kind;
  });
}

int cufftSetWorkArea(int handle, void* workspace) {
  return standin::change_plan(__func__, handle, [&](auto& plan) { plan.workspace = workspace; });
}

int cufftSetStream(int handle, CUstream stream) {
  return standin::change_plan(__func__, handle, [&](auto& plan) { plan.stream = stream; });
}

int cufftExecD2Z(int handle, double* field, std::complex<double>* half) {
  return standin::execute_plan(__func__, handle, 0x6a, field,
                               [=](const auto& plan) { plan.forward(field, half); });
}

int cufftExecZ2D(int handle, std::complex<double>* half, double* field) {
  return standin::execute_plan(__func__, handle, 0x6c, field,
                               [=](const auto& plan) { plan.backward(half, field); });
}
}
