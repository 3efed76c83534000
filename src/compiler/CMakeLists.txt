if(NOT TRIGA_WITH_COMPILER)
  return()
endif()

triga_module(compiler NEEDS triga_onnx triga_package triga_passes triga_rknn_format triga_runtime triga_samples)
# Calibration goes over every value of every activation, and the JSON library is slow to optimise.
set_source_files_properties(quantize/statistics.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
set_source_files_properties(quantize/json.cpp targets/rockchip/blob_description.cpp PROPERTIES COMPILE_OPTIONS -O0)

# The script that drives Rockchip's toolkit travels inside the library as text.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS targets/rockchip/toolkit.py)
file(READ targets/rockchip/toolkit.py script)
file(CONFIGURE OUTPUT rockchip_script.inc CONTENT "constexpr std::string_view kScript = R\"script(@script@)script\";" @ONLY)
target_include_directories(triga_compiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
