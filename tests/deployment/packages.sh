#!/usr/bin/env bash
# Builds docs/examples outside the checkout against blindfetch, and has it fetch a record.
# Usage: packages.sh install|debian|git BUILD_FOLDER
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
build=$2
work=$(mktemp -d)
server=
trap '[[ -z $server ]] || kill "$server"; rm -rf "$work"' EXIT
cd "$work"

# Usage: expect WANTED COMMAND...
expect() {
  local got
  got=$(XDG_CACHE_HOME=$work/cache "${@:2}")
  [[ $got == "$1" ]] || { printf 'from %s, wanted:\n%s\nand got:\n%s\n' "${*:2}" "$1" "$got" && exit 1; }
}

# Usage: lacks PATTERN COMMAND...
lacks() {
  local code=0
  "${@:2}" >output
  grep --quiet '[^[:space:]]' output || { echo "${*:2} printed nothing to check" && exit 1; }
  grep --ignore-case --extended-regexp "$1" output || code=$?
  ((code == 1)) || { echo "from ${*:2}, wanted nothing like $1" && exit 1; }
}

# Usage: fetch_with SERVER_PROGRAM CMAKE_OPTION...
fetch_with() {
  cp -r "$source/docs/examples" example
  CCACHE_BASEDIR=$work cmake -S example -B example/build -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache "${@:2}"
  CCACHE_BASEDIR=$work cmake --build example/build --parallel "$(nproc)"
  printf 'code,name\nLHR,Heathrow\n' >airports.csv
  exec 3< <(exec "$1" serve airports.csv --scheme lwe --listen 127.0.0.1:0)
  server=$!
  read -r _ _ address <&3
  expect $'code: LHR\nname: Heathrow' example/build/lookup "$address" LHR
  expect $'code: LHR\nname: Heathrow' example/build/lookup-c "$address" LHR
}

case $1 in
  install)
    cmake --install "$build" --prefix first
    mv first prefix
    expect $'blindfetch.h\nclient.h' ls prefix/include/blindfetch
    expect blindfetch ls prefix/include
    nm --dynamic --defined-only --demangle prefix/lib*/libblindfetch.so >symbols
    grep 'blindfetch::get' symbols
    expect '' sed --regexp-extended '/blindfetch::(get|Client::|ClientError)| blindfetch_/d' symbols
    lacks 'grpc' ldd prefix/lib*/libblindfetch-core.so
    lacks ' U (f?open(at)?(64)?|p?read|p?write|socket|connect|pthread_create)(@|$)' \
      nm --dynamic prefix/lib*/libblindfetch-core.so
    fetch_with prefix/bin/blindfetch-server -DCMAKE_PREFIX_PATH="$work/prefix"
    ;;
  debian)
    cpack --config "$build/CPackConfig.cmake" -B packages
    dpkg-deb --extract packages/blindfetch_*.deb client
    dpkg-deb --extract packages/blindfetch-server_*.deb server
    lacks 'cuda|cublas|nvidia|mpi|prometheus' dpkg-deb --field packages/blindfetch_*.deb Depends
    lacks 'cuda|cublas|nvidia' dpkg-deb --field packages/blindfetch-server_*.deb Depends
    lacks 'libcuda|cublas|cudaMalloc' strings client/usr/bin/* client/usr/lib/libblindfetch.so
    expect blindfetch ls client/usr/bin
    # Every program that the unit names is in the package, where systemd looks for it.
    programs=$(grep --only-matching --perl-regexp '^Exec\w+=[-+]*\K\S+' \
      server/usr/lib/systemd/system/blindfetch.service)
    for program in $programs; do PATH=server/usr/sbin:server/usr/bin type -P "$program"; done
    apt-get install --simulate ./packages/*.deb
    fetch_with server/usr/bin/blindfetch-server -DCMAKE_PREFIX_PATH="$work/client/usr"
    expect $'code: LHR\nname: Heathrow' client/usr/bin/blindfetch get LHR --server "$address"
    ;;
  git)
    git init --quiet --initial-branch main repository
    git -C "$source" ls-files -z --cached --others --exclude-standard |
      tar --create --null --ignore-failed-read --directory "$source" --files-from - |
      tar --extract --directory repository
    git -C repository add --all
    git -C repository -c user.name=test -c user.email= commit --quiet --message "The working tree"
    fetch_with "$build/bin/blindfetch-server" -DBLINDFETCH_GIT="file://$work/repository" \
      -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 # which builds sooner
    lacks 'cuda|/host/|/server/' find example/build -name '*.o'
    ;;
  *) echo "usage: packages.sh install|debian|git BUILD_FOLDER" >&2 && exit 2 ;;
esac
