// What a user's kernel does without a GPU, with the real NVRTC.
#include <fstream>

#include "runtime/core/jit/build.hpp"
#include "runtime/core/jit/user_source.hpp"
#include "tests/kernels/support.hpp"

namespace smmforge::test {
namespace {

using testing::HasSubstr;

user::UserFamily family_with(const std::string& source, const std::string& entry = "k") {
  return user::UserFamily({std::make_shared<user::Source>(user::read_source({entry, source}))});
}

TEST(UserKernel, ListsItsLegalConfigurationsWithTheDefaultFirst) {
  const std::vector<std::vector<int32_t>> legal{{32, 1}, {32, 2}, {16, 1}, {16, 2}, {64, 1}};
  EXPECT_EQ(Kernel(blur_description()).configurations({100}), legal);
}

TEST(UserKernel, CompilesOnceForWhatTheSourceCanTellApart) {
  const Kernel kernel(blur_description());
  const int before = Build::compiles();
  const std::string cubin = kernel.compile(90, {77});
  EXPECT_THAT(cubin, testing::StartsWith("\177ELF"));
  EXPECT_EQ(kernel.compile(90, {77}, "THREADS=16"), cubin);
  EXPECT_EQ(Build::compiles(), before + 1);
  EXPECT_NE(kernel.compile(90, {77}, "TILE=2"), cubin);
  EXPECT_THAT([&] { kernel.compile(90, {77}, "THREADS=64,TILE=2"); }, fails_with("not legal"));
  EXPECT_THAT([&] { kernel.compile(90, {77}, "TILE=3"); }, fails_with("TILE=3 is not one of 1 2"));
  EXPECT_THAT([&] { kernel.compile(12, {77}); }, fails_with("cannot compile for sm_12"));
  EXPECT_THAT([&] { kernel.compile(90, {-1}); }, fails_with("cannot be negative"));
}

TEST(UserKernel, ShowsTheFileAndLineOfAnError) {
  const auto main = file_with("my \"best\".cu",
                              "\xEF\xBB\xBF#include \"sub/a.h\"\r\n\r\n"
                              "__global__ void k(int* x) {\r\n\t*x = in_source + f();\r\n}");
  create_directory(main.parent_path() / "sub");
  std::ofstream(main.parent_path() / "sub/a.h") << "  #  include \"b.h\" // the one beside it\n";
  std::ofstream(main.parent_path() / "sub/b.h") << "\n\n__device__ int f() { return in_header; }";
  Kernel::Description description = one_warp("");
  description.file = main;
  description.tunables = {{"k_tunable", {1}}};
  EXPECT_THAT([&] { Kernel(description).compile(90, {}); },
              AllOf(fails_with("my \"best\".cu(4)"), fails_with("sub/b.h(3)")));
  description = one_warp("__global__ void other() {}");
  EXPECT_THAT([&] { Kernel(description).compile(90, {}); }, fails_with("\"k\" is undefined"));
}

TEST(UserKernel, ReadsAHeaderOnceAndCompilesAgainWhenItChanges) {
  const auto header = file_with("value.h", "#pragma once\nconstexpr int kValue = 1;\n");
  Kernel::Description description = one_warp(
      "#include <value.h>\n#include \"./value.h\"\n#include <stdint.h>\n#include <cuda_fp16.h>\n"
      "__global__ void k(int32_t* x, __half h) { *x = kValue + EXTRA + __half2int_rn(h); }");
  description.options = {"-I" + header.parent_path().string(), "-DEXTRA=2", "-std=c++14"};
  const std::string first = Kernel(description).compile(90, {});
  std::ofstream(header) << "#pragma once\nconstexpr int kValue = 5;\n";
  EXPECT_NE(Kernel(description).compile(90, {}), first);
}

TEST(UserKernel, HasAHashThatIgnoresCommentsAndLineEnds) {
  const std::string hash = family_with("__global__ void k() { f(1); }\n").source().hash;
  EXPECT_EQ(family_with("// new\r\n__global__ void k() {\r\n\tf(1);\r\n}").source().hash, hash);
  EXPECT_NE(family_with("__global__ void k() { f(2); }\n").source().hash, hash);
}

TEST(UserKernel, HasItsSignatureInTheCubinAndInPtx) {
  using enum user::Number;
  using enum user::Passing;
  const user::UserFamily family = family_with(
      "struct Big { double x[40]; }; struct Unknown; enum Mode : short {};\n"
      "namespace n { template <class T> __global__ void k(T* __restrict__ a, const float4* b,\n"
      "    volatile unsigned* c, void* d, Unknown* e, Big f, const long long g, bool h, Mode i) {} "
      "}",
      "n::k<double>");
  using Row = std::tuple<user::Passing, user::Number, int, int>;
  const std::vector<Row> wanted{
      {kArray, kFloat, 8, 8},  {kConstArray, kFloat, 4, 16}, {kArray, kUnsigned, 4, 4},
      {kArray, kOpaque, 0, 0}, {kArray, kOpaque, 0, 0},      {kValue, kOpaque, 0, 320},
      {kValue, kSigned, 8, 8}, {kValue, kBool, 1, 1},        {kValue, kSigned, 2, 2}};
  for (const bool ptx : {false, true}) {
    std::vector<Row> rows;
    Build& build = Build::of({family.problem({})}, {80, ptx}, DiskCache({}));
    for (const user::Parameter& p : user::signature_in(build.image()))
      rows.emplace_back(p.passing, p.number, p.number_bytes, p.bytes);
    EXPECT_EQ(rows, wanted);
    EXPECT_THAT(build.symbol(), testing::StartsWith("_ZN1n1kIdEE"));
  }
}

TEST(UserKernel, RefusesAMalformedOrHugeSpaceAtOnce) {
  const auto space = [](const std::string& sizes, const std::string& tunables) {
    return [=] { const user::Space made(sizes, tunables); };
  };
  std::string million;
  for (const char name : std::string("ABCDEF")) million += text("{}=0,1,2,3,4,5,6,7,8,9 ", name);
  EXPECT_EQ(user::Space("", million).count(), 1'000'000);
  EXPECT_THAT(space("", million + "G=1,2"), fails_with("make 2000000 configurations"));
  EXPECT_THAT(space("A", "A=1"), fails_with("A is named twice"));
  EXPECT_THAT(space("", "A=1,2,1"), fails_with("A has the value 1 twice"));
  EXPECT_THAT(space("", "A="), fails_with("A has no values"));
  EXPECT_THAT(space("2D", ""), fails_with("no identifier"));
  EXPECT_THAT(space("", "A=1;f()"), fails_with("is no value for A"));
  EXPECT_THAT(space("a b c d e f g h i", ""), fails_with("may have 8 sizes"));
  EXPECT_THAT([] { family_with("", "k); int x = (1"); }, fails_with("not the name of a kernel"));
}

TEST(UserKernel, PassesOnTheExceptionOfACallback) {
  Kernel::Description description = blur_description();
  description.legal = [](const auto& p) { return p["THREDS"] > 0; };
  EXPECT_THAT([&] { Kernel(description).configurations({1}); }, fails_with("THREDS is no size"));
}

TEST(UserKernel, IsRefusedByTheCpuBackEndAndByTuneAsSource) {
  EXPECT_THAT(
      [] { Kernel(blur_description()).launch(Context(SMMFORGE_BACKEND_CPU), {1}, nullptr); },
      fails_with("needs a GPU"));
  const Outcome outcome = run("smmforge tune " SMMFORGE_SOURCE_DIR "/examples/blur.cu");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("SMMFORGE_CAPTURE"));
}

TEST(DeviceHeader, UsesTheInstructionsOfEachArchitectureUnderAnyMacros) {
  const user::UserFamily family(
      {.source = std::make_shared<user::Source>(user::read_source(
           {"scaled_stack", {}, SMMFORGE_SOURCE_DIR "/examples/scaled_stack.cu"})),
       .sizes = "M N K T",
       .tunables = "WARPS=8 DEPTH=3 BULK=1"});
  const Variant variant{family.problem(std::array{23, 23, 23, 1}), family.space().at(0)};
  const auto ptx = [&](int arch) {
    return Build::of(variant, {arch, true}, DiskCache({})).image();
  };
  EXPECT_THAT(ptx(90), AllOf(HasSubstr("m16n8k4"), HasSubstr("cp.reduce.async.bulk")));
  EXPECT_THAT(ptx(80), AllOf(HasSubstr("m8n8k4"), Not(HasSubstr("bulk"))));
  EXPECT_THAT(ptx(75), AllOf(HasSubstr("fma.rn.f64"), Not(HasSubstr("mma."))));
}

}  // namespace
}  // namespace smmforge::test
