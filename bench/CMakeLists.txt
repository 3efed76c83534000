add_executable(fma_peak fma_peak.cpp)
target_compile_options(fma_peak PRIVATE -O2 -ffp-contract=fast)
target_link_libraries(fma_peak PRIVATE triga_base)

# CLBlast is only a baseline, so its benchmark is built only where it is installed.
find_library(CLBLAST_LIBRARY clblast)
if(CLBLAST_LIBRARY AND NOT CMAKE_CROSSCOMPILING)
  add_executable(opencl_gemm opencl_gemm.cpp)
  target_link_libraries(opencl_gemm PRIVATE triga_opencl ${CLBLAST_LIBRARY})
endif()

add_executable(isolation_overhead isolation_overhead.cpp)
target_link_libraries(isolation_overhead PRIVATE triga_api)
add_dependencies(isolation_overhead trigad triga_driver_example)

add_executable(pipelining pipelining.cpp)
target_include_directories(pipelining PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(pipelining PRIVATE triga_api)

if(TRIGA_WITH_COMPILER)
  add_executable(placement placement.cpp)
  target_include_directories(placement PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(placement PRIVATE triga_api)
endif()
