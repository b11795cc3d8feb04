#!/usr/bin/env bash
# Checks what the build makes of other systems, with stand-ins for their tools.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir bin
unset CONDA_PREFIX LLVM_VERSION

# Usage: program NAME CODE
program() { printf '#!/bin/sh\n%s\n' "$2" >"bin/$1" && chmod +x "bin/$1"; }

# Usage: expect STATUS TEXT COMMAND...
expect() {
  local output status=0
  output=$("${@:3}" 2>&1) || status=$?
  output=$(tr --squeeze-repeats '\n ' ' ' <<<"$output")
  if ((status != $1)) || [[ $output != *"$2"* ]]; then
    printf 'from %s, wanted status %s and "%s", and got %s:\n%s\n' "${*:3}" "$1" "$2" "$status" "$output"
    exit 1
  fi
}

# Usage: configure AUTO|ON
configure() {
  cmake -S "$source" -B build -G Ninja -DBLINDFETCH_KERNELS_ONLY=ON -DBLINDFETCH_CUDA="$1" \
    -DBLINDFETCH_NVCC="$work/bin/nvcc"
}

program nvcc 'echo "Cuda compilation tools, release 11.5, V11.5.119"'
expect 0 'CPU-only, because '"$work"'/bin/nvcc is CUDA 11.5, and the kernels need 12' configure AUTO
expect 1 'is CUDA 11.5' configure ON
# shellcheck disable=SC2016 # the stand-in expands its own argument
program nvcc '[ "$1" = --version ] && echo "release 12.0," && exit; echo "error: unsupported GNU version"; exit 1'
expect 0 "cannot compile with this system's C++ compiler (error: unsupported GNU version)" configure AUTO
expect 1 '' grep --quiet -e -Werror build/build.ninja

# Usage: setup ID VERSION CODENAME ARGUMENT...
setup() {
  printf 'ID=%s\nVERSION_ID="%s"\nVERSION_CODENAME=%s\n' "$1" "$2" "$3" >os-release
  OS_RELEASE=$work/os-release PATH=$work/bin:$PATH "$source/scripts/setup" "${@:4}"
}

program dpkg-query 'exit 1'
program apt-get 'echo apt-get "$@"'
# shellcheck disable=SC2016 # as above
program sudo 'exec "$@"'
expect 0 'clang-tidy-20' setup ubuntu 24.04 noble --lint
expect 0 'clang-tidy-22' setup debian 12 bookworm --lint
expect 2 'environment.yml' setup ubuntu 22.04 jammy
