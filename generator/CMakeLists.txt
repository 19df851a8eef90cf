set(template_root ${PROJECT_SOURCE_DIR}/templates)
smmforge_embed(template_files ${template_root} *.cuh)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "\\.isa\\.cpp$")
smmforge_layer(generator ${sources} ${CMAKE_CURRENT_BINARY_DIR}/template_files.cpp)
target_include_directories(smmforge_generator PUBLIC ${template_root})
target_link_libraries(smmforge_generator PUBLIC fmt::fmt-header-only Threads::Threads)

# See cpu/isa.hpp.
file(GLOB_RECURSE isa_sources CONFIGURE_DEPENDS *.isa.cpp)
set(isas Portable)
if(SMMFORGE_AVX AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND isas Avx2 Avx512)
  target_compile_definitions(smmforge_generator PRIVATE SMMFORGE_AVX)
endif()
set(flags_Avx2 -mavx2 -mfma)
set(flags_Avx512 -mavx512f -mavx512vl -mfma)
foreach(isa IN LISTS isas)
  add_library(smmforge_isa_${isa} OBJECT ${isa_sources})
  set_target_properties(smmforge_isa_${isa} PROPERTIES UNITY_BUILD OFF)
  target_include_directories(smmforge_isa_${isa} PRIVATE ${PROJECT_BINARY_DIR}/layers/generator
                             ${template_root})
  target_compile_definitions(smmforge_isa_${isa} PRIVATE SMMFORGE_ISA=k${isa})
  target_compile_options(smmforge_isa_${isa} PRIVATE -O2 -ffp-contract=fast ${flags_${isa}})
  target_sources(smmforge_generator PRIVATE $<TARGET_OBJECTS:smmforge_isa_${isa}>)
  set_property(TARGET smmforge_generator APPEND PROPERTY SMMFORGE_ISA_OBJECTS
               $<TARGET_OBJECTS:smmforge_isa_${isa}>)
endforeach()
