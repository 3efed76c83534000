find_package(Threads REQUIRED GLOBAL)
triga_module(base HOT NEEDS Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(triga_base PRIVATE TRIGA_VERSION="${PROJECT_VERSION}")

include(GNUInstallDirs)
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH to_programs ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
set_property(SOURCE os/installation.cpp PROPERTY COMPILE_DEFINITIONS
             TRIGA_PROGRAMS_TO_LIBRARIES="${to_libraries}" TRIGA_LIBRARIES_TO_PROGRAMS="${to_programs}")
