#!/usr/bin/env bash
# bare_debian.sh FOLDER [COMMAND...]: tries the README in a new Debian 12 that has only git and make, and no CUDA.
# Needs root and debootstrap. It takes the last commit. COMMAND stands in for `make test`, which takes the longest.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
root=$(realpath --canonicalize-missing "${1:?usage: $0 FOLDER [COMMAND...]}")
shift

[[ -d $root/etc ]] || debootstrap --variant=minbase --include=git,make,ca-certificates bookworm "$root"
# Whatever lets this machine reach its package mirrors.
mkdir -p "$root/usr/local/share/ca-certificates"
cp --recursive /usr/local/share/ca-certificates/. "$root/usr/local/share/ca-certificates"
[[ ! -e /etc/pip.conf ]] || cp /etc/pip.conf "$root/etc"
rm -rf "$root/origin.git" "$root/checkout"
git clone --quiet --bare "$checkout" "$root/origin.git"

cat >"$root/try.sh" <<'SCRIPT'
set -eux
update-ca-certificates
git clone file:///origin.git /checkout
cd /checkout
make sweep ARGS=softmax
"$@"
make package install PREFIX=/opt/isokern
mv build/packages/*.deb /tmp/isokern.deb
cd /tmp
rm -rf /checkout ~/.cache/isokern ~/.local/share/isokern
/opt/isokern/bin/isokern sweep rmsnorm --port tuned
rm -rf /opt/isokern ~/.cache/isokern
apt-get install --yes --reinstall /tmp/isokern.deb
isokern setup
isokern sweep rmsnorm --port tuned
isokern build rmsnorm --port tuned --arch sm_90
SCRIPT
[[ $# -gt 0 ]] || set -- make test
# shellcheck disable=SC2016
unshare --mount sh -c 'mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" &&
  exec env -i HOME=/root PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 chroot "$0" bash /try.sh "$@"' "$root" "$@"
