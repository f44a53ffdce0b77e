#!/bin/sh
# check-tool.sh PATH installs, as PATH, one of the programs that check the deployment files.
# It prefers conda-forge's build, which needs no compiling, where there is micromamba.
set -eu

path=$1
name=$(basename "$path") dir=$(dirname "$path")
case $name in
actionlint) conda=actionlint=1.7.12 module=github.com/rhysd/actionlint/cmd/actionlint@v1.7.12 ;;
kustomize) conda=kustomize=5.8.1 module=sigs.k8s.io/kustomize/kustomize/v5@v5.8.1 ;;
docker-compose) conda=docker-compose=5.5.1 debian=docker-compose ;;
promtool) conda='' debian=prometheus ;;
*) echo "there is no recipe for $name" >&2 && exit 1 ;;
esac
mkdir -p "$dir"

if [ -n "$conda" ] && command -v micromamba >/dev/null &&
	micromamba create --yes --quiet --prefix "$dir/conda/$name" --override-channels --channel conda-forge "$conda"; then
	ln -sf "conda/$name/bin/$name" "$path"
elif [ -n "${module:-}" ]; then
	GOBIN=$dir GOWORK=off go install "$module"
else
	command -v "$name" >/dev/null || "$(dirname "$0")/../scripts/deps.sh" "$debian"
	ln -sf "$(command -v "$name")" "$path"
fi
