#!/usr/bin/env bash
# Checks that each folder includes only what it may use, and that the client links nothing of the
# server. Usage: layering.sh CLIENT_PROGRAM [ISA_OBJECT...]
set -euo pipefail
client=$1
shift
cd "$(dirname "$0")/.."
status=0

# Usage: only ALLOWED_FOLDERS PATH...
only() {
  if grep -rnE '^#include "' "${@:2}" | grep -vE "#include \"($1)/"; then status=1; fi
}
never() {
  if grep -rnE "$1" "${@:2}"; then status=1; fi
}

only base base
only 'base|kernels|tests/emulation' kernels
only 'base|proto|blindfetch' proto
only 'base|kernels|proto|blindfetch|host' host
only 'base|kernels|proto|blindfetch|host|schemes' schemes
only 'base|proto|schemes/layouts' schemes/layouts
only 'base|kernels|proto|blindfetch|host|schemes|server' server
only 'base|proto|blindfetch|schemes|client' client
never '__CUDA|cuda_runtime|kernels/cuda/' base proto host schemes server client

if nm --demangle "$client" | grep -E 'cudaMalloc|blindfetch::(Batcher|Database)::'; then status=1; fi

# The linker could give an inline function from such a file to a processor that cannot run it.
for object in "$@"; do
  if nm --demangle "$object" | grep ' W '; then status=1; fi
done
exit "$status"
