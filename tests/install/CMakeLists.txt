add_subdirectory(${PROJECT_SOURCE_DIR}/examples/classify classify)
add_executable(detect ${PROJECT_SOURCE_DIR}/examples/detect/detect.c)
target_link_libraries(detect PRIVATE triga::triga)
