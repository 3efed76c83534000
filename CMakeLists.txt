cmake_minimum_required(VERSION 3.25)
project(triga VERSION 0.1.0 LANGUAGES C CXX)

option(TRIGA_WITH_COMPILER "Build the model readers, the passes and the compiler; a device needs none of them" ON)
option(TRIGA_BUILD_TESTS "Build the C++ tests" OFF)
option(TRIGA_BUILD_PYTHON "Build the Python package" ${TRIGA_BUILD_TESTS})
option(TRIGA_BUILD_FUZZERS "Link the programs of tests/fuzz with libFuzzer" OFF)
option(TRIGA_WARNINGS_AS_ERRORS "Fail the build on a warning" OFF)

include(GNUInstallDirs)
include(cmake/Settings.cmake)
include(cmake/Modules.cmake)

add_subdirectory(src)
include(cmake/Install.cmake)
include(cmake/Deb.cmake)
add_subdirectory(examples/driver)

if(TRIGA_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(TRIGA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()

triga_unite_by_folder(${PROJECT_SOURCE_DIR})
