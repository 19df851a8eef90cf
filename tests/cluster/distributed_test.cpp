// The distributed matrix against the whole one. Threads stand in for ranks, so no MPI is needed.
#include "runtime/distributed/algebra.hpp"

#include "generator/core/error.hpp"
#include "runtime/solvers/solvers.hpp"
#include "tests/support/eigensystem.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/thread_ranks.hpp"

namespace smmforge::test {
namespace {

// One rank, with a context of its own.
struct GridRank {
  const distributed::Ranks& ranks;
  Queue queue;
  mutable ThreadPool threads{1};
  distributed::DistributedAlgebra algebra{ranks, threads};

  // Every rank has the whole matrix, and gives a share of its blocks.
  ops::Matrix part_of(const ops::Matrix& whole) const {
    distributed::HeldBlocks held = distributed::download(whole, threads);
    std::erase_if(held.blocks, [&](const distributed::Block& block) {
      return (block.row + 2 * block.col) % ranks.size() != ranks.rank();
    });
    return algebra.own_part(queue, distributed::Shape::of(whole), held.blocks);
  }

  void expect_part_of(const ops::Matrix& whole, const ops::Matrix& part, double tolerance) const {
    const ops::Matrix right = part_of(whole);
    EXPECT_EQ(part.symmetry(), right.symmetry());
    EXPECT_EQ(ops::pattern_on_host(part).starts, ops::pattern_on_host(right).starts);
    EXPECT_EQ(ops::pattern_on_host(part).columns, ops::pattern_on_host(right).columns);
    EXPECT_LT(Square::of(part).largest_difference(Square::of(right)), tolerance);
  }
};

class ConformanceDistributed : public OnDevice {
 protected:
  void SetUp() override {
    if (place() == Place::kShim) GTEST_SKIP() << "parts have no kernels of their own";
    OnDevice::SetUp();
  }

  // Returns the reason that each rank gave up for.
  std::vector<std::string> on_ranks(int count, const std::function<void(const GridRank&)>& body) {
    settings.jit = Jit::kAsync;
    settings.threads = 1;
    std::vector<std::string> reasons(count);
    on_thread_ranks(count, [&](const ThreadRank& ranks) {
      device->bind();
      const ops::Context context(settings);
      try {
        ranks.together([&] { body({ranks, ops::matrix_queue(context, nullptr, Type::kF64)}); });
      } catch (const offload::SharedFailure& failure) {
        reasons[ranks.rank()] = failure.what();
      }
    });
    return reasons;
  }

  // Blocks of very different weights, and some absent.
  ops::Matrix random_matrix(const Queue& queue, Symmetry symmetry, std::mt19937& random) const {
    std::uniform_real_distribution<double> unit(-1, 1);
    std::vector<int> block_of;
    for (int block = 0; block < std::ssize(sizes); ++block)
      block_of.insert(block_of.end(), sizes[block], block);
    std::vector<double> weights(sizes.size() * sizes.size());
    for (double& weight : weights)
      weight = random() % 3 == 0 ? 0 : std::pow(10, 2 * unit(random) - 2);
    Square square(side);
    for (int j = 0; j < side; ++j) {
      for (int i = 0; i < side; ++i)
        square(i, j) = weights[block_of[i] * sizes.size() + block_of[j]] * unit(random);
    }
    for (int j = 0; j < side && symmetry != Symmetry::kGeneral; ++j) {
      for (int i = 0; i <= j; ++i) {
        square(j, i) =
            symmetry == Symmetry::kSymmetric ? square(i, j) : (i == j ? 0 : -square(i, j));
      }
    }
    return square.on(queue, Type::kF64, symmetry, sizes);
  }

