#include <map>
#include <nlohmann/json.hpp>

#include "smmforge.hpp"
#include "tests/support/device_vector.hpp"
#include "tests/support/on_device.hpp"
#include "tuning/readers/matrix_market.hpp"
#include "tuning/workloads/spmv_workload.hpp"

namespace smmforge::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using Ints = std::vector<int32_t>;

struct ConformanceHll : OnDevice {
  testing::AssertionResult multiplies(SparseMatrix matrix, Type type = Type::kF64,
                                      int hack_size = 32) {
    const std::complex<double> alpha(2, is_complex(type) ? 1 : 0);
    return is_right(SpmvWorkload(std::make_shared<SparseMatrix>(std::move(matrix)), type, alpha,
                                 hack_size % 2 == 0 ? 0 : -0.5, hack_size));
  }

  template <class T>
  void check_golden(const json& golden);
};

// In no order, with duplicates, empty hacks, and rows from none to thousands of entries.
SparseMatrix awkward_matrix() {
  Random random(1);
  SparseMatrix matrix{"awkward", 301, 2999};
  for (int e = 0; e < 9000; ++e) {
    const int row =
        random.chance(0.5) ? std::array{0, 7, 7, 7, 7, 300}.at(random.below(6)) : random.below(150);
    matrix.add(row, random.below(row % 2 == 0 ? 700 : matrix.cols), random.below(100) - 50);
  }
  return matrix;
}

TEST_F(ConformanceHll, LaysOutAnExampleWorkedByHandAndRefreshesIt) {
  const Context context;
  const DeviceVector<int32_t> rows(*device, {3, 1, 3, 1, 3, 3});
  const DeviceVector<int32_t> cols(*device, {4, 3, 2, 1, 3, 4});
  const DeviceVector<double> values(*device, {1, 2, 3, 1, 4, 4});
  Hll<double> hll(context, {3, 4, 6, rows.get(), cols.get(), values.get(), false, 1,
                            SMMFORGE_DUPLICATES_ADD, 2});
  const auto arrays = hll.read();
  EXPECT_THAT(arrays.row_lengths, ElementsAre(2, 0, 3));
  EXPECT_THAT(arrays.row_starts, ElementsAre(0, 2, 2, 5));
  EXPECT_THAT(arrays.hack_offsets, ElementsAre(0, 4, 10));
  EXPECT_THAT(arrays.diagonals, ElementsAre(1, 0, 2));
  EXPECT_THAT(arrays.columns, ElementsAre(1, 1, 3, 1, 2, 1, 3, 1, 4, 1));
  EXPECT_THAT(arrays.values, ElementsAre(1, 0, 2, 0, 3, 0, 4, 0, 5, 0));
  EXPECT_THAT(cols.read(), ElementsAre(4, 3, 2, 1, 3, 4));
  hll.refresh(std::array<double, 6>{10, 20, 30, 40, 50, 60}.data(), true);
  EXPECT_THAT(hll.read().values, ElementsAre(40, 0, 20, 0, 30, 0, 50, 0, 70, 0));
}

TEST_F(ConformanceHll, ReadsNeitherMatrixNorVectorWithAnAlphaOfZero) {
  const Context context;
  const Ints rows(200);
  Ints cols(200);
  std::iota(cols.begin(), cols.end(), 0);
  const std::vector<double> nans(200, NAN);
  const Hll<double> hll(context, {50, 200, 200, rows.data(), cols.data(), nans.data(), true});
  const DeviceVector<double> x(*device, nans);
  const DeviceVector<double> y(*device, std::vector<double>(50, 3));
  hll.multiply(0, x.get(), 2, y.get());
  EXPECT_THAT(y.read(), testing::Each(6));
}

TEST_F(ConformanceHll, SortsLongRowsAndKeepsTheLastDuplicate) {
  const SparseMatrix m = awkward_matrix();
  std::map<std::pair<int, int>, double> expected;
  for (int e = 0; e < m.count(); ++e)
    expected[{m.row_indices[e], m.col_indices[e] + 1}] = m.values[e].real();
  const Context context;
  const Array values = m.values_as(Type::kF64);
  const auto hll =
      Hll<double>(context, {m.rows, m.cols, m.count(), m.row_indices.data(), m.col_indices.data(),
                            values.as<double>().data(), true, 0, SMMFORGE_DUPLICATES_OVERWRITE, 5})
          .read();
  std::vector<std::pair<const std::pair<int, int>, double>> found;
  for (int row = 0; row < m.rows; ++row) {
    for (int t = 0; t < hll.row_lengths[row]; ++t) {
      const int slot = hll.hack_offsets[row / 5] + t * 5 + row % 5;
      found.emplace_back(std::pair(row, hll.columns[slot]), hll.values[slot]);
    }
  }
  EXPECT_TRUE(std::ranges::equal(found, expected));
}

