if(TRIGA_WITH_COMPILER)
  add_executable(print_optimized print_optimized.cpp)
  target_link_libraries(print_optimized PRIVATE triga_api)
endif()
