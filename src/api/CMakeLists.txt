# triga_api puts this build's formats and drivers together. The commands link it directly.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(triga_api STATIC ${sources})
target_link_libraries(triga_api PUBLIC triga_analysis triga_runtime triga_isolation triga_package)
target_link_libraries(triga_api PUBLIC triga_cpu triga_opencl triga_reference)
target_compile_definitions(triga_api PUBLIC TRIGA_WITH_COMPILER=$<BOOL:${TRIGA_WITH_COMPILER}>)
if(TRIGA_WITH_COMPILER)
  target_link_libraries(triga_api PUBLIC triga_compiler triga_onnx triga_passes triga_tflite)
endif()

# libtriga is the C API over it, and exports nothing else.
file(GLOB c_sources CONFIGURE_DEPENDS c/*.cpp)
add_library(triga SHARED ${c_sources})
add_library(triga::triga ALIAS triga)
target_include_directories(triga INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(triga PRIVATE triga_api)
target_link_options(triga PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map)
set_target_properties(triga PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map)
set_target_properties(triga PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1)
