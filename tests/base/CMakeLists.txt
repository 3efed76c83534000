triga_test(NEEDS triga_base)
