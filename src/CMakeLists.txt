# The modules, lowest first. docs/architecture.md says what each is for and what it may include.

find_package(Threads REQUIRED)
triga_module(base base HOT NEEDS Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(triga_base PRIVATE TRIGA_VERSION="${PROJECT_VERSION}")

triga_module(ir ir HOT NEEDS triga_base)

triga_module(device device NEEDS triga_ir)
