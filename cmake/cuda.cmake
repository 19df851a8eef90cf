# Only CUDA's headers are needed to build. They come from a toolkit, from the wheels that pip brings,
# or from build/cuda/root, where tools/setup.sh puts them if no toolkit suits. NVRTC's folder is one
# of the places tried at run time, except in a wheel, whose build folders do not last.
set(cuda_roots ${CUDAToolkit_ROOT} ${PROJECT_SOURCE_DIR}/build/cuda/root ENV CUDA_HOME ENV CUDA_PATH
    /usr/local/cuda)
find_path(SMMFORGE_CUDA_INCLUDE_DIR nvrtc.h HINTS ${cuda_roots} PATH_SUFFIXES include
          nvidia/cu13/include)
if(NOT SMMFORGE_CUDA_INCLUDE_DIR)
  message(FATAL_ERROR "CUDA's headers were not found. Set CUDA_HOME, or run tools/setup.sh.")
endif()
file(STRINGS ${SMMFORGE_CUDA_INCLUDE_DIR}/cuda.h cuda_version REGEX "^#define CUDA_VERSION ")
string(REGEX MATCH "[0-9]+" cuda_version "${cuda_version}")
if(cuda_version LESS 12000)
  set(old_headers ${SMMFORGE_CUDA_INCLUDE_DIR})
  unset(SMMFORGE_CUDA_INCLUDE_DIR CACHE)
  message(FATAL_ERROR "CUDA's headers in ${old_headers} are older than 12.0. "
                      "Set CUDA_HOME to a later toolkit, or run tools/setup.sh.")
endif()
# The one beside the headers comes first, even where the system has a later release.
foreach(where IN ITEMS NO_DEFAULT_PATH "")
  find_path(SMMFORGE_NVRTC_DIR NAMES libnvrtc.so.13 libnvrtc.so.12 HINTS ${SMMFORGE_CUDA_INCLUDE_DIR}/..
            PATH_SUFFIXES lib64 lib lib/${CMAKE_LIBRARY_ARCHITECTURE} ${where})
endforeach()

add_library(smmforge_cuda_headers INTERFACE)
target_include_directories(smmforge_cuda_headers SYSTEM INTERFACE ${SMMFORGE_CUDA_INCLUDE_DIR})
