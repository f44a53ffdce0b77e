#!/bin/sh
# files.sh DIR BINARY... lays out what the Dockerfile's images are made from.
set -eu
umask 022

dir=$1
shift
mkdir -p "$dir/bin" "$dir/empty" "$dir/etc/xagent" "$dir/etc/ssl/certs"
install -m 755 "$@" "$dir/bin/"
install -m 644 /etc/ssl/certs/ca-certificates.crt "$dir/etc/ssl/certs/"
echo 'xagent:x:65532:65532::/data:/sbin/nologin' >"$dir/etc/passwd"
echo 'xagent:x:65532:' >"$dir/etc/group"
