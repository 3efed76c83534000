#!/bin/sh
# Installs what each named kind of work needs on Debian 12, if it is missing: build, test, lint, arm, mca, libcxx or fuzz.
set -eu
cd "$(dirname "$0")/.."

debian() {
  missing=
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing="$missing $package"
  done
  [ -n "$missing" ] || return 0
  echo "Installing$missing" >&2
  as_root=
  [ "$(id -u)" = 0 ] || as_root=sudo
  $as_root apt-get update -qq
  # shellcheck disable=SC2086
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing >/dev/null
}

python() {
  debian python3-venv
  [ -x .venv/bin/pip ] || python3 -m venv .venv
  .venv/bin/python -m pip install --quiet --disable-pip-version-check "$@"
}

for work in "$@"; do
  case "$work" in
    build)
      debian g++ cmake ninja-build ccache python3-dev dataset-fashion-mnist \
        flatbuffers-compiler libcli11-dev libflatbuffers-dev libfmt-dev libgtest-dev libhwy-dev libprotozero-dev \
        libsimde-dev libstb-dev libxxhash-dev nlohmann-json3-dev opencl-c-headers libclblast-dev
      python --constraint tools/requirements.txt nanobind numpy pillow
      ;;
    test)
      debian clang-19 oclgrind ocl-icd-libopencl1 pkg-config pocl-opencl-icd selinux-policy-dev systemd
      python --requirement tools/requirements.txt
      .venv/bin/python src/compiler/targets/rockchip/toolkit.py .venv/rknn-toolkit
      ;;
    lint)
      debian clang-format-19 clang-tidy-19 libclblast-dev
      python --requirement tools/requirements.txt
      ;;
    arm) debian g++-aarch64-linux-gnu qemu-user ;;
    mca) debian llvm-19 ;;
    libcxx) debian clang-19 libc++-19-dev libc++abi-19-dev ;;
    fuzz) debian clang-19 libclang-rt-19-dev llvm-19 ;;
  esac
done
