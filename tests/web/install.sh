#!/usr/bin/env bash
# Makes the npm package and unpacks it as npm would, for the other tests. Then checks its size, and
# that its types take a right program and refuse a wrong one. Usage: install.sh BUILD_FOLDER
set -euo pipefail
project=$(realpath "$1")/tests/web-project
cd "$(dirname "$0")/../.."
scripts/package web
rm -rf "$project"
mkdir -p "$project/node_modules/blindfetch"
tar --extract --strip-components 1 --directory "$project/node_modules/blindfetch" --file build/packages/*.tgz

cd "$project"
bytes=$(gzip --stdout node_modules/blindfetch/dist/blindfetch.min.js | wc --bytes)
echo "the module has $bytes bytes gzipped"
((bytes < 60000))

echo 'export * from "blindfetch";' >index.mjs
cat >use.mts <<'END'
import { Client, type Row } from "blindfetch";
const client = new Client("https://pir.example.org", { db: "pwned" });
export const records: Row[] = await client.get("LHR");
export const counts: number[] = await client.passwordCounts(["hunter2"]);
// @ts-expect-error
new Client("https://pir.example.org", { partition: "CH" });
END
tsc --strict --noEmit --target es2022 --module node16 use.mts
