triga_module(package NEEDS triga_ir)
triga_flatbuffers(triga_package graph.fbs header.fbs)
