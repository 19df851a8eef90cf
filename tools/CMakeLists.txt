find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(smmforge_cli ${sources})
set_target_properties(smmforge_cli PROPERTIES OUTPUT_NAME smmforge)
target_include_directories(smmforge_cli PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(smmforge_cli PRIVATE smmforge_tuning CLI11::CLI11 nlohmann_json::nlohmann_json)
# Nothing here is timed, and CLI11 and nlohmann/json are slow to optimise.
target_compile_options(smmforge_cli PRIVATE -O0)

set(benchmarks latency pencils replay streams)
find_library(CUSPARSE_LIBRARY cusparse HINTS ${SMMFORGE_NVRTC_DIR})
if(CUSPARSE_LIBRARY AND EXISTS ${SMMFORGE_CUDA_INCLUDE_DIR}/cusparse.h)
  list(APPEND benchmarks hll)
endif()
foreach(name IN LISTS benchmarks)
  add_executable(smmforge-${name} benchmarks/${name}.cpp)
  target_link_libraries(smmforge-${name} PRIVATE smmforge_tuning
                        $<$<STREQUAL:${name},hll>:${CUSPARSE_LIBRARY}>)
  target_compile_options(smmforge-${name} PRIVATE -O1)
endforeach()

find_library(XSMM_LIBRARY xsmm)
find_library(XSMM_NOBLAS_LIBRARY xsmmnoblas)
if(XSMM_LIBRARY AND XSMM_NOBLAS_LIBRARY)
  add_library(xsmm_peer MODULE benchmarks/xsmm_peer.cpp)
  target_include_directories(xsmm_peer PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(xsmm_peer PRIVATE ${XSMM_LIBRARY} ${XSMM_NOBLAS_LIBRARY} Threads::Threads
                        ${CMAKE_DL_LIBS})
endif()
