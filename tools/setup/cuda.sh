#!/usr/bin/env bash
# Prints the folder of a CUDA toolkit: the installed one, or else NVIDIA's wheels, which it unpacks into
# .deps/cuda, or $ISOKERN_DEPS/cuda. With ISOKERN_CUDA set, only that one counts; with ISOKERN_CUDA_MAJOR, only
# that major version.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)

is_usable() {
  local version
  [[ -e $1/include/nvrtc.h && -e $1/include/nvtx3 ]] || return 1
  [[ -e $1/include/cupti.h || -e $1/extras/CUPTI/include/cupti.h ]] || return 1
  version=$(sed -n 's/^#define CUDA_VERSION //p' "$1/include/cuda.h")
  [[ $version -ge 12040 && $((version / 1000)) -eq ${ISOKERN_CUDA_MAJOR:-$((version / 1000))} ]]
}

wheels=${ISOKERN_DEPS:-$root/.deps}/cuda
nvcc=$(command -v nvcc || true)
candidates=("${CUDA_HOME:-}" "${CUDA_PATH:-}" /usr/local/cuda "${nvcc:+$(dirname "$(dirname "$(realpath "$nvcc")")")}" "$wheels")
[[ -z ${ISOKERN_CUDA:-} ]] || candidates=("$ISOKERN_CUDA")
for folder in "${candidates[@]}"; do
  if [[ -n $folder ]] && is_usable "$folder"; then
    echo "$folder"
    exit 0
  fi
done
if [[ -n ${ISOKERN_CUDA:-} && $ISOKERN_CUDA != "$wheels" ]]; then
  echo "setup: $ISOKERN_CUDA is no toolkit of CUDA 12.4 or later with NVRTC, CUPTI and NVTX" >&2
  exit 2
fi

if [[ ${ISOKERN_CUDA_MAJOR:-13} -ne 13 ]]; then
  echo "setup: this isokern was built with CUDA $ISOKERN_CUDA_MAJOR; install a toolkit of that version" >&2
  exit 2
fi

echo "setup: no CUDA toolkit of 12.4 or later; installing NVIDIA's wheels into $wheels" >&2
rm -rf "$wheels" "$wheels.part"
python3 -m venv "$wheels.part/venv"
"$wheels.part/venv/bin/python" -m pip install --quiet --no-deps --target "$wheels.part" --requirement "$root/tools/setup/cuda.txt" >&2
mv "$wheels.part/nvidia/cu13" "$wheels"
rm -rf "$wheels.part"
echo "$wheels"
