#!/usr/bin/env bash
# Plants one fault at a time in a copy of the sources, and checks that layering.sh names it.
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir tests
cp -r "$source"/{base,client,host,kernels,proto,schemes,server} .
cp -r "$source"/tests/{emulation,layering.sh} tests

# Usage: object NAME CODE
object() { "${CXX:-c++}" -x c++ -c -o "$1" - <<<"namespace blindfetch { $2 }"; }
object plain.o 'void get() {}'
object server.o 'struct Batcher { void add(); }; void Batcher::add() {}'
object inline.o 'inline void shared() {} void get() { shared(); }'
strip -o stripped.o plain.o

# Usage: refused TEXT ARGUMENT...
refused() {
  local output
  if output=$(tests/layering.sh "${@:2}" 2>&1) || [[ $output != *"$1"* ]]; then
    printf 'wanted a failure with "%s", and got:\n%s\n' "$1" "$output"
    exit 1
  fi
}

# Usage: planted FILE LINE TEXT
planted() {
  echo "$2" >>"$1"
  refused "$3" plain.o plain.o
  sed --in-place '$d' "$1"
}

tests/layering.sh plain.o plain.o

planted schemes/lwe/client.cc '#include "host/memory/memory_manager.h"' 'schemes/lwe/client.cc -> host/memory/memory_manager.h'
planted schemes/lwe/client.cc ' # include <host/memory/memory_manager.h>' 'schemes/lwe/client.cc -> host/memory/memory_manager.h'
planted schemes/lwe/params.h '#include "host/memory/memory_manager.h"' 'schemes/lwe/params.h -> host/memory/memory_manager.h'
planted schemes/lwe/query.cc '#include "schemes/lwe/evaluator.h"' 'schemes/lwe/evaluator.h -> host/'
planted schemes/lwe/unlisted.cc '#include "host/memory/memory_manager.h"' 'schemes/lwe/unlisted.cc -> host/memory/memory_manager.h'
planted cli/client/main.cc '#include "crypto/damgard_jurik/comb.h"' 'cli/client/main.cc -> crypto/damgard_jurik/comb.h'
planted base/error.cc '#include "host/memory/memory_manager.h"' 'base/error.cc includes host/memory/memory_manager.h'
planted base/error.cc '#include "base/../host/store.h"' 'base/error.cc includes base/../host/store.h'
planted base/error.h '#include <utf8proc.h>' 'the kernels need a library'
planted host/memory/memory_manager.cc '#include <cuda_runtime.h>' 'CUDA is named outside kernels'

refused absent absent plain.o
refused absent.o plain.o absent.o
refused 'not recognized' tests/layering.sh plain.o
refused "none of the project's symbols" stripped.o plain.o
refused "links the server's code" server.o plain.o
refused 'has an inline function' plain.o inline.o
if [[ $(uname --machine) == x86_64 ]]; then refused 'no object' plain.o; fi
rm -r proto
refused proto plain.o plain.o
