#!/usr/bin/env bash
# Builds the wheel, installs it in a fresh environment outside the checkout, and runs the Python tests
# there. Usage: wheel.sh BUILD_FOLDER
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$source/scripts/package" wheel
tools=$("$source/scripts/python-tools")
"$tools" -m venv environment
environment/bin/pip install --quiet --disable-pip-version-check --no-index "$source"/build/packages/*.whl
cp "$source"/tests/python/*.py "$source/bench/programs.py" .
# pytest comes from the tools' environment, which does not have the package.
PYTHONPATH=$("$tools" -c 'import sysconfig; print(sysconfig.get_path("purelib"))') \
  BLINDFETCH_PROGRAMS=$1/bin environment/bin/python -m pytest -p no:cacheprovider --quiet ./*_test.py
environment/bin/python -B "$source/bench/warm_get.py" --rows 100 --lookups 3 --programs "$1/bin"
