triga_module(isolation NEEDS triga_device triga_package)
triga_flatbuffers(triga_isolation wire/messages.fbs)
