#!/usr/bin/env bash
# What `isokern setup [cuda|extras|LANGUAGE]` runs.
set -euo pipefail
here=$(dirname "$0")

"$here/packages.sh" run
cuda=$("$here/cuda.sh")
echo "setup: CUDA is in $cuda" >&2
case $1 in
  cuda) ;;
  extras) "$here/extras.sh" ;;
  *) "$here/language.sh" "$1" ;;
esac
