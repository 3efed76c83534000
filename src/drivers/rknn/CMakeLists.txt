# A plug-in, so that Rockchip's library is loaded only in the process that hosts it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(triga_driver_rknn MODULE ${sources})
target_link_libraries(triga_driver_rknn PRIVATE triga_ir triga_rknn_format)
target_link_options(triga_driver_rknn PRIVATE LINKER:--no-undefined)
# Every tensor that is not native passes through these loops.
set_source_files_properties(layout.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3> SKIP_UNITY_BUILD_INCLUSION ON)
install(TARGETS triga_driver_rknn LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
