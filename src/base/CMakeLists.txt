find_package(Threads REQUIRED GLOBAL)
triga_module(base HOT NEEDS Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(triga_base PRIVATE TRIGA_VERSION="${PROJECT_VERSION}")
