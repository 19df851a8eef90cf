find_package(GTest REQUIRED)
find_package(Boost REQUIRED COMPONENTS context)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
include(GoogleTest)

# The stand-ins for NVRTC, and for the driver with cuBLAS.
# Nothing finds them unless it is sent to their folder.
set(standin_dir ${CMAKE_CURRENT_BINARY_DIR}/standin)
file(GLOB driver_sources CONFIGURE_DEPENDS driver/*.cpp)
add_library(standin_cuda SHARED ${driver_sources} simt/executor.cpp)
add_library(standin_nvrtc SHARED simt/nvrtc.cpp)
set_target_properties(standin_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
set_target_properties(standin_cuda standin_nvrtc PROPERTIES CXX_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${standin_dir})
target_include_directories(standin_cuda PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(standin_cuda PRIVATE -O1)
target_link_libraries(standin_cuda PRIVATE smmforge_cuda_headers Boost::context ${CMAKE_DL_LIBS})
target_link_libraries(standin_nvrtc PRIVATE smmforge_cuda_headers)
target_compile_options(standin_nvrtc PRIVATE -O0)
target_compile_definitions(standin_nvrtc PRIVATE HOST_COMPILER="${CMAKE_CXX_COMPILER}"
                           SIMT_DIR="${CMAKE_CURRENT_SOURCE_DIR}/simt" KEPT_DIR="${standin_dir}/compiled")

add_library(file_faults SHARED clients/file_faults.cpp)
set_target_properties(file_faults PROPERTIES CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${standin_dir})
target_compile_options(file_faults PRIVATE -O0)

# tests/cp2k/dense.py preloads these.
foreach(client IN ITEMS random_limits failing_cholesky)
  add_library(${client} SHARED clients/${client}.cpp)
  set_target_properties(${client} PROPERTIES CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${standin_dir})
  target_compile_options(${client} PRIVATE -O0)
endforeach()

add_library(future_cp2k SHARED clients/future_cp2k.cpp)
set_target_properties(future_cp2k PROPERTIES CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${standin_dir})
target_compile_definitions(future_cp2k PRIVATE AS_LIBRARY)
add_executable(future-cp2k clients/future_cp2k.cpp)
target_link_libraries(future-cp2k PRIVATE future_cp2k)
add_executable(cp2k.static clients/future_cp2k.cpp)
target_compile_definitions(cp2k.static PRIVATE AS_LIBRARY AS_PROGRAM)
target_compile_definitions(future-cp2k PRIVATE AS_PROGRAM)

add_executable(smmforge-example ${PROJECT_SOURCE_DIR}/examples/multiply.cpp)
add_executable(smmforge-example-c ${PROJECT_SOURCE_DIR}/examples/plan.c)
add_executable(smmforge-example-purify ${PROJECT_SOURCE_DIR}/examples/purify.cpp)
foreach(target IN ITEMS smmforge-example smmforge-example-c smmforge-example-purify)
  target_link_libraries(${target} PRIVATE smmforge::smmforge)
endforeach()
add_executable(smmforge-example-blur ${PROJECT_SOURCE_DIR}/examples/blur.cpp)
target_link_libraries(smmforge-example-blur PRIVATE smmforge::smmforge smmforge_cuda_headers ${CMAKE_DL_LIBS})

# tools/check builds these two with sanitizers.
add_executable(smmforge-rank clients/rank.cpp)
target_link_libraries(smmforge-rank PRIVATE smmforge_runtime)
add_executable(smmforge-fuzz EXCLUDE_FROM_ALL fuzz/fuzzer.cpp)
target_link_libraries(smmforge-fuzz PRIVATE smmforge_tuning)
target_link_options(smmforge-fuzz PRIVATE -fsanitize=fuzzer)
foreach(target IN ITEMS smmforge-rank smmforge-fuzz)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE -O0)
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS support/*.cpp *_test.cpp)
add_executable(smmforge-tests ${sources})
add_dependencies(smmforge-tests standin_cuda standin_nvrtc smmforge_cli smmforge-example
                 smmforge-example-blur smmforge smmforge-rank file_faults future-cp2k cp2k.static
                 smmforge_dbcsr smmforge_dbcsr_static smmforge_dbm smmforge_psblas)
target_include_directories(smmforge-tests PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(smmforge-tests PRIVATE SMMFORGE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           CUDA_INCLUDE_DIR="${SMMFORGE_CUDA_INCLUDE_DIR}")
target_compile_options(smmforge-tests PRIVATE -O0)
set_source_files_properties(support/matrix_model.cpp support/matrix_cases.cpp PROPERTIES COMPILE_OPTIONS -O1)
target_link_libraries(smmforge-tests PRIVATE smmforge_tuning GTest::gmock ${RAPIDCHECK_LIBRARY}
                      nlohmann_json::nlohmann_json)

# A suite's name says where it runs; see support/main.cpp. Each test gets a process of its own.
foreach(place IN ITEMS cpu shim gpu)
  gtest_discover_tests(smmforge-tests TEST_FILTER "Conformance*" TEST_PREFIX ${place}.
                       EXTRA_ARGS --on=${place} NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)
endforeach()
gtest_discover_tests(smmforge-tests TEST_FILTER "StandIn*" EXTRA_ARGS --on=shim
                     NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
# These take up to two minutes each, so tools/test.sh leaves them to tools/check/slow.sh.
set(slow "FetchContent.*:ShippedTrials.*:Sm/EveryTemplate.*")
gtest_discover_tests(smmforge-tests TEST_FILTER "${slow}" NO_PRETTY_VALUES PROPERTIES LABELS slow TIMEOUT 300)
gtest_discover_tests(smmforge-tests TEST_FILTER "-Conformance*:StandIn*:${slow}" NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)

add_library(templates_on_host OBJECT simt/templates.cpp)
target_include_directories(templates_on_host PRIVATE simt ${PROJECT_SOURCE_DIR}/templates)
target_compile_definitions(templates_on_host PRIVATE SIMT_ARCH=90)
target_compile_options(templates_on_host PRIVATE -O0)
