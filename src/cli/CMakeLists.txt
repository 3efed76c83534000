file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp)
# The commands that need the compiler.
if(TRIGA_WITH_COMPILER)
  file(GLOB host_sources CONFIGURE_DEPENDS host/*.cpp)
endif()

add_executable(triga_cli ${sources} ${host_sources})
set_target_properties(triga_cli PROPERTIES OUTPUT_NAME triga)
target_link_libraries(triga_cli PRIVATE triga_api triga_cli_support triga_samples)
install(TARGETS triga_cli)
