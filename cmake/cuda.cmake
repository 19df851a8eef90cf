# Only CUDA's headers are needed to build. They come from a toolkit, or from NVIDIA's wheels, which
# pip brings or tools/setup.sh unpacks under build/cuda. NVRTC's folder is one of the places tried
# at run time, except in a wheel, whose build folders do not last.
set(cuda_roots ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH
    ${PROJECT_SOURCE_DIR}/build/cuda/nvidia/cu13 /usr/local/cuda)
find_path(SMMFORGE_CUDA_INCLUDE_DIR nvrtc.h HINTS ${cuda_roots} PATH_SUFFIXES include
          nvidia/cu13/include)
if(NOT SMMFORGE_CUDA_INCLUDE_DIR)
  message(FATAL_ERROR "CUDA's headers were not found. Set CUDA_HOME, or run tools/setup.sh.")
endif()
find_path(SMMFORGE_NVRTC_DIR NAMES libnvrtc.so.13 libnvrtc.so.12
          HINTS ${SMMFORGE_CUDA_INCLUDE_DIR}/.. PATH_SUFFIXES lib64 lib lib/${CMAKE_LIBRARY_ARCHITECTURE})

add_library(smmforge_cuda_headers INTERFACE)
target_include_directories(smmforge_cuda_headers SYSTEM INTERFACE ${SMMFORGE_CUDA_INCLUDE_DIR})