TEST_F(ConformanceHll, MultipliesInEveryTypeAndAnyHackSize) {
  for (const Type type : kTypes) {
    for (const int hack_size : {1, 32, 45, 512})
      EXPECT_TRUE(multiplies(awkward_matrix(), type, hack_size)) << hack_size;
    for (const auto pattern : kMatrixPatterns)
      EXPECT_TRUE(multiplies(synthetic_matrix({11, 9, 7}, pattern, is_complex(type)), type));
  }
}

TEST_F(ConformanceHll, MultipliesSeveralColumnsAndNeverPadding) {
  using Z = std::complex<double>;
  constexpr int kColumns = 7;
  SparseMatrix m = awkward_matrix();
  for (int& column : m.col_indices) column = std::max(column, 1);  // padding names column 0
  const int x_pitch = m.cols + 3;
  const int y_pitch = m.rows + 1;
  Random random(2);
  std::vector<Z> x(size_t{kColumns} * x_pitch);
  for (size_t i = 0; i < x.size(); ++i)
    x[i] = i % x_pitch == 0 ? NAN : Z(random.below(9), random.below(9));
  std::vector<Z> expected(size_t{kColumns} * y_pitch, 3);
  const DeviceVector<Z> y(*device, expected);
  for (size_t i = 0; i < expected.size(); ++i) expected[i] *= i % y_pitch < size_t(m.rows) ? 2 : 1;
  for (int j = 0; j < kColumns; ++j) {
    for (int e = 0; e < m.count(); ++e)
      expected[j * y_pitch + m.row_indices[e]] +=
          Z(0, 1) * m.values[e] * x[j * x_pitch + m.col_indices[e]];
  }
  const Context context;
  const Hll<Z> hll(context, {m.rows, m.cols, m.count(), m.row_indices.data(), m.col_indices.data(),
                             m.values.data(), true});
  const DeviceVector<Z> on_device(*device, x);
  hll.multiply(Z(0, 1), on_device.get(), 2, y.get());
  hll.multiply(kColumns - 1, Z(0, 1), on_device.get() + x_pitch, x_pitch, 2, y.get() + y_pitch,
               y_pitch);
  EXPECT_EQ(y.read(), expected);
}

TEST_F(ConformanceHll, TakesNoRowsNoEntriesAndManyHacks) {
  EXPECT_TRUE(multiplies({"no rows", 0, 5}));
  EXPECT_TRUE(multiplies({"no entries", 70, 0}, Type::kF64, 3));
  EXPECT_TRUE(multiplies(synthetic_matrix({700, 100, 1}, "7-point", false), Type::kF64, 1));
  if (place() == Place::kShim) return;
  EXPECT_TRUE(multiplies(synthetic_matrix({700, 100, 32}, "irregular", false)));
}

TEST_F(ConformanceHll, EachValueOfEachTunableIsRight) {
  // Hacks of one row have no padding, and so no packed copy.
  for (const int hack_size : {1, 32}) {
    const SpmvWorkload workload(std::make_shared<SparseMatrix>(awkward_matrix()), Type::kF64, 1, 0,
                                hack_size);
    for (const Variant& variant : covering_variants(workload.problem(), 1))
      EXPECT_TRUE(is_right(workload, variant));
  }
}

