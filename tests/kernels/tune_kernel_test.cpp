// From a launch of a user's kernel, through its capture and the tuner, to records that serve it.
#include <fstream>
#include <nlohmann/json.hpp>

#include "runtime/core/capture/kernel_capture.hpp"
#include "runtime/core/params/catalogue.hpp"
#include "runtime/core/params/model_record.hpp"
#include "tests/kernels/support.hpp"
#include "tuning/store/store.hpp"
#include "tuning/timing/timer.hpp"

namespace smmforge::test {
namespace {

using testing::HasSubstr;

class TunedKernel : public OnGpu {
 protected:
  static Context context_with(const char* variable, const std::filesystem::path& value) {
    setenv(variable, value.c_str(), 1);
    Context context(SMMFORGE_BACKEND_CUDA);
    unsetenv(variable);
    return context;
  }

  Context capturing() const { return context_with("SMMFORGE_CAPTURE", folder / "captured"); }
  Context tuned() const { return context_with("SMMFORGE_PARAMS", folder / "site.json"); }

  std::string succeed(const std::string& command) const {
    const Outcome outcome = run(command, folder);
    EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome.err;
    return outcome.out;
  }

  // Returns the status of each trial, by its parameters.
  std::map<std::string, Status> tune(const std::string& flags = "") const {
    succeed("smmforge tune captured --budget 200s -o site.json " + flags);
    std::map<std::string, Status> statuses;
    for (const Trial& trial : Store(folder / "smmforge.db", Store::Mode::kRead).trials(1))
      statuses[trial.params] = trial.status == Status::kSlow ? Status::kOk : trial.status;
    return statuses;
  }

