triga_module(runtime NEEDS triga_device triga_package)
