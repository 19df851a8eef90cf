# Builds the examples against an installed smmforge, as a user's project would.
cmake_minimum_required(VERSION 3.22)
project(examples LANGUAGES C CXX Fortran)

find_package(smmforge 0.1 REQUIRED)

add_executable(plan plan.c)
target_link_libraries(plan PRIVATE smmforge::smmforge_static)

foreach(name IN ITEMS multiply purify)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE smmforge::smmforge)
endforeach()

find_package(MPI COMPONENTS C Fortran)
if(MPI_FOUND)
  add_executable(metal metal.c)
  target_link_libraries(metal PRIVATE smmforge::smmforge MPI::MPI_C m)
  add_executable(spins spins.f90)
  target_link_libraries(spins PRIVATE smmforge::fortran MPI::MPI_Fortran)
endif()

# This one needs CUDA's headers, for its own arrays.
find_path(CUDA_INCLUDE_DIR cuda.h HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
if(CUDA_INCLUDE_DIR)
  add_executable(blur blur.cpp)
  target_include_directories(blur SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
  target_link_libraries(blur PRIVATE smmforge::smmforge ${CMAKE_DL_LIBS})
endif()

foreach(name IN ITEMS matrix dbcsr psblas x3d2)
  add_executable(${name} ${name}.f90)
  target_link_libraries(${name} PRIVATE smmforge::fortran)
endforeach()
