triga_test(NEEDS triga triga_package)
target_sources(api_test PRIVATE packages.cpp allocations.cpp)
