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
endfunction()

# A shared library with the whole runtime inside, which exports only the symbols that match the
# patterns. It cannot be unloaded, since its compile threads may be running.
function(smmforge_shared_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "EXPORTS;SOURCES")
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
  file(GENERATE OUTPUT ${script} CONTENT "{ global: ${arg_EXPORTS}; local: *; };\n")
  add_library(${name} SHARED ${arg_SOURCES} $<TARGET_OBJECTS:smmforge_runtime>)
  target_link_libraries(${name} PRIVATE smmforge_runtime)
  target_link_options(${name} PRIVATE LINKER:--version-script=${script},--no-undefined,-z,nodelete)
endfunction()
