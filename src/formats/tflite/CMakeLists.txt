if(NOT TRIGA_WITH_COMPILER)
  return()
endif()

triga_module(tflite NEEDS triga_ir)