TEST_F(ConformanceHll, MultipliesUnevenRowsOfManyPiecesWithTheirRefreshedValues) {
  const std::map<int, int> lengths{{3, 20'000}, {4, 7}, {9, 6'000}, {40, 700}, {69, 5'001}};
  Ints rows;
  Ints cols;
  std::vector<double> expected(70);
  for (const auto& [row, length] : lengths) {
    rows.resize(rows.size() + length, row);
    for (int col = 0; col < length; ++col) cols.push_back(col);
    expected[row] = 1.0 * length * (length - 1);
  }
  std::vector<double> counting(20'000);
  std::iota(counting.begin(), counting.end(), 0);
  const Context context;
  const std::vector<double> ones(rows.size(), 1);
  Hll<double> hll(context,
                  {70, 20'000, std::ssize(rows), rows.data(), cols.data(), ones.data(), true});
  hll.refresh(std::vector<double>(rows.size(), 2).data(), true);
  const DeviceVector<double> x(*device, counting);
  const DeviceVector<double> y(*device, std::vector<double>(70, NAN));
  hll.multiply(1, x.get(), 0, y.get());
  EXPECT_EQ(y.read(), expected);
}

TEST_F(ConformanceHll, RefusesWithTheCause) {
  const Context context;
  const auto converting = [&](const Ints& rows, const Ints& cols, int hack_size = 32) {
    return [=, &context] {
      const std::vector<float> values(rows.size());
      Hll<float>(context, {4, 40'000, std::ssize(rows), rows.data(), cols.data(), values.data(),
                           true, 1, SMMFORGE_DUPLICATES_ERROR, hack_size});
    };
  };
  EXPECT_THAT(converting({1, 5}, {1, 1}), fails_with("entry 2 at (5, 1) is out of range"));
  EXPECT_THAT(converting({1, 1}, {0, 2}), fails_with("entry 1 at (1, 0) is out of range"));
  EXPECT_THAT(converting({INT32_MIN}, {1}), fails_with("out of range"));
  EXPECT_THAT(converting({2, 1, 2}, {3, 1, 3}), fails_with("entry 3 at (2, 3) is a duplicate"));
  Ints all(40'000);
  std::iota(all.begin(), all.end(), 1);
  EXPECT_THAT(converting(Ints(all.size(), 1), all, 65536),
              fails_with("2621440000 slots overflows"));
}

template <class T>
T golden_value(const json& value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value;
  } else {
    return value.is_array() ? T(value[0], value[1]) : T(value.get<float>());
  }
}

template <class T>
void ConformanceHll::check_golden(const json& golden) {
  const auto list = [&](const char* key) {
    std::vector<T> values;
    for (const json& value : golden[key]) values.push_back(golden_value<T>(value));
    return values;
  };
  const Context context;
  const Ints rows = golden["coo_ia"];
  const Ints cols = golden["coo_ja"];
  const std::vector<T> values = list("coo_val");
  const auto duplicates = static_cast<smmforge_duplicates>(
      golden["dupl"] == "add" ? 0 : (golden["dupl"] == "error" ? 2 : 1));
  const Coo<T> coo{golden["nr"],
                   golden["nc"],
                   std::ssize(rows),
                   rows.data(),
                   cols.data(),
                   values.data(),
                   true,
                   1,
                   duplicates,
                   golden["hack_size"]};
  if (golden.contains("error")) {
    EXPECT_THAT([&] { Hll<T>(context, coo); }, fails_with(golden["error"]));
    return;
  }
  const Hll<T> hll(context, coo);
  const auto arrays = hll.read();
  EXPECT_EQ(json({arrays.row_lengths, arrays.hack_offsets, arrays.row_starts, arrays.diagonals,
                  arrays.values.size()}),
            json({golden["irn"], golden["hack_offsets"], golden["idisp"], golden["idiag"],
                  golden["isz"]}));
  for (int row = 0; row < coo.rows; ++row) {
    const int* hack = &arrays.hack_offsets[row / coo.hack_size];
    for (int64_t t = 0, slot = hack[0] + row % coo.hack_size; slot < hack[1];
         ++t, slot += coo.hack_size) {
      EXPECT_EQ(arrays.values[slot], golden_value<T>(golden["val"][slot]));
      EXPECT_EQ(arrays.columns[slot],
                t < arrays.row_lengths[row] ? golden["ja"][slot].get<int>() : 1);
    }
  }
  const DeviceVector<T> x(*device, list("x"));
  const DeviceVector<T> y(*device, list("y_in"));
  hll.multiply(golden_value<T>(golden["alpha"]), x.get(), golden_value<T>(golden["beta"]), y.get());
  EXPECT_EQ(y.read(), list("y_out"));
}

TEST_F(ConformanceHll, GivesEveryGoldenCase) {
  SKIP_WITHOUT_SHARED();
  const json cases = json::parse(contents_of(shared("golden/hll.json")))["cases"];
  ASSERT_FALSE(cases.empty());
  for (const json& golden : cases) {
    SCOPED_TRACE(golden["name"]);
    for (const Type type : kTypes) {
      if (is_complex(type) == (golden["type"] == "complex"))
        with_type(type, [&]<class T>(T) { check_golden<T>(golden); });
    }
  }
}

TEST_F(ConformanceHll, AgreesWithScipyOnRealMatrices) {
  SKIP_WITHOUT_SHARED();
  const json all = json::parse(contents_of(shared("matrices/expected.json")));
  ASSERT_FALSE(all.empty());
  for (const auto& [name, expected] : all.items()) {
    std::string x =
        "%%MatrixMarket matrix array integer general\n" + expected["cols"].dump() + " 1\n";
    for (int j = 0; j < expected["cols"]; ++j) x += std::to_string(j % 5 + 1) + "\n";
    const auto folder = file_with("x.mtx", x).parent_path();
    const Outcome outcome = run(
        "smmforge spmv --json --x x.mtx -o y.mtx " + shared("matrices/" + name).string(), folder);
    EXPECT_EQ(
        json::parse(outcome.out),
        json({{"rows", expected["rows"]}, {"cols", expected["cols"]}, {"nnz", expected["nnz"]}}));
    std::complex<double> sum = -golden_value<std::complex<double>>(expected["sum_weighted"]);
    int i = 0;
    for (const std::complex<double> y : read_matrix_market(folder / "y.mtx").values)
      sum += y * (i++ % 7 + 1.0);
    EXPECT_LE(std::abs(sum), 1e-12 * expected["sum_abs"].get<double>()) << name;
  }
}

}  // namespace
}  // namespace smmforge::test
