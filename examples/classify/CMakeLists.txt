# An application's own project, built against an installed Triga.
cmake_minimum_required(VERSION 3.16)
project(classify LANGUAGES C)

if(NOT TARGET triga::triga)
  find_package(triga 0.1 REQUIRED)
endif()

add_executable(classify classify.c)
target_link_libraries(classify PRIVATE triga::triga)
