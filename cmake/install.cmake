# What `cmake --install` and `cpack` give. Every path is relative, so the tree can be moved.
include(CMakePackageConfigHelpers)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/smmforge)
foreach(name IN ITEMS smmforge smmforge_dbcsr smmforge_dbm smmforge_psblas)
  install(TARGETS ${name} ${name}_static EXPORT smmforge)
endforeach()
install(TARGETS smmforge_cp2k DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(EXPORT smmforge NAMESPACE smmforge:: FILE smmforgeTargets.cmake DESTINATION ${config_dir})
install(DIRECTORY runtime/include/ TYPE INCLUDE)
include(cmake/device_header.cmake)
install(FILES ${device_header} TYPE INCLUDE)
install(FILES runtime/bindings/fortran/smmforge.f90 TYPE INCLUDE)
install(DIRECTORY params runtime/dropin/x3d2 DESTINATION ${CMAKE_INSTALL_DATADIR}/smmforge)
install(FILES LICENSE README.md CONTRIBUTING.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
if(SMMFORGE_TOOLS)
  install(TARGETS smmforge_cli)
endif()

configure_package_config_file(cmake/smmforgeConfig.cmake.in smmforgeConfig.cmake
                              INSTALL_DESTINATION ${config_dir}
                              PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_DATADIR)
write_basic_package_version_file(smmforgeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/smmforgeConfig.cmake cmake/fortran.cmake
              ${PROJECT_BINARY_DIR}/smmforgeConfigVersion.cmake DESTINATION ${config_dir})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(name IN ITEMS smmforge smmforge_cp2k smmforge_dbcsr smmforge_dbm smmforge_psblas)
  configure_file(cmake/${name}.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The smmforge authors")
set(CPACK_PACKAGE_VENDOR ${CPACK_PACKAGE_CONTACT})
set(CPACK_PACKAGE_FILE_NAME smmforge-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION "Kernels for DBCSR, x3d2 and PSBLAS, with drop-in libraries and a tuner.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
