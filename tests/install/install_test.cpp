// What users build against: an installed tree, the packages and a git checkout.
#include <regex>

#include "generator/core/error.hpp"
#include "runtime/core/jit/nvrtc.hpp"
#include "smmforge.h"
#include "tests/support/helpers.hpp"

namespace smmforge::test {
namespace {

using testing::HasSubstr;

const std::string kPlanOutput = "C = 9, [7 15; 10 22]\n";

struct Installed : testing::Test {
  void SetUp() override {
    const Outcome outcome =
        run(text("cmake --install {} --prefix $PWD/first && mv first moved", built("").string()),
            folder);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  std::string output_of(const std::string& command) const {
    const Outcome outcome =
        run("export PKG_CONFIG_PATH=$(dirname $(find $PWD/moved -name smmforge.pc)) "
            "EXAMPLES=$PWD/moved/share/doc/smmforge/examples && " +
                command,
            folder);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  std::filesystem::path folder = scratch_folder();
};

TEST_F(Installed, ServesCAndCppAndFortranThroughCMakeAfterAMove) {
  EXPECT_EQ(
      output_of("FFLAGS='-std=f2018 -Wall -Werror' cmake -S $EXAMPLES -B b -G Ninja "
                "-DCMAKE_PREFIX_PATH=$PWD/moved >&2 && "
                "cmake --build b >&2 && b/plan && b/multiply && b/dbcsr && b/psblas && b/x3d2 && "
                "b/matrix && b/purify"),
      kPlanOutput +
          "C = [11 17; 14 20], heuristic parameters\n"
          "stack: 11.0 14.0 17.0 20.0 heuristic\n"
          "plan:  11.0 14.0 17.0 20.0 from 2 products in column 1\n"
          "y = 201.0   3.0 400.0 from 6 slots\n"
          "u_x(2, 3, 1) = 38.0, growth of the squares 4.0\n"
          "Z S Z: 1.000000 3.000000 after 54 flops\n"
          "256.0000 electrons, energy -266.346774 (exact -266.346774)\n");
}

TEST_F(Installed, TunesAUsersKernelAndHasADeviceHeaderThatCompilesAlone) {
  const auto project = file_with("CMakeLists.txt", R"(
      cmake_minimum_required(VERSION 3.22)
      project(user CXX)
      set(CMAKE_CXX_STANDARD 17)
      find_package(smmforge REQUIRED)
      add_executable(blur $ENV{EXAMPLES}/blur.cpp)
      target_include_directories(blur PRIVATE )" CUDA_INCLUDE_DIR R"()
      target_link_libraries(blur PRIVATE smmforge::smmforge_static))");
  EXPECT_EQ(output_of(text(
                "cmake -S {0} -B b -G Ninja -DCMAKE_PREFIX_PATH=$PWD/moved >&2 && "
                "cmake --build b >&2 && cp $EXAMPLES/blur.cu . && "
                "export LD_LIBRARY_PATH={1} SMMFORGE_NVRTC={1}/libstandin_nvrtc.so && "
                "SMMFORGE_CAPTURE=captured b/blur && "
                "moved/bin/smmforge tune captured --backend cuda --trials 2 -o site.json >&2 && "
                "SMMFORGE_PARAMS=site.json b/blur",
                project.parent_path().string(), built("tests/standin").string())),
            "out[100] = 300, heuristic parameters\nout[100] = 300, exact parameters\n");
  const std::string source =
      contents_of(folder / "moved/include/smmforge_device.cuh") +
      "__global__ void k(double* c) { smmforge::device::BlockProduct<double, 5, 6, 7> sums; "
      "sums.add(c, c); sums.store(c); }";
  EXPECT_THAT(source, Not(HasSubstr("#include")));
  EXPECT_THAT(Nvrtc::get().compile(source, {80, true}), HasSubstr("mma.sync"));
}

TEST_F(Installed, ServesPkgConfigAndHasTheCommandAndTheParameters) {
  EXPECT_EQ(output_of("cc -std=c99 -pedantic -Wall -Werror $EXAMPLES/plan.c $(pkg-config --cflags "
                      "--libs smmforge) && "
                      "./a.out"),
            kPlanOutput);
  EXPECT_THAT(output_of("readelf -d a.out"), HasSubstr("[libsmmforge.so.0]"));
  EXPECT_EQ(output_of("pkg-config --modversion smmforge && moved/bin/smmforge --version"),
            text("{0}\n{0}\n", smmforge_version()));
  EXPECT_THAT(output_of("SMMFORGE_PARAMS=moved/share/smmforge/params moved/bin/smmforge info"),
              HasSubstr("params/h100.json"));
}

TEST_F(Installed, HasAPkgConfigFileForEachLibrary) {
  const auto empty = file_with("empty.c", "int main(void) { return 0; }\n");
  EXPECT_EQ(output_of("for library in $(pkg-config --variable=libdir smmforge)/lib*.so; do "
                      "name=$(basename $library .so); pkg-config --exists ${name#lib} || "
                      "echo $name; done; test -f $(pkg-config --variable=preload smmforge_cp2k)"),
            "");
  for (const char* name : {"smmforge_dbcsr", "smmforge_dbm"}) {
    EXPECT_THAT(output_of(text("cc {} -Wl,--no-as-needed $(pkg-config --libs {}) && ./a.out && "
                               "readelf -d a.out",
                               empty.string(), name)),
                HasSubstr(text("[lib{}.so.0]", name)));
  }
}

TEST_F(Installed, SolvesOverMpiFromCAndFortranWithoutLinkingItItself) {
  EXPECT_THAT(output_of("readelf -d $(pkg-config --variable=libdir smmforge)/libsmmforge.so"),
              testing::Not(HasSubstr("libmpi")));
  if (run("command -v mpicc && command -v mpif90").status != 0) GTEST_SKIP() << "there is no MPI";
  const std::string ring = "60.50000 electrons, energy -37.538577, exact -37.538577\n";
  EXPECT_EQ(output_of(". " SMMFORGE_SOURCE_DIR "/tests/install/mpi.sh && "
                      "mpicc -std=c99 -Wall -Werror $EXAMPLES/metal.c "
                      "$(pkg-config --cflags --libs smmforge) -lm -o metal && "
                      "mpif90 $(pkg-config --variable=fortran_source smmforge) $EXAMPLES/spins.f90 "
                      "$(pkg-config --libs smmforge) -o spins && "
                      "mpiexec -n 1 ./metal && mpiexec -n 4 ./metal && mpiexec -n 2 ./spins"),
            ring + ring + "spin up: 0.750000 0.750000, entropy 1.386294\n");
}

TEST_F(Installed, PutsThePsblasDropInAheadOfPsblasInAnyOrder) {
  const auto project = file_with("CMakeLists.txt", R"(
      cmake_minimum_required(VERSION 3.22)
      project(user C)
      find_package(smmforge REQUIRED)
      add_library(own STATIC ${HOST})
      add_library(caller STATIC ${HOST})
      target_compile_definitions(own PRIVATE LIBRARY)
      target_compile_definitions(caller PRIVATE CALLER MENDED=0)
      add_executable(static ${HOST})
      add_executable(shared ${HOST})
      target_link_libraries(static PRIVATE smmforge::smmforge_psblas_static caller own)
      target_link_libraries(shared PRIVATE caller own smmforge::smmforge_psblas))");
  const std::string packed = "12 4 34 8 0 on 2 streams\n";
  const std::string pitched = "12 4 0 34 8 on 2 streams\n";
  EXPECT_EQ(
      output_of(text(
          "export SMMFORGE_BACKEND=cpu HOST=" SMMFORGE_SOURCE_DIR "/tests/clients/psblas_host.c && "
          "cmake -S {} -B b -G Ninja -DHOST=$HOST -DCMAKE_PREFIX_PATH=$PWD/moved >&2 && "
          "cmake --build b >&2 && b/static && b/shared && "
          "cc -c $HOST -DCALLER -DMENDED=1 -o caller.o && ar rc libcaller.a caller.o && "
          "cc -static $HOST $(pkg-config --static --libs smmforge_psblas) libcaller.a b/libown.a "
          "&& "
          "./a.out && "
          "cc $HOST -Wl,--as-needed $(pkg-config --libs smmforge_psblas) libcaller.a b/libown.a && "
          "./a.out",
          project.parent_path().string())),
      packed + packed + pitched + pitched);
}

TEST_F(Installed, HasTheX3d2BackEndWhoseFieldsWorkAlone) {
  EXPECT_EQ(
      output_of(
          "test -f moved/share/smmforge/x3d2/smmforge_backend.f90 && "
          "gfortran -std=f2018 -Wall -Werror $(pkg-config --variable=fortran_source smmforge) "
          "moved/share/smmforge/x3d2/smmforge_fields.f90 " SMMFORGE_SOURCE_DIR
          "/tests/clients/fields.f90 $(pkg-config --libs smmforge) && "
          "./a.out"),
      "reorder 0\nsum 0\ndot 0\nsingle 0\n");
}

// gfortran can say in C what it takes the module's interfaces and types to be.
TEST_F(Installed, FortranModuleHasEveryFunctionAndStructOfTheHeader) {
  const std::string header = contents_of(folder / "moved/include/smmforge.h");
  const std::string prototypes = output_of(
      "gfortran -fsyntax-only -fc-prototypes $(pkg-config --variable=fortran_source smmforge)");
  const auto each_match = [&](const char* pattern,
                              const std::function<void(const std::smatch&)>& visit) {
    const std::regex expression(pattern);
    std::for_each(std::sregex_iterator(header.begin(), header.end(), expression), {}, visit);
  };
  each_match(
      R"(SMMFORGE_API (?:smmforge_status|void) (\w+)\(([^)]*))", [&](const std::smatch& function) {
        std::smatch found;
        ASSERT_TRUE(
            std::regex_search(prototypes, found, std::regex(function.str(1) + R"( \(([^)]*))")))
            << function[1];
        EXPECT_EQ(std::ranges::count(found.str(1), ','), std::ranges::count(function.str(2), ','))
            << function[1];
      });
  std::string in_c = "#include <smmforge.h>\n#include <stdio.h>\nint main(void) {\n";
  std::string in_fortran = "use smmforge\n";
  each_match(R"(typedef struct (\w+) \{(\s+size_t struct_size)?)", [&](const std::smatch& type) {
    in_c += text("printf(\"%zu %zu\\n\", sizeof({0}), sizeof({0}));\n", type.str(1));
    in_fortran += text("block\ntype({}) :: x\nprint '(i0, 1x, i0)', {}, c_sizeof(x)\nend block\n",
                       type.str(1), type[2].matched ? "x%struct_size" : "c_sizeof(x)");
  });
  const std::string sizes =
      output_of(text("cc -Imoved/include {} && ./a.out", file_with("s.c", in_c + "}\n").string()));
  EXPECT_THAT(sizes, testing::StartsWith("16 16\n56 56\n"));
  EXPECT_EQ(
      output_of(text("gfortran {} && ./a.out", file_with("s.f90", in_fortran + "end\n").string())),
      sizes);
}

TEST(Packages, TheTarballHasACommandThatRuns) {
  const Outcome outcome =
      run(text("cpack --config {} -G TGZ -B $PWD >&2 && tar xf *.tar.gz && smmforge-*/bin/smmforge "
               "--version",
               built("CPackConfig.cmake").string()));
  EXPECT_EQ(outcome.out, smmforge_version() + std::string("\n")) << outcome.err;
}

TEST(Packages, TheDebNamesWhatItNeeds) {
  if (run("command -v dpkg-shlibdeps && dpkg -S $(command -v g++)").status != 0)
    GTEST_SKIP() << "the compiler is not Debian's";
  const Outcome outcome =
      run(text("cpack --config {} -G DEB -B $PWD >&2 && dpkg-deb -f *.deb Package Depends && "
               "dpkg-deb -c *.deb",
               built("CPackConfig.cmake").string()));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("Package: smmforge"), HasSubstr("libstdc++6"),
                    HasSubstr("./usr/bin/smmforge"), HasSubstr("libsmmforge_dbcsr.a")));
}

TEST(FetchContent, BuildsTheLibraryFromAGitUrl) {
  const auto project = file_with("CMakeLists.txt", R"(
      cmake_minimum_required(VERSION 3.22)
      project(user C Fortran)
      include(FetchContent)
      FetchContent_Declare(smmforge GIT_REPOSITORY file://${CMAKE_SOURCE_DIR}/origin GIT_TAG main)
      FetchContent_MakeAvailable(smmforge)
      add_executable(plan ${smmforge_SOURCE_DIR}/examples/plan.c)
      target_link_libraries(plan PRIVATE smmforge::smmforge)
      add_executable(psblas ${smmforge_SOURCE_DIR}/examples/psblas.f90)
      target_link_libraries(psblas PRIVATE smmforge::fortran))");
  const Outcome outcome = run(SMMFORGE_SOURCE_DIR
                              "/tests/install/snapshot.sh origin && "
                              "cmake -S . -B b -G Ninja -DCMAKE_UNITY_BUILD=ON -DSMMFORGE_AVX=OFF "
                              "-DSMMFORGE_CUDA_INCLUDE_DIR=" CUDA_INCLUDE_DIR
                              " >&2 && "
                              "cmake --build b --target plan psblas >&2 && b/plan && b/psblas",
                              project.parent_path());
  EXPECT_THAT(outcome.out, testing::StartsWith(kPlanOutput + "y = 201.0")) << outcome.err;
}

}  // namespace
}  // namespace smmforge::test
