#!/usr/bin/env bash
# Checks that each folder includes only what it may use, that the client has nothing of the server,
# and that the client's core does no I/O.
# Usage: layering.sh CLIENT_PROGRAM CORE_PROGRAM [ISA_OBJECT...]
set -euo pipefail
shopt -s extglob inherit_errexit
client=$(realpath --canonicalize-existing "$1")
core=$(realpath --canonicalize-existing "$2")
objects=()
for object in "${@:3}"; do objects+=("$(realpath --canonicalize-existing "$object")"); done
cd "$(dirname "$0")/.."
status=0

# A folder may include only from those before it.
folders=(base proto rpc kernels crypto layouts host ingest schemes planner filter server client cli bindings)
grpc='<grpc|[.]grpc[.]pb[.]h'

fault() {
  echo "layering: $*"
  status=1
}

# Usage: never WHAT GREP_ARGUMENT... A search that could not be made is a fault too.
never() {
  local code=0
  grep --extended-regexp "${@:2}" || code=$?
  if ((code == 0)); then fault "$1"; fi
  if ((code > 1)); then fault "could not check whether $1"; fi
}

# The headers that each file includes. One from outside the checkout keeps its angle brackets.
directives=$(grep --recursive --only-matching --extended-regexp '^\s*#\s*include\s*["<][^">]+' "${folders[@]}")
declare -A includes
while IFS= read -r line; do
  header=${line##*[\"<]}
  if [[ $line != *\"* && ! -f $header ]]; then header="<$header>"; fi
  includes[${line%%:*}]+=" $header"
done <<<"$directives"

# Usage: select_files REGEX. Sets `selected` to the files that match.
select_files() {
  local file
  selected=()
  for file in "${!includes[@]}"; do
    if [[ $file =~ ^($1) ]]; then selected+=("$file"); fi
  done
  ((${#selected[@]} > 0)) || fault "no source matches $1"
}

# Usage: only FILES HEADERS. Both are regular expressions for the start of a path.
only() {
  local file header
  select_files "$1"
  for file in "${selected[@]}"; do
    for header in ${includes[$file]}; do
      [[ $header == \<* || ($header =~ ^($2) && $header != *..*) ]] || fault "$file includes $header"
    done
  done
}

# Usage: follow FILE... Sets route[H], for each header H that they reach, to the includes that lead there.
declare -A route
follow() {
  local queue=("$@") i header
  route=()
  for header in "$@"; do route[$header]=$header; done
  for ((i = 0; i < ${#queue[@]}; ++i)); do
    for header in ${includes[${queue[i]}]:-}; do
      [[ -z ${route[$header]:-} ]] || continue
      route[$header]="${route[${queue[i]}]} -> $header"
      queue+=("$header")
    done
  done
}

# Usage: never_reaches FILES HEADERS WHAT. Neither directly nor through other headers.
never_reaches() {
  local header
  select_files "$1"
  follow "${selected[@]}"
  for header in "${!route[@]}"; do
    if [[ $header =~ $2 ]]; then fault "$3: ${route[$header]}"; fi
  done
}

above=''
for folder in "${folders[@]}"; do
  above+="${above:+|}$folder/"
  case $folder in
    base) only base/ base/ ;;
    kernels) only kernels/ 'base/|kernels/|tests/emulation/' ;;
    server) only server/ "${above/ingest\//ingest/[^/]*\$}|blindfetch/" ;;
    *) only "$folder/" "$above|blindfetch/" ;;
  esac
done
for folder in */; do
  if [[ " ${folders[*]} bench docs tests " != *" ${folder%/} "* && $folder != build* ]] &&
    compgen -G "$folder*.@(cc|h)" >/dev/null; then
    fault "$folder has sources, and no place in the order of folders"
  fi
done

never_reaches 'proto/|crypto/|layouts/|host/|ingest/|schemes/|planner/|filter/' "$grpc" 'gRPC is out of place'
never_reaches layouts/ '^kernels/' 'a layout uses the kernels'
never_reaches host/scheduler/ '^host/shards/' 'the scheduler uses the shards'
never_reaches 'client/core/|client/api/(c_lookup|c_types|operation|settings)' "$grpc|^client/grpc/|^base/(file|spool|thread_pool|input/)|<(thread|future|[fi]o?stream|filesystem|unistd.h|sys/)" \
  "the client's core can do I/O"
# The build of kernels/ alone has no libraries but CUDA's.
never_reaches kernels/ '<(utf8proc|unicode/|google/|grpc|openssl/)' 'the kernels need a library'
outside_kernels=("${folders[@]/kernels/base}")
never "CUDA is named outside kernels" --recursive --line-number '__CUDA|cuda_runtime|kernels/cuda/' \
  "${outside_kernels[@]}"

# The client's and the server's halves share folders. Every source there that CMake does not give to
# a server's library counts as the client's, so that a new file is checked without being listed here.
shared=(crypto filter layouts planner schemes)
server_sources=$(find "${shared[@]}" -name CMakeLists.txt -exec awk '
  { sub(/#.*/, ""); gsub(/[()]/, " & ") }
  { for (i = 1; i <= NF; ++i) {
      if (last == "(") servers = $i ~ /(_servers?|_builders|offering)$/
      if (servers && $i ~ /[.]cc$/) { folder = FILENAME; sub(/[^\/]*$/, "", folder); print folder $i }
      last = $i
  } }' {} +)
declare -A is_servers
for file in $server_sources; do is_servers[$file]=1; done
select_files "bindings/|client/|cli/(client|common)/|($(IFS='|' && echo "${shared[*]}"))/.*[.]cc\$"
client_sources=()
for file in "${selected[@]}"; do
  if [[ -z ${is_servers[$file]:-} ]]; then client_sources+=("$file"); fi
done
follow "${client_sources[@]}"
for file in "${!route[@]}"; do
  if [[ $file == @(host|ingest|server|kernels/cuda)/* || -n ${is_servers[${file%.h}.cc]:-} ]]; then
    fault "the client reaches the server's code: ${route[$file]}"
  fi
done

symbols=$(nm --demangle "$client")
[[ $symbols == *blindfetch::* ]] || fault "$client has none of the project's symbols to check"
never "the client links the server's code" \
  'cudaMalloc|blindfetch::(\w+::Builder|Batcher|Database|EntrySorter|SpoolReader)::' <<<"$symbols"
never "the client links kernels that it does not call" \
  'blindfetch::cpu::.*(CpuDevice|_product|_band|scatter|VectorXor)' <<<"$symbols"

symbols=$(nm --demangle "$core")
[[ $symbols == *blindfetch::make_lookup* ]] || fault "$core does not have the client's core"
never "the client's core links I/O" \
  ' U (grpc|std::(basic_[io]?f|filesystem|thread|random_device)|(f?open(at)?(64)?|p?read|p?write|socket|connect|isatty|pthread_create|(clock_)?nanosleep)(@|$))' \
  <<<"$symbols"

if [[ $(uname --machine) == x86_64 ]] && ((${#objects[@]} == 0)); then
  fault "no object of an instruction set was named"
fi
# The linker could give an inline function from such a file to a processor that cannot run it.
for object in "${objects[@]}"; do
  symbols=$(nm --demangle "$object")
  never "$object has an inline function" ' W ' <<<"$symbols"
done
exit "$status"
