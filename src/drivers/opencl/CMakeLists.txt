triga_module(opencl NEEDS triga_device)

# The kernels travel inside the library as text: one {name, source} pair for each file.
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cl kernels/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernels})
set(pairs "")
foreach(kernel IN LISTS kernels)
  cmake_path(GET kernel FILENAME name)
  file(READ ${kernel} source)
  string(APPEND pairs "{\"${name}\", R\"source(${source})source\"},\n")
endforeach()
file(CONFIGURE OUTPUT kernel_sources.inc CONTENT "@pairs@" @ONLY)
target_include_directories(triga_opencl PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
