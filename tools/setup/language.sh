#!/usr/bin/env bash
# language.sh NAME: installs one of the languages that tools/setup/languages/ pins, and only that. It lives outside
# the clone, and .deps/languages/NAME is a link to it.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
deps=${ISOKERN_DEPS:-$here/../../.deps}
name=$1
pins=$here/languages/$name.txt

say() { echo "$name: $*" >&2; }

install_wheels() {
  "$python" -m pip install --quiet --no-deps --target "$folder" --requirement "$pins"
}

install_cutlass() {
  python3 -m venv "$folder/venv"
  "$folder/venv/bin/python" -m pip install --quiet --no-deps --no-compile --target "$folder/wheel" --requirement "$pins"
  mv "$folder/wheel/cutlass_library/source/include" "$folder/include"
  rm -rf "$folder/venv" "$folder/wheel"
}

install_rust() {
  if ! command -v micromamba >/dev/null; then
    say "it is installed from conda-forge with micromamba, which is not on the PATH, so its ports stay unsupported."
    say "isokern also takes a rustc on the PATH, after 'rustup component add rust-src'."
    exit 0
  fi
  micromamba create --quiet --yes --no-deps --channel conda-forge --prefix "$folder" --file "$pins" >&2
}

case $name in
  gluon) exec "$here/extras.sh" ;;  # It is a part of Triton.
  tilelang | cute | helion)
    "$here/extras.sh"
    python=$deps/extras/bin/python
    install=install_wheels
    made_for=$("$python" -c 'import sys; print(sys.implementation.cache_tag)')
    ;;
  cutlass | rust) install=install_$name ;;
  *) say "there is no such language; there are gluon, tilelang, cute, helion, rust and cutlass"; exit 2 ;;
esac

store=${XDG_CACHE_HOME:-$HOME/.cache}/isokern-tools
folder=$store/$name-$({ echo "${made_for:-}"; grep -v '^#' "$pins"; } | sha256sum | cut -c1-16)
mkdir -p "$store" "$deps/languages"
exec 9>"$folder.lock"
flock 9  # Two clones may be set up at once.
if [[ ! -e $folder/.done ]]; then
  say "installing in $folder"
  rm -rf "$folder"
  "$install"
  echo "${made_for:-}" >"$folder/.done"  # Only such a Python can use its wheels.
fi
ln --symbolic --force --no-target-directory "$folder" "$deps/languages/$name"
