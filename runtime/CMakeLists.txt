file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/runtime/(dropin|bindings)/")
smmforge_embed(shipped_files ${PROJECT_SOURCE_DIR}/params *.json)
smmforge_layer(runtime ${sources} ${CMAKE_CURRENT_BINARY_DIR}/shipped_files.cpp)
target_include_directories(smmforge_runtime PUBLIC include PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(smmforge_runtime PUBLIC smmforge_generator smmforge_cuda_headers
                      ${CMAKE_DL_LIBS} nlohmann_json::nlohmann_json)
target_compile_definitions(smmforge_runtime PRIVATE SMMFORGE_VERSION="${PROJECT_VERSION}"
                           SMMFORGE_BUILD_NVRTC_DIR="$<$<NOT:$<BOOL:${SKBUILD}>>:${SMMFORGE_NVRTC_DIR}>")

smmforge_library(smmforge EXPORTS smmforge_*)
foreach(target IN ITEMS smmforge smmforge_static)
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

add_library(smmforge_dropin OBJECT dropin/process.cpp)
target_link_libraries(smmforge_dropin PRIVATE smmforge_runtime)

function(smmforge_dropin name)
  file(GLOB sources CONFIGURE_DEPENDS dropin/${name}/*.cpp)
  add_library(smmforge_${name}_objects OBJECT ${sources})
  target_link_libraries(smmforge_${name}_objects PRIVATE smmforge_runtime)
  smmforge_library(smmforge_${name} EXPORTS ${ARGN} OBJECTS smmforge_dropin smmforge_${name}_objects)
endfunction()

smmforge_dropin(dbcsr c_dbcsr_acc_* libsmm_acc_* c_calculate_norms cuda_nvtx_*)
smmforge_dropin(dbm dbm_multiply_gpu_launch_kernel)
smmforge_dropin(psblas *HllDevice* psiCopyCooToHlg*)

# PSBLAS has the same symbols, and only its own libraries ask for them. So the drop-in is asked for
# by name, and goes ahead of every library.
foreach(target IN ITEMS smmforge_psblas smmforge_psblas_static)
  target_link_options(${target} INTERFACE
                      "LINKER:--undefined=FallocHllDevice,--push-state,--no-as-needed,$<TARGET_FILE:smmforge::${target}>,--pop-state")
endforeach()

# The preload has its own C++ runtime, since its host may need a newer one than the machine's.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS dropin/cp2k/*.cpp)
add_library(smmforge_cp2k MODULE ${sources})
target_link_libraries(smmforge_cp2k PRIVATE smmforge_runtime)
target_compile_definitions(smmforge_cp2k PRIVATE SMMFORGE_VERSION="${PROJECT_VERSION}")
file(GENERATE OUTPUT smmforge_cp2k.map CONTENT "{ global: __*_MOD_*; dbm_*; grid_*; local: *; };\n")
target_link_options(smmforge_cp2k PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/smmforge_cp2k.map
                    LINKER:--no-undefined,--gc-sections,-z,nodelete)
