# The stand-in for Rockchip's librknnrt.so. It is never installed: rockchip_board.py copies it into a make-believe board.
file(GLOB sources CONFIGURE_DEPENDS stand_in/*.cpp)
add_library(rknn_stand_in MODULE ${sources})
target_include_directories(rknn_stand_in PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(rknn_stand_in PRIVATE triga_base)
set_target_properties(rknn_stand_in PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
