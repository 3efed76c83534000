find_package(GTest REQUIRED)

triga_add_folders()
