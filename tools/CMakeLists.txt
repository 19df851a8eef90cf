find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(smmforge_cli ${sources})
set_target_properties(smmforge_cli PROPERTIES OUTPUT_NAME smmforge)
target_include_directories(smmforge_cli PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(smmforge_cli PRIVATE smmforge_tuning CLI11::CLI11 nlohmann_json::nlohmann_json)
add_dependencies(smmforge_cli smmforge_cp2k)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(smmforge_cli PRIVATE SMMFORGE_BIN_TO_LIB="${bin_to_lib}")
# CLI11 is slow to optimise further. With none, its copies of std::string and the JSON parser would
# serve the whole program, and a large parameter file would take several times as long.
target_compile_options(smmforge_cli PRIVATE -O1)

if(SKBUILD)
  return()  # a wheel has no benchmarks
endif()
set(benchmarks batch gaussians kernels latency matrix pencils replay streams)
find_library(SMMFORGE_PEER_hll cusparse HINTS ${SMMFORGE_NVRTC_DIR})
find_library(SMMFORGE_PEER_product cublas HINTS ${SMMFORGE_NVRTC_DIR})
if(SMMFORGE_PEER_hll AND EXISTS ${SMMFORGE_CUDA_INCLUDE_DIR}/cusparse.h)
  list(APPEND benchmarks hll)
endif()
if(SMMFORGE_PEER_product AND EXISTS ${SMMFORGE_CUDA_INCLUDE_DIR}/cublas_v2.h)
  list(APPEND benchmarks product)
endif()
foreach(name IN LISTS benchmarks)
  add_executable(smmforge-${name} benchmarks/${name}.cpp)
  target_link_libraries(smmforge-${name} PRIVATE smmforge_tuning ${SMMFORGE_PEER_${name}})
  target_compile_options(smmforge-${name} PRIVATE -O1)
endforeach()

find_library(XSMM_LIBRARY xsmm)
find_library(XSMM_NOBLAS_LIBRARY xsmmnoblas)
include(CheckIncludeFileCXX)
check_include_file_cxx(libxsmm.h XSMM_HEADER)  # conda-forge's compiler does not see the system's
if(XSMM_LIBRARY AND XSMM_NOBLAS_LIBRARY AND XSMM_HEADER)
  add_library(xsmm_peer MODULE benchmarks/xsmm_peer.cpp)
  target_include_directories(xsmm_peer PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(xsmm_peer PRIVATE ${XSMM_LIBRARY} ${XSMM_NOBLAS_LIBRARY} Threads::Threads
                        ${CMAKE_DL_LIBS})
endif()
