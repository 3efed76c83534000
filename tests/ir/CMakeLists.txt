triga_test(NEEDS triga_ir)
