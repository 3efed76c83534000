add_executable(rogue_client rogue_client.cpp)
target_compile_options(rogue_client PRIVATE -O0)
target_include_directories(rogue_client SYSTEM PRIVATE $<TARGET_PROPERTY:triga_isolation,BINARY_DIR>)
target_link_libraries(rogue_client PRIVATE triga_isolation)
