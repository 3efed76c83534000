if(NOT TRIGA_WITH_COMPILER)
  return()
endif()
triga_module(passes NEEDS triga_ir)
