triga_module(ir HOT NEEDS triga_base)
