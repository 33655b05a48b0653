#!/usr/bin/env bash
# What `isokern setup [cuda|extras]` runs.
set -euo pipefail
here=$(dirname "$0")

"$here/packages.sh" run
echo "setup: CUDA is in $("$here/cuda.sh")" >&2
[[ $1 != extras ]] || "$here/extras.sh"
