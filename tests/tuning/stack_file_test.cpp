#include "tuning/readers/stack_file.hpp"

#include "tests/support/helpers.hpp"
#include "tuning/readers/input.hpp"

namespace smmforge::test {
namespace {

using testing::ElementsAre;

TEST(StackFile, ReadsAsPeopleSaveIt) {
  for (const char* contents : {"2 3 4 2 16 12 6\n1 1 1\n9 1 1\n",
                               "\xEF\xBB\xBF"
                               "2 3 4 2 16 12 6\r\n1 1 1\r\n9 1 1",
                               "\n 2\t3\t4 2 16 12 6 \n\n# a note\n1 1 1\r9 1 1\n\n"}) {
    EXPECT_THAT(read_input(file_with("A.STACK", contents)).uses.at(0).stacks.at(0).entries,
                ElementsAre(StackEntry{2, 3, 4, 0, 0, 0}, StackEntry{2, 3, 4, 8, 0, 0}));
  }
}

TEST(StackFile, IsRefusedWithFileAndLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "x.stack:1: expected the header"},
      {"2 0 4 1 8 12 6\n1 1 1\n", "x.stack:1: n is '0'"},
      {"2 3 4 9000000000 8 12 6\n", "x.stack:1: the number of entries is"},
      {"2 3 4 1 8 12 6\n\n2 1 1\n", "x.stack:3: offset out of range: 8 elements of A from 2"},
      {"2 3 4 1 8 12 6\n1 0 1\n", "x.stack:2: the offset of B is '0'"},
      {"2 3 4 1 8 12 6\n1 1 1.5\n", "x.stack:2: the offset of C is '1.5'"},
      {"2 3 4 1 8 12 6\n1 1\n", "x.stack:2: expected 'a b c'"},
      {"2 3 4 2 8 12 6\n1 1 1\n", "x.stack:2: the file ends after 1 of the 2"},
      {"2 3 4 1 8 12 6\n1 1 1\n1 1 1\n", "x.stack:3: more than the 1 entries"},
      {"2 3 4 2 8 12 9\n1 1 1\n1 1 4\n",
       "x.stack:3: this block of C partly overlaps the one on line 2"},
      {std::string("\xFF\xFE"
                   "2\0",
                   4),
       "x.stack:1: this is not plain text"}};
  for (const auto& each : cases) {
    EXPECT_THAT([&] { read_stack_file(file_with("x.stack", each.first)); },
                fails_with(each.second));
  }
}

TEST(Input, IsAShapeOrEveryTripleOfSomeSizes) {
  EXPECT_THAT(read_input("4X5x6").shapes(3), ElementsAre(ElementsAre(4, 5, 6)));
  EXPECT_EQ(read_input("13,5,13").shapes(3).size(), 8U);
  for (const char* bad : {"0x5x5", "5xx5x5", "5x5x", "-3", "99999x1x1", "no-such-file", ""}) {
    EXPECT_THAT([&] { read_input(bad); }, fails_with(bad));
  }
}

}  // namespace
}  // namespace smmforge::test
