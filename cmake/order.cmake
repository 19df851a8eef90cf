# The order of the folders. A file may include headers of its own folder and of earlier ones only,
# so there is no cycle. The build runs this script; ROOT is the tree to check.
cmake_minimum_required(VERSION 3.22)

set(families
    scan sort_stack smm probe transpose norms pencil coo hll batch
    pattern pattern/census pattern/sum_up pattern/unite elementwise dense
    product product/blockwise product/patch product/masked product/pack product/planning
    user
    gaussians gaussians/listing gaussians/expansion gaussians/collocate gaussians/integrate
    fields fields/functional)
set(runtime
    include
    core core/cache core/text core/params core/jit core/capture
    backends backends/cpu backends/cuda
    ops ops/stacks ops/user ops/pencils ops/hll ops/batch ops/blocks ops/product ops/matrix ops/dense
    ops/gaussians ops/fields
    solvers offload distributed
    api
    bindings/python dropin dropin/dbcsr dropin/dbm dropin/psblas dropin/x3d2
    dropin/cp2k/host dropin/cp2k/sparse dropin/cp2k/grid dropin/cp2k/waves
    dropin/cp2k/dense dropin/cp2k)
set(tuning data readers workloads timing workers store search fit bench report)

list(TRANSFORM families PREPEND templates/ OUTPUT_VARIABLE templates)
list(TRANSFORM families PREPEND generator/ OUTPUT_VARIABLE generators)
list(TRANSFORM runtime PREPEND runtime/)
list(TRANSFORM tuning PREPEND tuning/)
set(order templates/common ${templates} generator/core generator/cpu ${generators} generator
          ${runtime} ${tuning})

# Operations and solvers run on any back end, so they include no header of one back end, none of
# CUDA's, and none of ours that leads to NVIDIA's libraries.
set(back_end_header
    "(\"runtime/backends/[a-z]+/|\"runtime/core/(jit/(nvrtc|build)|nvidia_library)|[<\"](cu|nv)[A-Za-z0-9_]*\\.h|<cuda/)")

file(GLOB_RECURSE files RELATIVE ${ROOT}
     ${ROOT}/templates/*.cuh ${ROOT}/generator/*.?pp ${ROOT}/runtime/*.?pp ${ROOT}/tuning/*.?pp)
foreach(file IN LISTS files)
  cmake_path(GET file PARENT_PATH folder)
  list(FIND order ${folder} place)
  if(place EQUAL -1)
    message(SEND_ERROR "${folder} has no place in cmake/order.cmake")
    continue()
  endif()
  file(STRINGS ${ROOT}/${file} includes REGEX "^#include \".*/")
  if(folder MATCHES "^runtime/(ops|solvers)(/|$)")
    file(STRINGS ${ROOT}/${file} forbidden REGEX "^#include ${back_end_header}")
    foreach(line IN LISTS forbidden)
      message(SEND_ERROR "${file} has ${line}, but must reach a device through Backend")
    endforeach()
  endif()
  list(TRANSFORM includes REPLACE "^#include \"([^\"]*)\".*" "\\1")
  list(TRANSFORM includes PREPEND templates/ REGEX "\\.cuh$")
  foreach(header IN LISTS includes)
    cmake_path(GET header PARENT_PATH other)
    list(FIND order ${other} its_place)
    if(its_place GREATER place OR its_place EQUAL -1)
      message(SEND_ERROR "${file} includes ${header}, which is not before it in cmake/order.cmake")
    endif()
  endforeach()
endforeach()
