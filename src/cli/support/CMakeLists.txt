# What the programs share: arguments in, text and JSON out.
triga_module(cli_support NEEDS triga_ir)
# Parsing a command line and printing JSON take no time, and optimising their libraries takes much.
set_source_files_properties(command.cpp json.cpp PROPERTIES COMPILE_OPTIONS -O0)
