triga_module(device NEEDS triga_ir)
