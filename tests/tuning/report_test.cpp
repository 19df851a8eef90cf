// What the tuner's report says of winners, tunables and searches.
#include "tuning/report/report.hpp"

#include "generator/core/error.hpp"
#include "tests/support/helpers.hpp"
#include "tuning/report/influence.hpp"

namespace smmforge::test {
namespace {

using testing::HasSubstr;

// BIG changes the time by a factor of 4, SMALL by one of 2, and IDLE not at all.
std::vector<Trial> trials_of_three_tunables() {
  std::vector<Trial> trials{{"BIG=0,SMALL=0,IDLE=99,FIXED=1", Status::kCrash}};
  for (int i = 0; i < 40; ++i) {
    trials.push_back({text("BIG={},SMALL={},IDLE={},FIXED=1", i % 2, i / 2 % 2, i / 4), Status::kOk,
                      1e-6 * (i % 2 == 0 ? 4 : 1) * (i / 2 % 2 == 0 ? 2 : 1)});
  }
  return trials;
}

TEST(Report, GivesEachTunableItsShareOfTheVariance) {
  const std::vector<Influence> found = influences_in(trials_of_three_tunables());
  ASSERT_EQ(found.size(), 3U);
  EXPECT_EQ(found[0].tunable + " " + found[1].tunable, "BIG SMALL");
  EXPECT_NEAR(found[0].share, 0.8, 0.01);
  EXPECT_NEAR(found[1].share, 0.2, 0.01);
  EXPECT_NEAR(found[2].share, 0, 0.01);
}

TEST(Report, ShowsWinnersAndLabelsAsTextAndTellsOfItsSteps) {
  Store store(scratch_folder() / "t.db", Store::Mode::kWrite);
  Record record{.family = "user:k<b>",
                .problem = {{"N", "7"}},
                .device = "GPU",
                .arch = 90,
                .call_size = "long",
                .tunables = "BIG=0,1 SMALL=0,1 IDLE=0,1 FIXED=1"};
  const int64_t search = store.open_search(record).id;
  for (const Trial& trial : trials_of_three_tunables()) store.add(search, trial);
  record.params = {{"BIG", "1"}, {"SMALL", "1"}};
  store.put({&record, 1}, Store::Keep::kNew);
  std::string steps;
  const std::string page = html_report(store, [&](const std::string& step) { steps += step; });
  EXPECT_THAT(page, AllOf(HasSubstr("<td>BIG=1, SMALL=1"), HasSubstr("BIG 80%"),
                          HasSubstr("user:k&#60;b&#62; 7</text>"), Not(HasSubstr("k<b>"))));
  EXPECT_THAT(steps, HasSubstr("testing a model of user:k<b>"));
}

}  // namespace
}  // namespace smmforge::test
