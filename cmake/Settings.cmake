# Compiler settings shared by every target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# Most code runs once for each model, and -O1 builds it in half the time. Modules marked HOT get -O2.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
# Instrumented code is slow to optimise, so the sanitizers' build type gives nothing -O2.
set(CMAKE_CXX_FLAGS_SANITIZED ${CMAKE_CXX_FLAGS_RELEASE})

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Designated initialisers may leave fields at their defaults. Signed indices into containers are deliberate.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -Wno-sign-compare -Wno-psabi
                    -ffunction-sections -fdata-sections)
# In a unity build GCC takes source files for headers, and warns about their private types.
if(CMAKE_UNITY_BUILD)
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()
add_link_options(-Wl,--gc-sections)
if(TRIGA_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

# The build tree is laid out as an installation is, so the library finds trigad and the drivers in the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
