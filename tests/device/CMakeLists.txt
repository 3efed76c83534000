# Drivers for the tests alone. They are kept apart from the library, so only TRIGA_DRIVER_PATH finds them.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/plugins)
include_directories(${PROJECT_SOURCE_DIR}/include)

set(example ${PROJECT_SOURCE_DIR}/examples/driver)
add_library(triga_driver_faulty MODULE faulty_driver.c ${example}/driver.c ${example}/operators.c)
set_source_files_properties(${example}/driver.c PROPERTIES COMPILE_DEFINITIONS triga_driver_entry=example_entry)

add_library(triga_driver_slabs MODULE slabs_driver.c)
add_library(triga_driver_minimal MODULE minimal_driver.c)
set_target_properties(triga_driver_faulty triga_driver_minimal triga_driver_slabs PROPERTIES SUFFIX .manual.so)
