triga_test(NEEDS triga_api)
