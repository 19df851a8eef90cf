#include "tests/support/matrix_cases.hpp"

#include <cstring>
#include <numeric>

#include "generator/core/error.hpp"

namespace smmforge::test {
namespace {

const model::Number kGap(NAN, NAN);

size_t element_at(const model::Block& block, int i, int j, bool row_major) {
  return row_major ? j + i * block.cols : i + j * block.rows;
}

void expect_gaps(const std::vector<model::Number>& numbers) {
  if (!std::ranges::all_of(numbers, [](model::Number value) { return std::isnan(value.real()); }))
    fail(Code::kInternal, "an element in a gap was written");
}

template <class T>
std::vector<T> read_as(const Placed& placed) {
  const std::vector<char> bytes = placed.read();
  const auto* first = reinterpret_cast<const T*>(bytes.data());
  return {first, first + bytes.size() / sizeof(T)};
}

}  // namespace

std::vector<char> bytes_of(const std::vector<model::Number>& numbers, Type type) {
  std::vector<char> bytes(numbers.size() * size_of(type));
  with_type(type, [&]<class T>(T) {
    std::ranges::transform(numbers, reinterpret_cast<T*>(bytes.data()), narrowed<T>);
  });
  return bytes;
}

std::vector<model::Number> numbers_in(const std::vector<char>& bytes, Type type) {
  return with_type(type, [&]<class T>(T) {
    const auto* first = reinterpret_cast<const T*>(bytes.data());
    return std::vector<model::Number>(first, first + bytes.size() / sizeof(T));
  });
}

Placed::Placed(const Device& device, std::vector<char> bytes, int memory)
    : on_host_(std::move(bytes)) {
  if (memory == SMMFORGE_DEVICE && !on_host_.empty()) on_device_.emplace(device, on_host_);
}

StridedArray::StridedArray(const Device& device, Random& random, Type type,
                           const model::Block& values)
    : type_(type), shape_(values) {
  const bool by_rows = random.chance(0.5);
  const int near = random.chance(0.2) ? 2 : 1;
  const int far =
      near * std::max(1, by_rows ? values.cols : values.rows) + (random.chance(0.3) ? 3 : 0);
  view_.row_stride = by_rows ? far : near;
  view_.col_stride = by_rows ? near : far;
  view_.memory = random.below(2);
  std::vector<model::Number> all(size_t{1} * far * (by_rows ? values.rows : values.cols), kGap);
  for (int j = 0; j < values.cols; ++j) {
    for (int i = 0; i < values.rows; ++i)
      all[i * view_.row_stride + j * view_.col_stride] = values.at(i, j);
  }
  view_.data = bytes_.emplace(device, bytes_of(all, type), static_cast<int>(view_.memory)).get();
}

model::Block StridedArray::read() const {
  std::vector<model::Number> all = numbers_in(bytes_->read(), type_);
  model::Block values = shape_;
  for (int j = 0; j < values.cols; ++j) {
    for (int i = 0; i < values.rows; ++i)
      values.at(i, j) = std::exchange(all[i * view_.row_stride + j * view_.col_stride], kGap);
  }
  expect_gaps(all);
  return values;
}

model::Number MatrixCases::number(Type type) {
  const auto part = [&] { return (random.below(2048) - 1023.5) / 1024; };
  const double real = part();
  return {real, is_complex(type) ? part() : 0};
}

model::Matrix MatrixCases::matrix(Type type, int symmetry, const std::vector<int>& row_sizes,
                                  const std::vector<int>& col_sizes, double fill, int decades) {
  model::Matrix made{type, static_cast<smmforge_symmetry>(symmetry), row_sizes, col_sizes};
  for (int row = 0; row < std::ssize(row_sizes); ++row) {
    for (int col = symmetry == SMMFORGE_GENERAL ? 0 : row; col < std::ssize(col_sizes); ++col) {
      if (!random.chance(fill)) continue;
      model::Block& block = made.block(row, col);
      const double weight = std::ldexp(1.0, -random.below(1 + decades * 10 / 3));
      for (model::Number& value : block.values) value = weight * number(type);
      if (symmetry == SMMFORGE_GENERAL || row != col) continue;
      const model::Block half = block;
      for (int j = 0; j < block.cols; ++j) {
        for (int i = 0; i < block.rows; ++i) {
          const model::Number other =
              symmetry == SMMFORGE_HERMITIAN ? std::conj(half.at(j, i)) : half.at(j, i);
          block.at(i, j) += symmetry == SMMFORGE_ANTISYMMETRIC ? -other : other;
        }
      }
    }
  }
  return made;
}

smmforge_block_csr MatrixCases::random_format() {
  return {.struct_size = sizeof(smmforge_block_csr),
          .index_base = random.below(2),
          .row_major = random.below(2),
          .index_memory = random.chance(0.2) ? 1 : 0,
          .values_memory = random.below(2)};
}

std::vector<int64_t> MatrixCases::random_offsets(const std::vector<int64_t>& lengths, bool packed) {
  std::vector<int> order(lengths.size());
  std::iota(order.begin(), order.end(), 0);
  if (!packed) random.shuffle(order);
  std::vector<int64_t> offsets(lengths.size() + 1);
  for (const int block : order) {
    offsets[block] = offsets.back() + (packed ? 0 : random.below(3));
    offsets.back() = offsets[block] + lengths[block];
  }
  return offsets;
}

MatrixHandle MatrixCases::upload(const model::Matrix& matrix) {
  const int32_t none = 0;
  const smmforge_matrix_shape shape{sizeof shape,
                                    static_cast<int32_t>(matrix.type),
                                    matrix.symmetry,
                                    std::ssize(matrix.row_sizes),
                                    std::ssize(matrix.col_sizes),
                                    matrix.row_sizes.data(),
                                    matrix.col_sizes.empty() ? &none : matrix.col_sizes.data()};
  const bool has_zeros =
      std::ranges::any_of(matrix.blocks, [](const auto& each) { return each.second.norm() == 0; });
  if (!has_zeros && random.chance(0.2)) {
    const StridedArray dense(device_, random, matrix.type, matrix.dense());
    return matrix_from([&](auto to) {
      return smmforge_matrix_from_dense(context_.get(), &shape, dense.view(), nullptr, to);
    });
  }
  smmforge_block_csr csr = random_format();
  std::vector<std::pair<int, int>> order;
  for (const auto& [at, block] : matrix.blocks) order.push_back(at);
  if (random.chance(0.5)) random.shuffle(order);
  std::ranges::stable_sort(order, {}, &std::pair<int, int>::first);
  std::vector<int32_t> starts(shape.rows + 1);
  std::vector<int32_t> columns;
  std::vector<int64_t> lengths;
  starts[0] = csr.index_base;
  for (const auto& at : order) {
    ++starts[at.first + 1];
    columns.push_back(at.second + csr.index_base);
    lengths.push_back(std::ssize(matrix.blocks.at(at).values));
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const bool packed = random.chance(0.5);
  std::vector<int64_t> offsets = random_offsets(lengths, packed);
  std::vector<model::Number> values(offsets.back(), kGap);
  for (size_t b = 0; b < order.size(); ++b) {
    const model::Block& block = matrix.blocks.at(order[b]);
    for (int j = 0; j < block.cols; ++j) {
      for (int i = 0; i < block.rows; ++i)
        values[offsets[b] + element_at(block, i, j, csr.row_major != 0)] = block.at(i, j);
    }
    offsets[b] += csr.index_base;
  }
  Placed its_starts(device_, starts, csr.index_memory);
  Placed its_columns(device_, columns, csr.index_memory);
  Placed its_offsets(device_, offsets, csr.index_memory);
  Placed its_values(device_, bytes_of(values, matrix.type), csr.values_memory);
  csr.row_starts = its_starts.get<int32_t>();
  csr.columns = its_columns.get<int32_t>();
  csr.offsets = packed ? nullptr : its_offsets.get<int64_t>();
  csr.values = its_values.get();
  return matrix_from([&](auto to) {
    return smmforge_matrix_from_blocks(context_.get(), &shape, &csr, nullptr, to);
  });
}

model::Matrix MatrixCases::download(const MatrixHandle& matrix) {
  smmforge_matrix_shape shape{sizeof shape};
  smmforge_matrix_info info{sizeof info};
  check(smmforge_matrix_describe(matrix.get(), &shape, &info));
  model::Matrix made{static_cast<Type>(shape.type),
                     static_cast<smmforge_symmetry>(shape.symmetry),
                     {shape.row_sizes, shape.row_sizes + shape.rows},
                     {shape.col_sizes, shape.col_sizes + shape.cols}};
  smmforge_block_csr csr = random_format();
  Placed its_starts(device_, std::vector<int32_t>(shape.rows + 1), csr.index_memory);
  Placed its_columns(device_, std::vector<int32_t>(info.blocks), csr.index_memory);
  csr.row_starts = its_starts.get<int32_t>();
  csr.columns = its_columns.get<int32_t>();
  check(smmforge_matrix_to_blocks(matrix.get(), &csr, nullptr));
  const auto starts = read_as<int32_t>(its_starts);
  const auto columns = read_as<int32_t>(its_columns);
  std::vector<int64_t> lengths;
  for (int row = 0; row < shape.rows; ++row) {
    for (int at = starts[row] - csr.index_base; at < starts[row + 1] - csr.index_base; ++at) {
      lengths.push_back(std::ssize(made.block(row, columns.at(at) - csr.index_base).values));
      if (made.blocks.rbegin()->first != std::pair(row, columns[at] - csr.index_base))
        fail(Code::kInternal, "the columns do not rise");
    }
  }
  if (std::ssize(made.blocks) != info.blocks ||
      std::reduce(lengths.begin(), lengths.end()) != info.length)
    fail(Code::kInternal, "the pattern does not have the blocks or the length of the info");

  const bool packed = random.chance(0.5);
  std::vector<int64_t> offsets = random_offsets(lengths, packed);
  Placed its_values(device_, bytes_of(std::vector(offsets.back(), kGap), made.type),
                    csr.values_memory);
  for (int64_t& offset : offsets) offset += csr.index_base;
  Placed its_offsets(device_, offsets, csr.index_memory);
  csr.row_starts = csr.columns = nullptr;
  csr.offsets = packed ? nullptr : its_offsets.get<int64_t>();
  csr.values = its_values.get();
  check(smmforge_matrix_to_blocks(matrix.get(), &csr, nullptr));
  std::vector<model::Number> values = numbers_in(its_values.read(), made.type);
  const int64_t* offset = offsets.data();
  for (auto& [at, block] : made.blocks) {
    const int64_t first = *offset++ - csr.index_base;
    for (int j = 0; j < block.cols; ++j) {
      for (int i = 0; i < block.rows; ++i)
        block.at(i, j) =
            std::exchange(values[first + element_at(block, i, j, csr.row_major != 0)], kGap);
    }
  }
  expect_gaps(values);
  return made;
}

MatrixHandle multiplied(const MatrixHandle& a, const MatrixHandle& b, const MatrixHandle& c,
                        const model::Product& product, smmforge_multiply_report* report) {
  smmforge_matrix_shape shape{sizeof shape};
  check(smmforge_matrix_describe(a.get(), &shape, nullptr));
  const auto type = static_cast<Type>(shape.type);
  const std::vector<char> scalars = bytes_of({product.alpha, product.beta}, type);
  smmforge_multiply_options options = product.options;
  options.alpha = scalars.data();
  options.beta = scalars.data() + size_of(type);
  return matrix_from([&](auto to) {
    return smmforge_matrix_multiply(a.get(), b.get(), c.get(), &options, to, report);
  });
}

}  // namespace smmforge::test
