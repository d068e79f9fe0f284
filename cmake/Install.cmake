# Installs the command, the shared library, the headers, cornu.pc and the CMake package.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/cornu)

set_target_properties(cornu_shared PROPERTIES EXPORT_NAME cornu)
install(TARGETS cornu_cli)
install(TARGETS cornu_shared EXPORT cornu INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/cornu TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# No dependency shows in the interface, so the exported target is the whole package.
install(EXPORT cornu NAMESPACE cornu:: FILE cornu-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/cornu-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/cornu-config-version.cmake DESTINATION ${package_folder})

# Paths start from the file's own place, as the prefix may be chosen at install time.
file(RELATIVE_PATH pc_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/cornu.pc.in cornu.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/cornu.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
