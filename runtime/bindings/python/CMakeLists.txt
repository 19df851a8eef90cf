# Only pip builds this; see pyproject.toml.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NOMINSIZE core.cpp arrays.cpp kernels.cpp matrices.cpp)
target_link_libraries(_core PRIVATE smmforge_runtime)
target_link_options(_core PRIVATE LINKER:-z,nodelete,--exclude-libs,ALL)
target_compile_options(nanobind-static PRIVATE -w)
get_target_property(headers nanobind-static INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(_core SYSTEM PRIVATE ${headers})

set(dropins smmforge_dbcsr smmforge_dbm smmforge_psblas)
set(contents _core smmforge_cli smmforge_cp2k ${dropins})
add_custom_target(wheel DEPENDS ${contents})

# With these the loader finds NVRTC, cuBLAS, cuSOLVER and cuFFT in NVIDIA's wheels.
set_target_properties(${contents} PROPERTIES INSTALL_RPATH
                      "$ORIGIN/../nvidia/cu13/lib;$ORIGIN/../nvidia/cuda_nvrtc/lib;$ORIGIN/../nvidia/cublas/lib;$ORIGIN/../nvidia/cusolver/lib;$ORIGIN/../nvidia/cufft/lib")
# A wheel holds no links, so each drop-in is one file with its soname.
set_target_properties(${dropins} PROPERTIES VERSION 0)
install(TARGETS ${contents}
        RUNTIME DESTINATION smmforge COMPONENT wheel EXCLUDE_FROM_ALL
        LIBRARY DESTINATION smmforge COMPONENT wheel EXCLUDE_FROM_ALL NAMELINK_SKIP)
install(FILES ${device_header} DESTINATION smmforge/include COMPONENT wheel EXCLUDE_FROM_ALL)
