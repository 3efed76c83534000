#!/bin/sh
# Builds the wheel and the Debian package in dist/, for this machine (native) or for 64-bit Arm (aarch64).
set -eu
cd "$(dirname "$0")/.."

# Unpacks Debian's Python for Arm: its headers build the module, and qemu runs it in the tests.
unpack_arm_python() {
  [ ! -d "$arm_root" ] || return 0
  state=$PWD/build/arm-apt
  mkdir -p "$state/lists/partial" "$state/archives/partial"
  : >"$state/status"
  set -- -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State=$state" \
    -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
  apt-get "$@" update
  apt-get "$@" install --download-only --no-install-recommends python3.11 libpython3.11-dev libstdc++6
  for package in "$state"/archives/*.deb; do dpkg --extract "$package" "$arm_root.partial"; done
  mv "$arm_root.partial" "$arm_root"
}

tree=build/dist-$1
case "$1" in
  native) set -- ;;
  aarch64)
    arm_root=$PWD/build/arm-root
    unpack_arm_python
    export _PYTHON_HOST_PLATFORM=linux-aarch64 SETUPTOOLS_EXT_SUFFIX=.cpython-311-aarch64-linux-gnu.so
    set -- "-Ccmake.define.CMAKE_TOOLCHAIN_FILE=$PWD/cmake/aarch64-linux.cmake" \
      "-Ccmake.define.Python_INCLUDE_DIR=$arm_root/usr/include/python3.11" \
      "-Ccmake.define.TRIGA_PYTHON_CONFIG_DIR=$arm_root/usr/include"
    ;;
  *) echo "usage: $0 native|aarch64" >&2 && exit 2 ;;
esac

# One build serves both: the Debian package is the wheel without its Python.
.venv/bin/python -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir dist "-Cbuild-dir=$tree" "$@" .
cpack --config "$tree/CPackConfig.cmake" -B "$tree/deb"
cp "$tree"/deb/*.deb dist