  const std::vector<int> sizes{3, 1, 5, 2, 2, 4, 1, 3, 2};
  const int side = 23;
};

TEST_F(ConformanceDistributed, ProductsHaveTheBlocksAndFlopsOfTheWholeMatrix) {
  constexpr std::array kSymmetries{Symmetry::kGeneral, Symmetry::kSymmetric,
                                   Symmetry::kAntisymmetric};
  for (const int count : {2, 3, 4, 6}) {
    const auto body = [&](const GridRank& rank) {
      std::mt19937 random(count);
      for (int trial = 0; trial < 30; ++trial) {
        SCOPED_TRACE(text("{} ranks, trial {}", count, trial));
        const auto any = [&] {
          return random_matrix(rank.queue, kSymmetries[random() % 3], random);
        };
        const ops::Operand a{any(), random() % 2 == 0};
        const ops::Operand b{any(), random() % 2 == 0};
        ops::ProductOptions options{.alpha = -1.5,
                                    .beta = 0.5 * (random() % 3),
                                    .c = any(),
                                    .keep_pattern = random() % 4 == 0,
                                    .filter = {random() % 4 == 0 ? 0 : 0.003}};
        ops::ProductReport whole_report;
        const ops::Matrix whole = ops::multiply(a, b, options, &whole_report);
        options.c = rank.part_of(*options.c);
        ops::ProductReport report;
        const ops::Operand a_part{rank.part_of(a.matrix), a.transposed};
        const ops::Operand b_part{rank.part_of(b.matrix), b.transposed};
        rank.expect_part_of(whole, rank.algebra.multiply(a_part, b_part, options, &report), 1e-14);
        EXPECT_EQ(report.flops, whole_report.flops);
      }
    };
    EXPECT_THAT(on_ranks(count, body), testing::Each(""));
  }
}

TEST_F(ConformanceDistributed, ComplexMatricesAndFloatsTakeATemperature) {
  for (const Type type : {Type::kC128, Type::kF32}) {
    const ModelInsulator model(side, 8, type);
    const auto body = [&](const GridRank& rank) {
      const ops::Matrix h = model.h.on(rank.queue, type, Symmetry::kGeneral, sizes);
      const ops::Matrix s = model.s.on(rank.queue, type, Symmetry::kHermitian, sizes);
      solvers::DensityProblem problem{.inputs = {{h, s}}, .occupied = 9.5, .temperature = 0.1};
      const solvers::Densities right = solvers::density_matrices(problem);
      problem.inputs = {{rank.part_of(h), rank.part_of(s)}};
      const solvers::Densities found =
          solvers::density_matrices(problem, {.algebra = &rank.algebra});
      const double tolerance = is_double(type) ? 1e-10 : 1e-4;
      rank.expect_part_of(right.densities[0], found.densities[0], tolerance);
      EXPECT_NEAR(found.report.entropy, right.report.entropy, 10 * tolerance);
    };
    EXPECT_THAT(on_ranks(2, body), testing::Each(""));
  }
}

using Distributed = ConformanceDistributed;

TEST_F(Distributed, ManyBlocksInAnyOrderGoUpAndComeDownOnSeveralThreads) {
  std::mt19937 random(1);
  distributed::Shape shape;
  for (int i = 0; i < 400; ++i) shape.row_sizes.push_back(static_cast<int>(random() % 4));
  for (int i = 0; i < 500; ++i) shape.col_sizes.push_back(static_cast<int>(random() % 5));
  std::vector<double> numbers(1 << 20);
  std::iota(numbers.begin(), numbers.end(), 0);
  distributed::Blocks given;
  for (int at = 0; at < 400 * 500; ++at) {
    if (random() % 3 != 0) given.push_back({at / 500, at % 500, &numbers[random() % 1000000]});
  }
  distributed::Blocks shuffled = given;
  std::shuffle(shuffled.begin(), shuffled.end(), random);

  settings.threads = 3;
  const ops::Context context(settings);
  ThreadPool threads(3);
  distributed::Words parcel(parcel_words(shape, shuffled));
  pack(shape, shuffled, parcel.data(), threads);
  shuffled.clear();
  EXPECT_EQ(unpack(shape, parcel.data(), shuffled, threads), parcel.data() + parcel.size());
  const Queue queue = ops::matrix_queue(context, nullptr, Type::kF64);
  const distributed::HeldBlocks back =
      distributed::download(upload(queue, shape, shuffled, threads), threads);
  EXPECT_TRUE(std::ranges::equal(given, back.blocks, [&](const auto& x, const auto& y) {
    return x.row == y.row && x.col == y.col &&
           std::equal(x.values, x.values + shape.length(x), y.values);
  }));
}

TEST_F(Distributed, EveryRankGetsTheWholeProductWithAVector) {
  const auto body = [&](const GridRank& rank) {
    std::mt19937 random(1);
    const std::vector<double> x = evenly(side, -1, 2);
    for (const Symmetry symmetry : {Symmetry::kGeneral, Symmetry::kSymmetric}) {
      const ops::Matrix whole = random_matrix(rank.queue, symmetry, random);
      const Square dense = Square::of(whole);
      std::vector<double> right(side);
      for (int i = 0; i < side; ++i) {
        for (int j = 0; j < side; ++j) right[i] += dense(i, j).real() * x[j];
      }
      const auto is_right = testing::Pointwise(testing::DoubleNear(1e-14), right);
      EXPECT_THAT(solvers::Algebra::local().apply(whole, x), is_right);
      EXPECT_THAT(rank.algebra.apply(rank.part_of(whole), x), is_right);
    }
  };
  EXPECT_THAT(on_ranks(4, body), testing::Each(""));
}

TEST_F(Distributed, TheSolversRunOnThemUnchanged) {
  const ModelInsulator model(side, 8, Type::kF64);
  for (const int count : {2, 6}) {
    const auto body = [&](const GridRank& rank) {
      const ops::Matrix h = model.h.on(rank.queue, Type::kF64, Symmetry::kGeneral, sizes);
      const ops::Matrix s = model.s.on(rank.queue, Type::kF64, Symmetry::kSymmetric, sizes);
      const ops::Matrix h_part = rank.part_of(h);
      const ops::Matrix s_part = rank.part_of(s);
      const solvers::Options whole{.filter = {1e-7}};
      const solvers::Options on_grid{.filter = {1e-7}, .algebra = &rank.algebra};
      for (const auto method :
           {solvers::Method::kTrs4, solvers::Method::kTc2, solvers::Method::kSign}) {
        const solvers::Solution right = solvers::density_matrix(h, s, 8, method, whole);
        const solvers::Solution found = solvers::density_matrix(h_part, s_part, 8, method, on_grid);
        rank.expect_part_of(right.matrix, found.matrix, 1e-10);
        EXPECT_EQ(found.report.iterations, right.report.iterations);
      }
      rank.expect_part_of(solvers::inverse(s, whole).matrix,
                          solvers::inverse(s_part, on_grid).matrix, 1e-10);
    };
    EXPECT_THAT(on_ranks(count, body), testing::Each(""));
  }
}

TEST_F(Distributed, WhenOneRankFailsAllGiveUpWithItsReason) {
  const ModelInsulator model(side, 8, Type::kF64);
  for (const int failing_round : {1, 4}) {
    const auto body = [&](const GridRank& rank) {
      const auto fail_once = [&](const solvers::Report& round) {
        if (rank.ranks.rank() == 2 && round.iterations == failing_round) throw std::bad_alloc();
      };
      solvers::square_roots(
          rank.part_of(model.s.on(rank.queue, Type::kF64, Symmetry::kGeneral, sizes)),
          {.on_iteration = fail_once, .algebra = &rank.algebra});
    };
    EXPECT_THAT(on_ranks(4, body), testing::Each("too little memory"));
  }
}

}  // namespace
}  // namespace smmforge::test
