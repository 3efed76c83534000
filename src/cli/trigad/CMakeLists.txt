add_executable(trigad main.cpp configuration.cpp)
target_link_libraries(trigad PRIVATE triga_api triga_cli_support)
# Reading a few lines of JSON takes no time, and optimising the library that does it takes much.
set_source_files_properties(configuration.cpp PROPERTIES COMPILE_OPTIONS -O0)
install(TARGETS trigad)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/service DESTINATION ${CMAKE_INSTALL_DATADIR}/triga)
# Whatever opens a device may need it.
add_dependencies(triga trigad)
add_dependencies(triga_cli trigad)
