#!/bin/sh
# Runs a command in a network namespace that has only loopback.
set -eu

# PostgreSQL refuses to run as root, so another user stays itself inside its namespace.
user=
[ "$(id -u)" = 0 ] || user="--user --map-current-user --keep-caps"
# shellcheck disable=SC2086,SC2016 # the options are words, and the inner shell expands its own
exec unshare $user --net sh -c 'PATH="$PATH:/usr/sbin" ip link set lo up && exec "$@"' sh "$@"
