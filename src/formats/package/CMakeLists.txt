triga_module(package NEEDS triga_ir)

# flatc runs on the build machine, also when cross-compiling.
find_program(FLATC flatc REQUIRED NO_CMAKE_FIND_ROOT_PATH)
foreach(schema graph header)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/${schema}_generated.h)
  add_custom_command(
    OUTPUT ${generated}
    COMMAND ${FLATC} --cpp --scoped-enums -o ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${schema}.fbs
    DEPENDS ${schema}.fbs)
  target_sources(triga_package PRIVATE ${generated})
endforeach()
target_include_directories(triga_package SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
