# The library and its headers, and the files with which CMake and pkg-config find them.
include(CMakePackageConfigHelpers)

install(TARGETS triga EXPORT triga INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/triga TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/triga)
install(EXPORT triga NAMESPACE triga:: FILE triga-config.cmake DESTINATION ${package_folder})
# Later releases only add to the API.
write_basic_package_version_file(triga-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/triga-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/triga.pc.in triga.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/triga.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
