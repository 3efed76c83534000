triga_module(analysis NEEDS triga_runtime)
