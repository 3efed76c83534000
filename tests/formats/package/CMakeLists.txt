triga_test(NEEDS triga_package triga_device)
