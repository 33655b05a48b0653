#!/usr/bin/env bash
# Keeps .deps/venv in step with python-tools.txt.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
pins=$root/tools/setup/python-tools.txt
venv=$root/.deps/venv

cmp --silent "$pins" "$venv/pins.txt" && exit 0
python3 -m venv "$venv"
"$venv/bin/python" -m pip install --quiet --requirement "$pins" >&2
cp "$pins" "$venv/pins.txt"
