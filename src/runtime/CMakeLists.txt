triga_module(runtime NEEDS triga_device)