  const std::filesystem::path folder = scratch_folder();
};

using ConformanceTunedKernel = TunedKernel;
using StandInTunedKernel = TunedKernel;

TEST_F(ConformanceTunedKernel, ServesTheExampleWithNoRebuildAndEveryCommandTakesIt) {
  const std::string example = "smmforge-example-blur blur.cu";
  succeed("cp " SMMFORGE_SOURCE_DIR "/examples/blur.cu .");
  EXPECT_EQ(succeed("SMMFORGE_CAPTURE=captured " + example),
            "out[100] = 300, heuristic parameters\n");
  succeed("mv blur.cu elsewhere.cu");
  EXPECT_EQ(tune().size(), 8U);
  succeed("mv elsewhere.cu blur.cu");
  EXPECT_THAT(run("smmforge tune captured", folder).err, HasSubstr("tuned before"));
  const std::string with = "export SMMFORGE_PARAMS=site.json SMMFORGE_CACHE_DIR=$PWD/cache && ";
  EXPECT_THAT(succeed(with + "smmforge cache warm captured --device sm_90"), HasSubstr("kernels"));
  const std::string cached = succeed("ls cache/*.kernel");
  EXPECT_EQ(succeed(with + example), "out[100] = 300, exact parameters\n");
  if (place() == Place::kShim) {
    EXPECT_EQ(succeed("ls cache/*.kernel"), cached);
  }
  EXPECT_THAT(succeed("smmforge db show"), AllOf(HasSubstr("user:blur 4096"), HasSubstr("TILE=")));
  EXPECT_THAT(succeed("smmforge report"), AllOf(HasSubstr("Winners"), HasSubstr(", TILE="),
                                                HasSubstr("Which tunables matter")));
  const Outcome imported = run("smmforge db import site.json --db other.db", folder);
  EXPECT_EQ(imported.err, "read 1 records\n");

  EXPECT_THAT(succeed(with + "smmforge info"), Not(HasSubstr("site.json, 1 records, 1 stale")));
  succeed("sed -i 's|/ 3|/ 6|' blur.cu");
  EXPECT_EQ(succeed(with + example), "out[100] = 150, neighbour parameters\n");
  EXPECT_THAT(succeed(with + "smmforge info"), HasSubstr("site.json, 1 records, 1 stale"));
}

// The right configurations are the slow ones, and the output holds the answer before the capture.
TEST_F(ConformanceTunedKernel, EndsWithARightWinnerThoughOthersHangFaultOrAreWrong) {
  Kernel::Description description = one_warp(R"(
      __global__ void k(float* out, int* flags, int* index, float* in) {
        const int i = threadIdx.x;
        if (WAY == 1) while (*(volatile float*)in > 0) {}
        if (WAY == 2) __trap();
        if (WAY == 3) *(volatile float*)8 = 1;
        if (WAY != 4 || i < 31) out[i] = in[index[i]] * (WAY == 5 && i == 9 ? 1.01f : 1);
        if (WAY != 6) flags[i] = i % 2;
        if (WAY == 7) in[i + 32] = 0;
        if (WAY == 8) out[i + 32] = 0;
        static_assert(WAY != 9);
        if (WAY == 0 || WAY == 11) for (int turn = 0; turn < 300; ++turn) __syncthreads();
      })");
  description.tunables = {{"WAY", {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}}};
  description.launch = [](const auto& p) {
    return Kernel::Geometry{1, 32, p["WAY"] == 10 ? 1 << 20 : 0};
  };
  const Kernel kernel(description);
  const DeviceVector<float> out(*device, std::vector<float>(32));
  const DeviceVector<int> flags(*device, std::vector<int>(32));
  const DeviceVector<int> index(*device, counting<int>(32));
  const DeviceVector<float> in(*device, counting<float>(64));
  const auto launch = [&](const Context& context) {
    return kernel.launch(context, {}, nullptr, Kernel::span(out.get(), 32),
                         Kernel::span(flags.get(), 32), index.get(), in.get());
  };
  launch(Context(SMMFORGE_BACKEND_CUDA));
  launch(capturing());
  std::map<std::string, Status> statuses = tune();
  EXPECT_EQ(statuses.size(), 12U);
  EXPECT_EQ(statuses["WAY=1"], Status::kTimeout);
  for (const char* way : {"WAY=2", "WAY=3", "WAY=10"})
    EXPECT_THAT(statuses[way], testing::AnyOf(Status::kLaunchError, Status::kCrash)) << way;
  for (const char* way : {"WAY=4", "WAY=5", "WAY=6", "WAY=7", "WAY=8"})
    EXPECT_EQ(statuses[way], Status::kWrongAnswer) << way;
  EXPECT_EQ(statuses["WAY=9"], Status::kCompileError);
  EXPECT_EQ(statuses["WAY=11"], Status::kOk);
  EXPECT_THAT(spelt(read_records(folder / "site.json").at(0).params),
              testing::AnyOf("WAY=0", "WAY=11"));
  EXPECT_EQ(launch(tuned()), SMMFORGE_SOURCE_EXACT);
  EXPECT_EQ(in.read(), counting<float>(64));
}

// The poison in `next` makes the kernel fault, and a second call would run past `list`.
TEST_F(ConformanceTunedKernel, KeepsAliasesCountersAndScratchAndSurvivesItsOwnProbes) {
  Kernel::Description description = one_warp(R"(
      __global__ void k(double* y, const double* x, int* count, int* list, int* next, int* work) {
        const int i = threadIdx.x;
        if (next[i] != i + 1 || *count >= 32 || y != x) __trap();
        __syncthreads();
        y[i] = WAY == 2 ? 2 * x[i] + 1e-6 : 2 * x[i] * (1 + WAY * 1e-14);
        list[atomicAdd(count, 1)] = 5;
        work[i] = WAY;
      })");
  description.tunables = {{"WAY", {0, 1, 2}}};
  description.scratch = 1 << 5;
  const DeviceVector<double> x(*device, counting<double>(32));
  const DeviceVector<int> pool(*device, std::vector<int>(65));
  const DeviceVector<int> next(*device, counting<int>(32));
  Kernel(description)
      .launch(capturing(), {}, nullptr, x.get(), x.get(), pool.get(), pool.get() + 1, next.get(),
              pool.get() + 33);
  EXPECT_EQ(x.read()[4], 10);
  const std::map<std::string, Status> wanted{
      {"WAY=0", Status::kOk}, {"WAY=1", Status::kOk}, {"WAY=2", Status::kWrongAnswer}};
  EXPECT_EQ(tune(), wanted);
}

TEST_F(StandInTunedKernel, IsCheckedByBenchAndItsDamagedCaptureIsRefused) {
  Kernel::Description description =
      one_warp("__global__ void k(float* y) { if (threadIdx.x >= SKIP) y[threadIdx.x] = 1; }");
  description.tunables = {{"SKIP", {0, 1}}};
  const DeviceVector<float> y(*device, std::vector<float>(32, 1));
  Kernel(description).launch(capturing(), {}, nullptr, y.get());
  const std::string bench = "STANDIN_MEMORY=4 smmforge bench captured --json";
  EXPECT_EQ(nlohmann::json::parse(succeed(bench))["results"][0]["status"], "ok");
  EXPECT_THAT(run(bench + " --params SKIP=1", folder).err, HasSubstr("differs from the reference"));
  EXPECT_THAT(run(bench + " --backend cpu", folder).err, HasSubstr("needs a GPU"));

  const std::string bytes = contents_of(*std::filesystem::directory_iterator(folder / "captured"));
  const std::filesystem::path file = folder / "damaged.capture";
  Random random(1);
  for (int round = 0; round < 200; ++round) {
    std::string damaged = bytes;
    const size_t at = user::kCaptureHead.size() + random.below(std::ssize(bytes) - 20);
    round % 2 == 0 ? damaged.resize(at) : void(damaged[at] ^= 1 << random.below(8));
    std::ofstream(file, std::ios::binary) << damaged;
    EXPECT_THAT([&] { user::read_captured_launch(file); }, fails_with("is damaged")) << at;
  }
}

TEST_F(StandInTunedKernel, CopiesArraysThatOnlyTouchOneByOne) {
  const Kernel kernel(one_warp(
      "__global__ void k(int* y, const int* x, const int* half) { y[threadIdx.x] = half - x; }"));
  const DeviceVector<int> both(*device, std::vector<int>(64));
  kernel.launch(capturing(), {}, nullptr, Kernel::span(both.get(), 32),
                Kernel::span(both.get() + 32, 32), Kernel::span(both.get() + 48, 16));
  const auto launch =
      user::read_captured_launch(*std::filesystem::directory_iterator(folder / "captured"));
  EXPECT_EQ(launch->buffers.size(), 2U);
  std::vector<std::pair<int64_t, int64_t>> places;
  for (const auto& each : launch->arguments) places.emplace_back(each.buffer, each.offset);
  EXPECT_THAT(places, testing::ElementsAre(std::pair(0, 0), std::pair(1, 0), std::pair(1, 64)));
}

TEST_F(StandInTunedKernel, IsNotCapturedInsideAGraphOrIntoAFolderThatCannotBeMade) {
  const Kernel kernel(one_warp("__global__ void k(int* y) { y[threadIdx.x] += 1; }"));
  const DeviceVector<int> y(*device, std::vector<int>(32));
  const Context context = capturing();
  const OwnRunner runner(settings, *device);
  const auto launch = [&](int /*repetition*/) {
    kernel.launch(context, {}, runner.cuda_stream(), y.get());
  };
  EXPECT_THAT(warnings_of([&] { rehearse(runner.cuda_stream(), launch); }),
              HasSubstr("CUDA graph"));
  EXPECT_FALSE(exists(folder / "captured"));
  std::ofstream(folder / "captured") << "a file";
  EXPECT_THAT(warnings_of([&] { launch(0); }), HasSubstr("is lost: cannot write"));
  EXPECT_EQ(y.read(), std::vector<int>(32, 1));
}

TEST_F(StandInTunedKernel, TunesASpaceOfAMillion) {
  Kernel::Description description = one_warp("__global__ void k(int* y) { y[threadIdx.x] = 1; }");
  for (const char* name : {"U1", "U2", "U3"})
    description.tunables.push_back({name, counting<int>(100)});
  Kernel(description)
      .launch(capturing(), {}, nullptr, DeviceVector<int>(*device, counting<int>(32)).get());
  const auto result = nlohmann::json::parse(succeed("smmforge tune captured --trials 40 --json"));
  EXPECT_EQ(result["results"][0]["space"], 1'000'000);
  EXPECT_EQ(result["results"][0]["trials"], 40);
}

// The kernel writes its configuration, so the test sees which one served.
class ServedKernel : public TunedKernel {
 protected:
  Kernel::Description description() const {
    Kernel::Description made = one_warp(
        "static_assert(TILE != 8);\n"
        "__global__ void k(int* y) { *y = TILE; }");
    made.sizes = {"ROWS", "COLS"};
    made.tunables = {{"TILE", {1, 2, 4, 8}}};
    made.legal = [](const auto& p) { return p["ROWS"] % p["TILE"] == 0; };
    return made;
  }

