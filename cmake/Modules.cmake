# triga_module(NAME [HOT] [NEEDS target...])
#
# The static library triga_NAME, from every source file in and under the current folder.
function(triga_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "HOT" "" "NEEDS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(triga_${name} STATIC ${sources})
  target_include_directories(triga_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(triga_${name} PUBLIC ${module_NEEDS})
  if(module_HOT)
    target_compile_options(triga_${name} PRIVATE $<$<CONFIG:Release>:-O2>)
  endif()
endfunction()

# triga_test(NEEDS target...)
#
# One GoogleTest program from the *_test.cpp files of the current folder: tests/drivers/cpu gives drivers_cpu_test.
function(triga_test)
  cmake_parse_arguments(PARSE_ARGV 0 test "" "" "NEEDS")
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/tests ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE "/" "_" name "${folder}_test")
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${name} ${sources})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${test_NEEDS} GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

# Adds each folder, one or two levels down, that has a CMakeLists.txt.
function(triga_add_folders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# triga_flatbuffers(TARGET SCHEMA...)
#
# Generates NAME_generated.h from each NAME.fbs, for that target alone.
function(triga_flatbuffers target)
  # flatc runs on the build machine, also when cross-compiling.
  find_program(FLATC flatc REQUIRED NO_CMAKE_FIND_ROOT_PATH)
  foreach(schema IN LISTS ARGN)
    cmake_path(GET schema STEM name)
    set(generated ${CMAKE_CURRENT_BINARY_DIR}/${name}_generated.h)
    add_custom_command(
      OUTPUT ${generated}
      COMMAND ${FLATC} --cpp --scoped-enums -o ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${schema}
      DEPENDS ${schema})
    target_sources(${target} PRIVATE ${generated})
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# With CMAKE_UNITY_BUILD, a target's sources are compiled a folder at a time. That is three times as fast as a file at
# a time, since headers are most of the work; the price is that a file's private names must be unique in its folder.
function(triga_unite_by_folder directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "^/.*\\.cpp$")
    foreach(source IN LISTS sources)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME group)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
    endforeach()
  endforeach()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    triga_unite_by_folder(${child})
  endforeach()
endfunction()
