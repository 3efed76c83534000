cmake_minimum_required(VERSION 3.20)
project(example_driver LANGUAGES C)

if(NOT TARGET triga::triga)
  find_package(triga REQUIRED)
endif()

add_library(triga_driver_example MODULE driver.c operators.c)
# A driver needs Triga's header and none of its code.
target_include_directories(triga_driver_example PRIVATE $<TARGET_PROPERTY:triga::triga,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_options(triga_driver_example PRIVATE -O3)
# Triga does not even open a ".manual" driver unless the user names it. Leave that out for one that it may choose.
set_target_properties(triga_driver_example PROPERTIES SUFFIX .manual.so C_STANDARD 11 C_VISIBILITY_PRESET hidden)

include(GNUInstallDirs)
install(TARGETS triga_driver_example LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
