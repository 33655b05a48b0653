#!/usr/bin/env bash
# fuzz.sh BUILD SECONDS: fuzzes the readers of users' files with libFuzzer, starting from the corpus.
set -euo pipefail
cd "$(dirname "$0")/../.."

cmake -S . -B "$1" -G Ninja -DISOKERN_FUZZ=ON -DISOKERN_CUDA_ROOT="$(tools/setup/cuda.sh)" \
  -DCMAKE_CXX_COMPILER="$(command -v clang++-22 || command -v clang++-19)" >/dev/null
cmake --build "$1" --target fuzz_readers
mkdir -p "$1/found"
for file in corpus/patterns/*/*; do
  cp "$file" "$1/found/$(tr / _ <<<"$file")"
done
sed -n 's/^ *\(\/\/\|#\)@ //p' corpus/patterns/*/* | split --lines=1 --suffix-length=4 - "$1/found/line_"
"$1/bin/fuzz_readers" -max_total_time="$2" -max_len=2048 -timeout=10 -artifact_prefix="$1/" "$1/found"
