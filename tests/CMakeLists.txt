find_package(GTest REQUIRED)

triga_test(base NEEDS triga_base)