  std::string records(const std::string& params) const {
    return text(R"({{"format": 1, "records": [{{"family": "user:k", "device": "{}", "arch": 90,
                   "problem": {{"COLS": 5, "ROWS": 64}}, "params": {{{}}}}}]}})",
                device->info().name, params);
  }

  std::string served(const Kernel::Description& of, int rows) const {
    const DeviceVector<int> y(*device, {0});
    const smmforge_source from = Kernel(of).launch(tuned(), {rows, 5}, nullptr, y.get());
    return text("{} {}", y.read()[0], smmforge_source_name(from));
  }
};

using StandInServedKernel = ServedKernel;

TEST_F(StandInServedKernel, UsesRecordsWhereverTheyAreLegal) {
  std::ofstream(folder / "site.json") << records(R"("TILE": 4, "REMOVED": 1)");
  Kernel::Description shipped = description();
  shipped.records = records(R"("TILE": 2)");
  EXPECT_EQ(served(description(), 64), "4 exact");
  EXPECT_EQ(served(description(), 4096), "4 neighbour");
  EXPECT_EQ(served(description(), 66), "1 heuristic");
  EXPECT_EQ(served(shipped, 64), "4 exact");
  EXPECT_EQ(served(shipped, 66), "2 neighbour");
  std::ofstream(folder / "site.json") << records(R"("TILE": 8)");
  EXPECT_THAT(warnings_of([&] { EXPECT_EQ(served(description(), 64), "1 heuristic"); }),
              HasSubstr("using the default configuration"));
}

TEST_F(StandInServedKernel, UsesAFittedModelThatNeverChoosesWhatFailed) {
  Store store(folder / "smmforge.db", Store::Mode::kWrite);
  for (int rows = 8; rows <= 160; rows += 8) {
    const int64_t search =
        store
            .open_search({.family = "user:k",
                          .problem = {{"ROWS", std::to_string(rows)}, {"COLS", "5"}},
                          .device = device->info().name,
                          .arch = 90,
                          .call_size = "long",
                          .tunables = "TILE=1,2,4,8"})
            .id;
    for (const int tile : {1, 2, 4}) {
      const bool wrong = tile == 4 && rows == 8;
      store.add(search, {text("TILE={}", tile), wrong ? Status::kWrongAnswer : Status::kOk,
                         wrong ? 0 : 1e-6 * rows / tile});
    }
  }
  EXPECT_THAT(succeed("smmforge fit -o site.json"), HasSubstr("user:k on"));
  EXPECT_EQ(served(description(), 1000), "2 heuristic");
  EXPECT_EQ(served(description(), 999), "1 heuristic");
}

}  // namespace
}  // namespace smmforge::test
