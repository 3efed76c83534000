file(GLOB sources CONFIGURE_DEPENDS *.cpp layers/*.cpp)
add_library(triga_cpu STATIC ${sources})
target_link_libraries(triga_cpu PUBLIC triga_device)
target_compile_options(triga_cpu PRIVATE $<$<CONFIG:Release>:-O2>)

# triga_cpu_kernels(TARGET ISA [INTEGER_PRODUCT_ONLY | HALF_PRODUCT_ONLY] FLAGS flag...)
#
# Compiles the kernels into TARGET, in the namespace of one instruction set. instruction_sets.cpp lists the same ones.
function(triga_cpu_kernels target isa)
  cmake_parse_arguments(PARSE_ARGV 2 kernels "INTEGER_PRODUCT_ONLY;HALF_PRODUCT_ONLY" "" "FLAGS")
  set(folder ${PROJECT_SOURCE_DIR}/src/drivers/cpu/kernels)
  if(kernels_HALF_PRODUCT_ONLY)
    set(files ${folder}/half_product.cpp)
  elseif(kernels_INTEGER_PRODUCT_ONLY)
    set(files ${folder}/integer_product.cpp ${folder}/block_product.cpp ${folder}/quad_depthwise.cpp)
  else()
    file(GLOB files CONFIGURE_DEPENDS ${folder}/*.cpp)
  endif()
  add_library(triga_kernels_${isa} OBJECT ${files})
  target_include_directories(triga_kernels_${isa} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(triga_kernels_${isa} PRIVATE TRIGA_ISA=${isa} HWY_COMPILE_ONLY_STATIC HWY_DISABLE_PCLMUL_AES)
  # Only the multiply-adds that the source fuses are fused, so that quantized results are the same bytes everywhere.
  # GCC's first scheduling pass spills NEON tiles, and it takes Highway's undefined vectors for uninitialised ones.
  target_compile_options(triga_kernels_${isa} PRIVATE $<$<NOT:$<CONFIG:Sanitized>>:-O2>
    -ffp-contract=off -fno-math-errno ${kernels_FLAGS}
    $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns -Wno-uninitialized -Wno-maybe-uninitialized>)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    # Little cores run in order. With its own register, each load can be moved well ahead of its use.
    target_compile_options(triga_kernels_${isa} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-frename-registers>)
  endif()
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:triga_kernels_${isa}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  # Highway inlines only into code that allows the crypto extension. No kernel uses it, so a Raspberry Pi 4 runs them.
  triga_cpu_kernels(triga_cpu neon FLAGS -march=armv8-a+crypto)
  triga_cpu_kernels(triga_cpu fp16 HALF_PRODUCT_ONLY FLAGS -march=armv8.2-a+crypto+fp16)
  triga_cpu_kernels(triga_cpu dotprod INTEGER_PRODUCT_ONLY FLAGS -march=armv8.2-a+crypto+dotprod)
  triga_cpu_kernels(triga_cpu i8mm INTEGER_PRODUCT_ONLY FLAGS -march=armv8.2-a+crypto+dotprod+i8mm)
  return()
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # With sixteen registers, GCC must keep one assignment of them through all of a tile's loops.
  set(avx2 -march=haswell $<$<CXX_COMPILER_ID:GNU>:-fira-region=one> $<$<CXX_COMPILER_ID:GNU>:-fno-tree-scev-cprop>)
  triga_cpu_kernels(triga_cpu avx2 FLAGS ${avx2})
  triga_cpu_kernels(triga_cpu avx512 FLAGS -march=skylake-avx512)
  triga_cpu_kernels(triga_cpu avx_vnni INTEGER_PRODUCT_ONLY FLAGS ${avx2} -mavxvnni)
  triga_cpu_kernels(triga_cpu avx512_vnni INTEGER_PRODUCT_ONLY FLAGS -march=skylake-avx512 -mavx512vnni)
endif()
triga_cpu_kernels(triga_cpu portable FLAGS -UHWY_COMPILE_ONLY_STATIC -DHWY_COMPILE_ONLY_SCALAR)
