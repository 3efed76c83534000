add_library(moving_average MODULE ${PROJECT_SOURCE_DIR}/examples/custom_op/moving_average.c)
target_include_directories(moving_average PRIVATE ${PROJECT_SOURCE_DIR}/include)
