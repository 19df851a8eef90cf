#include "generator/core/sources.hpp"
#include "generator/families.hpp"
#include "generator/smm/gpu.hpp"
#include "runtime/core/params/catalogue.hpp"
#include "tests/support/helpers.hpp"

namespace smmforge::test {
namespace {

struct Lookup : testing::Test {
  DeviceInfo device = gpu_of_arch(90);
  smm::Shape shape{23, 23, 23};
  Settings settings{.shipped_params = false};

  // Marked by its number of teams.
  Record record(const smm::Shape& of, int teams = 8) const {
    smm::Tuning tuning = smm::gpu_heuristic(of, CallSize::kLong, device);
    tuning.teams = teams;
    return record_of({of.problem(), smm::gpu_tunables().config(tuning)}, CallSize::kLong, device);
  }

  void add_file(const std::vector<Record>& records) {
    settings.params.push_back(file_with("p.json", format_records(records)));
  }

  std::pair<ParameterSource, int> chosen() const {
    const Choice choice = Catalogue(settings).choose(shape.problem(), CallSize::kLong, device);
    return {choice.source, smm::gpu_tunables().tuning(choice.variant.config).teams};
  }

  ParameterSource source_with(const Record& only) {
    settings.params.clear();
    add_file({only});
    return chosen().first;
  }
};

TEST_F(Lookup, TakesAnExactRecordFromTheFirstFileOrFolderThatHasOne) {
  add_file({record({22, 23, 23}, 12)});
  EXPECT_EQ(chosen(), std::pair(ParameterSource::kNeighbour, 12));
  add_file({record(shape, 8)});
  settings.params.back() = settings.params.back().parent_path();
  add_file({record(shape, 12)});
  EXPECT_EQ(chosen(), std::pair(ParameterSource::kExact, 8));
}

TEST_F(Lookup, AnotherTypeOrLayoutOrAFarShapeIsOfNoUse) {
  EXPECT_EQ(source_with(record({23, 23, 23, Type::kC128})), ParameterSource::kHeuristic);
  EXPECT_EQ(source_with(record({23, 23, 23, Type::kF64, false})), ParameterSource::kHeuristic);
  EXPECT_EQ(source_with(record({23, 23, 230})), ParameterSource::kHeuristic);
}

TEST_F(Lookup, ARelatedGpuOrAnOlderTemplateIsANeighbour) {
  Record other = record(shape);
  other.templates = "older";
  EXPECT_EQ(source_with(other), ParameterSource::kNeighbour);
  other = record(shape);
  other.device = "H200";
  EXPECT_EQ(source_with(other), ParameterSource::kNeighbour);
  other.arch = 80;
  EXPECT_EQ(source_with(other), ParameterSource::kHeuristic);
}

TEST_F(Lookup, AmongStaleRecordsTakesTheCardsOwn) {
  Record own = record(shape, 8);
  Record other = record(shape, 12);
  own.templates = other.templates = "older";
  other.device = "H200";
  add_file({other, own});
  EXPECT_EQ(chosen(), std::pair(ParameterSource::kNeighbour, 8));
}

TEST_F(Lookup, ATunableThatARecordLacksTakesItsDefault) {
  Record older = record(shape);
  std::erase_if(older.params, [](const auto& each) { return each.first == "group"; });
  older.problem.pop_back();
  EXPECT_EQ(source_with(older), ParameterSource::kExact);
}

TEST_F(Lookup, ADamagedFileAndAnIllegalRecordGiveOneWarningEachAndTheNextChoice) {
  settings.params = {file_with("cut.json", R"({"format": 1, "records": [{"fam)"),
                     file_with("later.json", R"({"format": 2, "records": []})")};
  add_file({record(shape, 5), record(shape, 7), record(shape, 8)});
  testing::internal::CaptureStderr();
  EXPECT_EQ(chosen(), std::pair(ParameterSource::kExact, 8));
  EXPECT_EQ(chosen(), std::pair(ParameterSource::kExact, 8));
  const std::string warnings = testing::internal::GetCapturedStderr();
  EXPECT_THAT(warnings,
              testing::ContainsRegex("cut.json.*\n.*format 2.*\n.*teams=5 is not one of"));
  EXPECT_EQ(std::ranges::count(warnings, '\n'), 3);
}

TEST(TemplateHash, CoversWhatAKernelIncludesAndIgnoresComments) {
  EXPECT_EQ(bare_code("f(a, // one \"\n  /* two */ \"x // \\\" y\");\n"), "f(a,\"x // \\\" y\");");
  for (const RegisteredFamily& each : registered_families()) {
    const std::string_view name = each.family().name();
    const std::string code = code_of(each.family());
    EXPECT_THAT(code, testing::HasSubstr("await_earlier_kernels(){")) << name;
    EXPECT_THAT(code, Not(testing::HasSubstr("Whatthehost"))) << name;
  }
}

TEST(ShippedParameters, AreAllLegalAndServeTheirOwnCard) {
  const Catalogue catalogue{Settings{}};
  size_t file = 0;
  for (const char* card : {"h100", "h200"}) {
    const DeviceInfo device = catalogue.device_called(card).value();
    const auto records = read_records(text("{}/params/{}.json", SMMFORGE_SOURCE_DIR, card));
    ASSERT_EQ(catalogue.files().at(file++).records, records.size());
    for (const Record& record : records) {
      const CallSize call_size = record.call_size == "short" ? CallSize::kShort : CallSize::kLong;
      const Problem problem = problem_in(record);
      EXPECT_EQ(catalogue.choose(problem, call_size, device).variant.config,
                config_in(record, problem, device))
          << card << spelt(record.problem);
    }
  }
}

}  // namespace
}  // namespace smmforge::test
