# The Python package. `python` assembles an importable one in the build tree; a wheel gets the installed one.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/triga)
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(triga_python NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
target_compile_options(nanobind-static PRIVATE -w)
# When cross-compiling: Debian keeps pyconfig.h in a folder for each architecture.
if(TRIGA_PYTHON_CONFIG_DIR)
  target_compile_options(nanobind-static PUBLIC -idirafter${TRIGA_PYTHON_CONFIG_DIR})
endif()
target_link_libraries(triga_python PRIVATE triga)
set_target_properties(triga_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
                                              INSTALL_RPATH $ORIGIN/lib)

file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/triga triga/*.py triga/*.pyi triga/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(name IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/triga/${name} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${package}/lib SYMBOLIC)
add_custom_target(python DEPENDS triga_python)

# Only a wheel asks for this component.
install(TARGETS triga_python LIBRARY DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
