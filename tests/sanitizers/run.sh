#!/bin/sh
# Runs a command, and all that it starts, with the sanitizers' settings. PROGRAM.options adds those of one program:
# `triga` is always checked for leaks; api_test, to count allocations, replaces only some forms of operator new; and
# Oclgrind, in drivers_opencl_test, deletes its images as buffers.
here=$(dirname "$(realpath "$0")")

# Tests expect the status 1 of a refusal, and the signal of a driver that crashes on purpose.
common=exitcode=99:halt_on_error=1:handle_segv=0:allocator_may_return_null=1

# Python is not built with the sanitizers. --preload gives it their runtime, and the C++ library that this hooks.
# It and the compilers that it starts never free their memory.
leaks=1
if [ "$1" = --preload ]; then
  shift
  leaks=0
  set -- env LD_PRELOAD="$(c++ -print-file-name=libasan.so) $(c++ -print-file-name=libstdc++.so)" "$@"
fi

export ASAN_OPTIONS="$common:detect_leaks=$leaks:include_if_exists='$here/%b.options'"
export LSAN_OPTIONS="print_suppressions=0:suppressions='$here/leaks.txt'"
export UBSAN_OPTIONS="$common:print_stacktrace=1"
export TSAN_OPTIONS="$common:die_after_fork=0"

# GCC 12's runtimes cannot lay out their memory under the wider address randomisation of newer kernels.
if setarch -R true 2>/dev/null; then exec setarch -R "$@"; fi
exec "$@"
