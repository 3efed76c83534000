if(NOT TRIGA_WITH_COMPILER)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fuzz ${sources})
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(fuzz SYSTEM PRIVATE $<TARGET_PROPERTY:triga_isolation,BINARY_DIR>
                                               $<TARGET_PROPERTY:triga_package,BINARY_DIR>)
target_link_libraries(fuzz PRIVATE triga_compiler triga_cpu triga_isolation triga_reference triga_tflite)
if(NOT TRIGA_BUILD_FUZZERS)
  target_compile_options(fuzz PRIVATE -O0)
  return()
endif()

target_compile_definitions(fuzz PRIVATE TRIGA_WITH_LIBFUZZER)
target_compile_options(fuzz PRIVATE -fno-sanitize=fuzzer-no-link)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
# Under Clang's sanitizers Highway checks its preconditions, and reports them through its library.
find_library(HIGHWAY_LIBRARY hwy REQUIRED)
target_link_libraries(fuzz PRIVATE ${HIGHWAY_LIBRARY})
# The kernels keep the sanitizers. Tracing each of their comparisons would teach the fuzzer nothing, slowly.
get_directory_property(kernels DIRECTORY ${PROJECT_SOURCE_DIR}/src/drivers/cpu BUILDSYSTEM_TARGETS)
list(FILTER kernels INCLUDE REGEX "^triga_kernels_")
foreach(target IN LISTS kernels)
  target_compile_options(${target} PRIVATE -fno-sanitize=fuzzer-no-link -O1)
endforeach()
