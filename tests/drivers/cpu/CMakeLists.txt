triga_test(NEEDS triga_cpu)
target_sources(drivers_cpu_test PRIVATE harness.cpp)
set_source_files_properties(harness.cpp PROPERTIES COMPILE_OPTIONS -O1)

# Few processors and no qemu 7 have AVX-VNNI, so its kernel also runs with SIMDe's model of the one instruction.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  triga_cpu_kernels(drivers_cpu_test avx_vnni_model INTEGER_PRODUCT_ONLY
                    FLAGS -march=haswell -include ${CMAKE_CURRENT_SOURCE_DIR}/avx_vnni_model.h)
endif()
