if(NOT TRIGA_WITH_COMPILER)
  return()
endif()
triga_module(onnx NEEDS triga_ir)
