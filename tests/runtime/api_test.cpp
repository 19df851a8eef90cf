#include "smmforge.hpp"
#include "tests/support/helpers.hpp"

namespace smmforge::test {
namespace {

struct Api : testing::Test {
  Context context;
  std::array<int32_t, 3> stack{};
  double a = 2;
  double b = 3;
  double c = 1;
  smmforge_product product{sizeof product, 1, 1, 1, SMMFORGE_F64, SMMFORGE_B_NORMAL, 0, nullptr};

  std::function<void()> multiplying(smmforge_product given, int64_t count = 1) {
    return [=, this] {
      check(smmforge_multiply_stack(context.get(), &given, stack.data(), count, &a, &b, &c, nullptr,
                                    nullptr));
    };
  }
};

TEST_F(Api, TakesANullAlphaAsOne) {
  multiplying(product)();
  EXPECT_EQ(c, 7);
}

TEST_F(Api, DoesNothingForEmptyWork) {
  EXPECT_EQ(smmforge_multiply_stack(context.get(), &product, nullptr, 0, nullptr, nullptr, nullptr,
                                    nullptr, nullptr),
            SMMFORGE_OK);
  product.k = 0;
  multiplying(product)();
  EXPECT_EQ(c, 1);
}

TEST_F(Api, NamesABadArgumentAndLeavesCAlone) {
  const auto with = [&](auto field, auto value) {
    smmforge_product changed = product;
    changed.*field = value;
    return multiplying(changed);
  };
  EXPECT_THAT(with(&smmforge_product::m, -1), fails_with("m is -1, but must be from 0 to 32768"));
  EXPECT_THAT(with(&smmforge_product::k, (1L << 32) + 1), fails_with("k is 4294967297"));
  EXPECT_THAT(with(&smmforge_product::type, 4), fails_with("type is 4"));
  EXPECT_THAT(with(&smmforge_product::index_base, 2), fails_with("index_base is 2"));
  EXPECT_THAT(with(&smmforge_product::struct_size, 0), fails_with("struct_size is 0"));
  EXPECT_THAT(multiplying(product, -5), fails_with("count is -5"));
  const std::array<int32_t, 12> tasks{1, 1, 1, 0, 0, 0, 1, -3, 1, 0, 0, 0};
  EXPECT_THAT([&] { context.multiply_mixed({}, tasks.data(), 2, &a, &b, &c); },
              fails_with("a size in tasks is -3"));
  EXPECT_EQ(
      smmforge_multiply_stack(nullptr, &product, stack.data(), 1, &a, &b, &c, nullptr, nullptr),
      SMMFORGE_INVALID_ARGUMENT);
  EXPECT_STREQ(smmforge_last_error(), "context is NULL");
  EXPECT_EQ(c, 1);
}

TEST_F(Api, TakesALaterHeadersStructUnlessItUsesANewField) {
  struct {
    smmforge_product known;
    int64_t added;
  } later{product, 0};
  later.known.struct_size = sizeof later;
  EXPECT_EQ(smmforge_prepare_stack(context.get(), &later.known, nullptr, nullptr), SMMFORGE_OK);
  later.added = 1;
  EXPECT_EQ(smmforge_prepare_stack(context.get(), &later.known, nullptr, nullptr),
            SMMFORGE_INVALID_ARGUMENT);
}

TEST(Variables, AreReadInAnyCaseAndRefusedIfUnknown) {
  setenv("SMMFORGE_BACKEND", "CPU", 1);
  EXPECT_NO_THROW(Context());
  setenv("SMMFORGE_JIT", "maybe", 1);
  EXPECT_THAT([] { const Context context; },
              fails_with("SMMFORGE_JIT is 'maybe', but must be one of: async, sync, off"));
}

TEST(Example, PrintsItsProduct) {
  EXPECT_EQ(run("smmforge-example").out, "C = [11 17; 14 20], heuristic parameters\n");
}

}  // namespace
}  // namespace smmforge::test
