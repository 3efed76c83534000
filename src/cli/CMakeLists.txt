file(GLOB sources CONFIGURE_DEPENDS *.cpp bench/*.cpp commands/*.cpp)
# The commands that need the compiler.
if(TRIGA_WITH_COMPILER)
  file(GLOB host_sources CONFIGURE_DEPENDS host/*.cpp)
endif()

add_executable(triga_cli ${sources} ${host_sources})
set_target_properties(triga_cli PROPERTIES OUTPUT_NAME triga)
target_link_libraries(triga_cli PRIVATE triga_api triga_cli_support triga_samples)
install(TARGETS triga_cli)

# The report's page travels inside the program as text.
set(page_sources "")
foreach(part IN ITEMS "html;kPageHtml" "css;kPageStyle" "js;kPageScript")
  list(POP_FRONT part extension constant)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS bench/page.${extension})
  file(READ bench/page.${extension} text)
  string(APPEND page_sources "constexpr std::string_view ${constant} = R\"page(${text})page\";\n")
endforeach()
file(CONFIGURE OUTPUT page_sources.inc CONTENT "@page_sources@" @ONLY)
target_include_directories(triga_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
