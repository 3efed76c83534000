# triga_module(NAME FOLDER... [HOT] [NEEDS target...])
#
# The static library triga_NAME, from every source file in and under the folders.
function(triga_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "HOT" "" "NEEDS")
  list(TRANSFORM module_UNPARSED_ARGUMENTS APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(triga_${name} STATIC ${sources})
  target_include_directories(triga_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(triga_${name} PUBLIC ${module_NEEDS})
  if(module_HOT)
    target_compile_options(triga_${name} PRIVATE $<$<CONFIG:Release>:-O2>)
  endif()
endfunction()

# triga_test(FOLDER NEEDS target...)
#
# One GoogleTest program from the *_test.cpp files of a folder under tests/: drivers/cpu gives drivers_cpu_test.
function(triga_test folder)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "NEEDS")
  string(REPLACE "/" "_" name "${folder}_test")
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${folder}/*_test.cpp)
  add_executable(${name} ${sources})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${test_NEEDS} GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()
