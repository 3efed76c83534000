# A bridge hands Triga ONNX or TFLite bytes, which only a build with the readers takes.
if(NOT TRIGA_WITH_COMPILER)
  return()
endif()

file(GLOB shared_sources CONFIGURE_DEPENDS common/*.cpp tflite/*.cpp)
add_library(triga_bridge STATIC ${shared_sources})
target_include_directories(triga_bridge PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(triga_bridge PUBLIC triga)
add_custom_target(bridges)

# The library libNAME.so, from the sources in and under FOLDER.
function(triga_bridge folder name)
  set(target triga_bridge_${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${target} SHARED ${sources})
  target_link_libraries(${target} PRIVATE triga_bridge)
  # Hosts unload their plug-ins, but Triga's threads may outlive a session.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${folder}/exports.map)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} INSTALL_RPATH $ORIGIN
                                             LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/exports.map)
  install(TARGETS ${target})
  add_dependencies(bridges ${target})
endfunction()

triga_bridge(litert triga_litert)
triga_bridge(nnapi neuralnetworks)
triga_bridge(onnxruntime triga_onnxruntime)
