file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/runtime/dropin/")
smmforge_layer(runtime ${sources})
target_include_directories(smmforge_runtime PUBLIC include PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(smmforge_runtime PUBLIC smmforge_generator smmforge_cuda_headers
                      ${CMAKE_DL_LIBS})
target_compile_definitions(smmforge_runtime PRIVATE SMMFORGE_VERSION="${PROJECT_VERSION}"
                           SMMFORGE_BUILD_NVRTC_DIR="${SMMFORGE_NVRTC_DIR}")

smmforge_shared_library(smmforge EXPORTS smmforge_*)
target_include_directories(smmforge INTERFACE include)
add_library(smmforge::smmforge ALIAS smmforge)
