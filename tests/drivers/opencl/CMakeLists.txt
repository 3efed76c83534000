triga_test(NEEDS triga_opencl)
# By default PoCL compiles a kernel again for each size of work group.
set_tests_properties(drivers_opencl_test PROPERTIES ENVIRONMENT POCL_WORK_GROUP_SPECIALIZATION=0)

# The same tests with the kernels in their form for GPUs, on a simulator that reports races and stray accesses.
set(OCLGRIND_LIBRARY /usr/lib/oclgrind/liboclgrind-rt.so CACHE FILEPATH "Oclgrind, which may be installed after the build")
add_test(NAME drivers_opencl_oclgrind COMMAND drivers_opencl_test --gtest_brief=1)
set_tests_properties(drivers_opencl_oclgrind PROPERTIES
  ENVIRONMENT "TRIGA_TEST_OPENCL_LIBRARY=${OCLGRIND_LIBRARY};OCLGRIND_DATA_RACES=1;OCLGRIND_UNIFORM_WRITES=1;OCLGRIND_CHECK_API=1"
  FAIL_REGULAR_EXPRESSION "Kernel: ;Oclgrind - ;OCLGRIND FATAL;divergence"
  SKIP_REGULAR_EXPRESSION "no OpenCL library")
