file(GLOB_RECURSE ordered CONFIGURE_DEPENDS templates/*.cuh generator/*.?pp runtime/*.?pp tuning/*.?pp)
add_custom_command(
  OUTPUT order.checked
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_LIST_DIR}/order.cmake
  COMMAND ${CMAKE_COMMAND} -E touch order.checked
  DEPENDS ${ordered} ${CMAKE_CURRENT_LIST_DIR}/order.cmake
  COMMENT "Checking the order of the folders"
  VERBATIM)
add_custom_target(smmforge_order DEPENDS order.checked)

# A layer is a static library that sees its own headers and those of the layers it links, and no
# others: its include path is a folder that holds just a link to its sources.
function(smmforge_layer name)
  set(view ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${name} ${view}/${name} SYMBOLIC)
  add_library(smmforge_${name} STATIC ${ARGN})
  set_target_properties(smmforge_${name} PROPERTIES
                        ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(smmforge_${name} PUBLIC ${view})
  add_dependencies(smmforge_${name} smmforge_order)
endfunction()

# A shared library with the whole runtime inside, which exports only the symbols that match the
# patterns, and its static twin. It cannot be unloaded, since its compile threads may be running.
function(smmforge_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "EXPORTS;OBJECTS")
  get_target_property(isa_objects smmforge_generator SMMFORGE_ISA_OBJECTS)
  set(objects $<TARGET_OBJECTS:smmforge_generator> $<TARGET_OBJECTS:smmforge_runtime> ${isa_objects})
  foreach(library IN LISTS arg_OBJECTS)
    list(APPEND objects $<TARGET_OBJECTS:${library}>)
  endforeach()
  add_library(${name} SHARED ${objects})
  add_library(${name}_static STATIC ${objects})
  foreach(target IN ITEMS ${name} ${name}_static)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE CXX)
    add_library(smmforge::${target} ALIAS ${target})
  endforeach()
  target_link_libraries(${name} PRIVATE pthread ${CMAKE_DL_LIBS})
  # By name, so that a project in C or Fortran alone can link it.
  target_link_libraries(${name}_static PRIVATE stdc++ m pthread ${CMAKE_DL_LIBS})

  set(script ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
  file(GENERATE OUTPUT ${script} CONTENT "{ global: ${arg_EXPORTS}; local: *; };\n")
  set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
  target_link_options(${name} PRIVATE
                      LINKER:--version-script=${script},--no-undefined,--gc-sections,-z,nodelete)
endfunction()

# Writes <function>.cpp to the current build folder; see embed.cmake.
function(smmforge_embed function root pattern)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${root} ${root}/${pattern})
  list(TRANSFORM files PREPEND ${root}/ OUTPUT_VARIABLE paths)
  add_custom_command(
    OUTPUT ${function}.cpp
    COMMAND ${CMAKE_COMMAND} -DROOT=${root} "-DFILES=${files}" -DFUNCTION=${function}
            -DOUTPUT=${function}.cpp -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${paths} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    VERBATIM)
endfunction()
