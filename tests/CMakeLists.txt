if(CMAKE_CROSSCOMPILING)
  # Debian's GoogleTest library is for the host, but its source comes with it.
  set(BUILD_GMOCK OFF CACHE BOOL "")
  set(INSTALL_GTEST OFF CACHE BOOL "")
  add_subdirectory(/usr/src/googletest googletest EXCLUDE_FROM_ALL SYSTEM)
  target_compile_options(gtest PRIVATE -w -O0)
else()
  find_package(GTest REQUIRED)
endif()

triga_add_folders()
