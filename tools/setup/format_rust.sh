#!/usr/bin/env bash
# format_rust.sh [--check]: formats the corpus's Rust, or fails if that would change it.
set -euo pipefail
cd "$(dirname "$0")/../.."

rustfmt=.deps/languages/rust/bin/rustfmt
if [[ ! -x $rustfmt ]]; then
  echo "Rust is not installed ('make extras ONLY=rust'), so its ports are left as they are." >&2
  exit 0
fi
# Through a pipe, since rustfmt would look for `mod gpu` beside the file.
for file in corpus/include/isokern/*.rs corpus/patterns/*/*.rs; do
  formatted=$("$rustfmt" --edition 2024 --config max_width=110,use_small_heuristics=Max <"$file")
  if [[ ${1:-} == --check ]]; then
    diff --unified "$file" <(echo "$formatted")
  else
    echo "$formatted" >"$file"
  fi
done
