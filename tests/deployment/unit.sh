#!/usr/bin/env bash
# Runs the commands of deploy/blindfetch.service as systemd would, with /etc and /run in a scratch
# folder. Under root, the server gets a user of its own. Usage: unit.sh BUILD_FOLDER
set -euo pipefail
deploy=$(cd "$(dirname "$0")/../../deploy" && pwd)
work=$(mktemp -d)
server=
trap '[[ -z $server ]] || kill "$server"; rm -rf "$work"' EXIT
mkdir "$work"/{bin,etc,cache}
cp "$1"/bin/blindfetch{,-server} "$deploy"/blindfetch-{secrets,gpu-nodes} "$work/bin"
cd "$work"
export XDG_CACHE_HOME=$work/client-cache
PATH=$work/bin:$PATH
as_service=()
if ((EUID == 0)); then as_service=(setpriv --reuid 65534 --regid 65534 --clear-groups); fi

fail() {
  echo "unit: $*"
  cat log
  exit 1
}

# Usage: relocated FILE
relocated() {
  sed "s|/etc/blindfetch|$work/etc|g; s|/run/blindfetch|$work/run|g; s|/var/cache/blindfetch|$work/cache|
       s|/srv/blindfetch|$work|; s|0.0.0.0:443|127.0.0.1:0|; s|:9077|:0|" "$1"
}

# Usage: setting NAME
setting() { relocated "$deploy/blindfetch.service" | sed --quiet "s/^$1=//p"; }

# Usage: run_all SETTING. "+" keeps root's rights, and "-" forgives a failure.
run_all() {
  local words user
  while read -ra words; do
    user=("${as_service[@]}")
    if [[ ${words[0]} == *+* ]]; then user=(); fi
    "${user[@]}" "${words[0]##*([-+])}" "${words[@]:1}" 2>>log || [[ ${words[0]} == -* ]] || return
  done < <(setting "$1" | sed "s/\$MAINPID/$server/")
}

start() {
  local words
  rm -rf run
  mkdir --mode "$(setting RuntimeDirectoryMode)" run
  if ((EUID == 0)); then chown 65534:65534 run cache; fi
  run_all ExecStartPre || fail "the start failed"
  read -ra words <<<"$(setting ExecStart)"
  exec 3< <(XDG_CACHE_HOME=$work/cache exec "${as_service[@]}" "${words[@]}" 2>>log)
  server=$!
  read -r _ _ address <&3 || fail "the server did not start"
}

stop() {
  kill "$server"
  wait "$server" || fail "the server did not stop cleanly"
  server=
}

# Usage: renew NAME. Makes the token NAME.token and the certificate NAME.pem, and installs them.
renew() {
  (
    umask 077
    openssl rand -hex 32 | tee "$1.token" >etc/tokens
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj "/CN=$1" \
      -addext subjectAltName=IP:127.0.0.1 -keyout etc/key.pem -out "$1.pem" 2>/dev/null
    cp "$1.pem" etc/chain.pem
  )
}

# Usage: await CERTIFICATE TOKEN TEXT. The server takes a second or two to see a new certificate.
await() {
  local output end=$((SECONDS + 30))
  while ((SECONDS < end)); do
    output=$(timeout 3 blindfetch get LHR --server "$address" --tls-ca "$1.pem" --token-file "$2.token" 2>&1) || true
    if [[ $output == *"$3"* ]]; then return; fi
    sleep 0.2
  done
  fail "with $1's certificate and $2's token, wanted $3, and got: $output"
}

shopt -s extglob
: >log
printf 'code,name\nLHR,Heathrow\n' >airports.csv
blindfetch-server build airports.csv -o airports.bfdb >/dev/null
cat >bin/nvidia-modprobe <<END
#!/bin/sh
echo "\$*" >>$work/modprobe.log
END
chmod +x bin/nvidia-modprobe
chmod -R a+rX .

# The example, and then the same with the paths of systemd's credentials.
for folder in "$work/run" /run/credentials/blindfetch.service; do
  relocated "$deploy/server.toml" | sed "s/^# token-file/token-file/; s|$work/run|$folder|" >etc/server.toml
  renew first
  start
  await first first Heathrow
  [[ -z $(find run -perm /077) ]] || fail "other users can read the secrets"

  renew second
  run_all ExecReload || fail "the reload failed"
  await second second Heathrow
  await second first 'token is not one'

  # Tokens are withdrawn even where the key cannot be renewed.
  cp first.token etc/tokens
  rm etc/key.pem
  if run_all ExecReload; then fail "a reload without a key succeeded"; fi
  await second first Heathrow
  await second second 'token is not one'

  rm etc/tokens
  if run_all ExecReload; then fail "a reload without tokens succeeded"; fi
  [[ ! -e run/tokens ]] || fail "the copy of a removed token file is left"
  stop
done

if ((EUID == 0)); then
  renew third
  echo precious >owned-by-root
  ln -s "$work/owned-by-root" run/key.pem.new
  if run_all ExecStartPre; then fail "a secret was written through a link"; fi
  [[ $(<owned-by-root) == precious ]] || fail "root followed the server's link"
fi

grep --quiet --line-regexp -- '-u -c 0' modprobe.log || fail "the unit made no device nodes"
rm modprobe.log
mkdir -p driver/gpus/{a,b}
printf 'Model: \t\t A\nDevice Minor: \t 2\n' >driver/gpus/a/information
printf 'Device Minor: \t 11\nGPU Excluded:\t No\n' >driver/gpus/b/information
blindfetch-gpu-nodes driver
[[ $(<modprobe.log) == $'-c 255\n-c 2\n-c 11\n-u -c 0' ]] || fail "wrong device nodes: $(<modprobe.log)"
