if(NOT TRIGA_WITH_COMPILER)
  return()
endif()

triga_module(compiler NEEDS triga_package triga_passes)
