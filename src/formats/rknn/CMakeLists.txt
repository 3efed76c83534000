triga_module(rknn_format NEEDS triga_base)
