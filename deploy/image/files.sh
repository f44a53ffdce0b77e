#!/bin/sh
# files.sh DIR BINARY... lays out what the Dockerfile's images are made from.
set -eu
umask 022

dir=$1
shift
mkdir -p "$dir/bin" "$dir/empty" "$dir/system/etc/xagent" "$dir/system/etc/ssl/certs"
# A tmpfs that is mounted here takes this mode, but not the owner.
install -d -m 1777 "$dir/system/tmp"
install -m 755 "$@" "$dir/bin/"
install -m 644 /etc/ssl/certs/ca-certificates.crt "$dir/system/etc/ssl/certs/"
echo 'xagent:x:65532:65532::/data:/sbin/nologin' >"$dir/system/etc/passwd"
echo 'xagent:x:65532:' >"$dir/system/etc/group"
