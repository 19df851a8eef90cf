#include "tuning/readers/matrix_market.hpp"

#include "generator/core/error.hpp"
#include "runtime/core/text/matrix_market.hpp"

namespace smmforge {

SparseMatrix read_matrix_market(const std::filesystem::path& file) {
  SparseMatrix matrix;
  read_market_file(
      file,
      [&](const MarketHeader& header) {
        matrix = {file.stem().string(), header.rows, header.cols, header.complex};
      },
      [&](int row, int col, std::complex<double> value) { matrix.add(row, col, value); });
  return matrix;
}

std::string matrix_market_vector(const Array& values, Type type) {
  std::string file = text("%%MatrixMarket matrix array {} general\n{} 1\n",
                          is_complex(type) ? "complex" : "real", values.bytes() / size_of(type));
  with_type(type, [&]<class T>(T) {
    for (const T value : values.as<T>()) {
      file += is_complex(type) ? text("{} {}\n", std::real(value), std::imag(value))
                               : text("{}\n", std::real(value));
    }
  });
  return file;
}

}  // namespace smmforge
