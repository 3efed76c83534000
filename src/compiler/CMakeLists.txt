if(NOT TRIGA_WITH_COMPILER)
  return()
endif()

triga_module(compiler NEEDS triga_onnx triga_package triga_passes triga_runtime triga_samples)
# Calibration goes over every value of every activation, and the JSON library is slow to optimise.
set_source_files_properties(quantize/statistics.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
set_source_files_properties(quantize/json.cpp PROPERTIES COMPILE_OPTIONS -O0)
