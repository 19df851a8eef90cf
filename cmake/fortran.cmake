# A compiled module suits one compiler only. So in a project that has enabled Fortran, the target
# smmforge::fortran builds it from its source. smmforge::x3d2 adds the back end in the folder
# `x3d2` to the target that links it, since that needs x3d2's modules.
function(smmforge_fortran_module source x3d2)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(NOT Fortran IN_LIST languages OR TARGET smmforge_fortran)
    return()
  endif()
  set(modules ${CMAKE_CURRENT_BINARY_DIR}/smmforge_modules)
  file(MAKE_DIRECTORY ${modules})
  add_library(smmforge_fortran STATIC EXCLUDE_FROM_ALL ${source})
  set_target_properties(smmforge_fortran PROPERTIES Fortran_MODULE_DIRECTORY ${modules}
                        POSITION_INDEPENDENT_CODE ON)
  target_include_directories(smmforge_fortran PUBLIC ${modules})
  target_link_libraries(smmforge_fortran PUBLIC smmforge::smmforge)
  add_library(smmforge::fortran ALIAS smmforge_fortran)

  add_library(smmforge_x3d2 INTERFACE)
  target_sources(smmforge_x3d2 INTERFACE ${x3d2}/smmforge_fields.f90 ${x3d2}/smmforge_backend.f90)
  target_link_libraries(smmforge_x3d2 INTERFACE smmforge_fortran)
  add_library(smmforge::x3d2 ALIAS smmforge_x3d2)
endfunction()
