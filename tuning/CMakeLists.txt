find_package(SQLite3 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
smmforge_layer(tuning ${sources})
target_link_libraries(smmforge_tuning PUBLIC smmforge_runtime PRIVATE ${SQLite3_LIBRARIES})
target_include_directories(smmforge_tuning SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})
# A peer library calls back into its host.
target_link_options(smmforge_tuning INTERFACE LINKER:--export-dynamic-symbol=c_dbcsr_time*)
