triga_module(reference NEEDS triga_device)
