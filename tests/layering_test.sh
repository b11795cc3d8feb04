#!/usr/bin/env bash
# Plants faults in a copy of the sources, and checks that layering.sh names each.
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir tests
cp -r "$source"/{base,bindings,cli,client,crypto,filter,host,ingest,kernels,layouts,planner,proto,rpc,schemes,server} .
cp -r "$source"/tests/{emulation,layering.sh} tests

# Usage: object NAME CODE
object() { "${CXX:-c++}" -x c++ -c -o "$1" - <<<"namespace blindfetch { $2 }"; }
object plain.o 'void make_lookup() {}'
object inline.o 'inline void shared() {} void get() { shared(); }'
object server.o 'struct Batcher { void add(); }; void Batcher::add() {} namespace cpu { void ring_product() {} }'
object builder.o 'namespace table { struct Builder { void add(); }; void Builder::add() {} }'
object socket.o 'extern "C" int socket(int, int, int); void make_lookup() { socket(0, 0, 0); }'
strip -o stripped.o plain.o

wanted=()
# Usage: refused ARGUMENT... Each text in `wanted` must be among the faults.
refused() {
  local output text
  if output=$(tests/layering.sh "$@" 2>&1); then output="no failure"; fi
  for text in "${wanted[@]}"; do
    [[ $output == *"$text"* ]] || { printf 'wanted "%s", and got:\n%s\n' "$text" "$output" && exit 1; }
  done
  wanted=()
}

# Usage: plant FILE LINE TEXT
planted=()
plant() {
  echo "$2" >>"$1"
  planted+=("$1")
  wanted+=("$3")
}
check_planted() {
  refused plain.o plain.o plain.o
  sed --in-place '$d' "${planted[@]}"
  planted=()
}

tests/layering.sh plain.o plain.o plain.o

# A wrong include in every folder.
previous=''
for folder in base proto rpc kernels crypto layouts host ingest schemes planner filter server client cli bindings; do
  [[ -z $previous ]] || plant "$previous/planted.h" "#include \"$folder/x.h\"" "$previous/planted.h includes $folder/x.h"
  previous=$folder
done
plant base/error.cc '#include "base/../host/x.h"' 'base/error.cc includes base/../host/x.h'
plant kernels/ring.cc '#include "proto/sha256.h"' 'kernels/ring.cc includes proto/sha256.h'
plant server/log.cc '#include "ingest/readers/header.h"' 'server/log.cc includes ingest/readers/header.h'
check_planted

plant schemes/lwe/server.cc '#include "rpc/quiet_grpc.h"' 'gRPC is out of place: schemes/lwe/server.cc -> rpc/quiet_grpc.h'
plant layouts/layout.cc '#include "crypto/rlwe/cipher.h"' 'a layout uses the kernels: layouts/layout.cc -> crypto/rlwe/cipher.h'
plant host/scheduler/scan.cc '#include "host/shards/wire.h"' 'the scheduler uses the shards'
plant client/core/round.cc '#include <thread>' 'can do I/O: client/core/round.cc -> <thread>'
plant client/core/call.cc '#include "base/spool.h"' 'can do I/O: client/core/call.cc -> base/spool.h'
plant kernels/ring.cc '#include <utf8proc.h>' 'the kernels need a library'
plant host/memory/budget.cc '#include <cuda_runtime.h>' 'CUDA is named outside kernels'
plant schemes/lwe/client.cc ' # include <host/memory/budget.h>' 'schemes/lwe/client.cc -> host/memory/budget.h'
plant schemes/lwe/params.h '#include "host/memory/buffer_pool.h"' 'schemes/lwe/params.h -> host/memory/buffer_pool.h'
plant schemes/lwe/unlisted.cc '#include "host/storage/file_format.h"' 'unlisted.cc -> host/storage/file_format.h'
plant cli/client/main.cc '#include "crypto/damgard_jurik/comb.h"' 'main.cc -> crypto/damgard_jurik/comb.h'
plant client/library.cc '#include "layouts/array/builder.h"' 'library.cc -> layouts/array/builder.h'
mkdir extra
touch extra/new.cc
wanted+=('extra/ has sources')
check_planted
rm -r extra

wanted=("links the server's code" 'kernels that it does not call' 'core links I/O' 'has an inline function')
refused server.o socket.o inline.o
wanted=("links the server's code" "does not have the client's core")
if [[ $(uname --machine) == x86_64 ]]; then wanted+=('no object'); fi
refused builder.o inline.o
wanted=("none of the project's symbols") && refused stripped.o plain.o plain.o
wanted=(absent) && refused absent plain.o plain.o
wanted=(absent.o) && refused plain.o plain.o absent.o
wanted=('not recognized') && refused tests/layering.sh plain.o plain.o
rm -r proto
wanted=(proto) && refused plain.o plain.o plain.o
