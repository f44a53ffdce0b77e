#!/bin/sh
# build.sh SERVICE BINARY [buildah's options] makes a service's image from a Linux binary that is already built.
# It needs no engine, and no base image unless the service has packages.
# Run it in the repository's folder.
set -eu

service=$1 binary=$2
shift 2
files=$(mktemp -d)
trap 'rm -rf "$files"' EXIT
deploy/image/files.sh "$files" "$binary"
# Only Docker's format keeps HEALTHCHECK.
buildah build --format docker --timestamp 0 --file deploy/Dockerfile --target "$service" \
	--build-context "files=$files" "$@" "$files"
