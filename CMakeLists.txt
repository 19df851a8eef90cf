cmake_minimum_required(VERSION 3.22)
project(smmforge VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "GPU and CPU kernels for block-structured scientific codes")

option(SMMFORGE_TOOLS "Build the command and the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SMMFORGE_TESTS "Build the tests, which need the tools" ${SMMFORGE_TOOLS})
option(SMMFORGE_AVX "Compile the CPU kernels for AVX2 and AVX-512 too, on x86-64" ON)
option(SMMFORGE_WERROR "Treat warnings as errors" OFF)
if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)  # one source a target, as headers are half of the time
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
                    $<$<BOOL:${SMMFORGE_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12")
  # GCC bug 105329 fires on "literal" + std::string.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
endif()

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
include(GNUInstallDirs)
include(cmake/cuda.cmake)
include(cmake/fortran.cmake)
include(cmake/layers.cmake)

add_subdirectory(generator)
add_subdirectory(runtime)
smmforge_fortran_module(${PROJECT_SOURCE_DIR}/runtime/bindings/fortran/smmforge.f90
                        ${PROJECT_SOURCE_DIR}/runtime/dropin/x3d2)
if(SMMFORGE_TOOLS)
  add_subdirectory(tuning)
  add_subdirectory(tools)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
  if(SKBUILD)
    add_subdirectory(runtime/bindings/python)
  endif()
endif()

if(SMMFORGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
