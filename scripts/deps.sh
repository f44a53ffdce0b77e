#!/bin/sh
# Makes sure that the named Debian packages, or their programs, are there.
# On Debian and Ubuntu it installs those that are missing; elsewhere it names them.
set -eu

PATH="$PATH:/usr/sbin:/sbin"

has() { command -v "$1" >/dev/null 2>&1; }

present() {
	case $1 in
	postgresql) has initdb || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 ;;
	mariadb-server) has mariadbd ;;
	openssh-server) has sshd ;;
	openssh-client) has ssh ;;
	chromium) has chromium || has chromium-browser ;;
	iproute2) has ip ;;
	procps) has pgrep ;;
	util-linux) has prlimit ;;
	python3-venv) python3 -c 'import ensurepip, venv' 2>/dev/null ;;
	libc6-dev) echo '#include <stdlib.h>' | gcc -E - >/dev/null 2>&1 ;;
	*) has "$1" ;;
	esac
}

missing=
for package; do
	present "$package" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

if ! has apt-get; then
	echo "Install these packages (Debian's names), then run this again:$missing" >&2
	exit 1
fi
echo "Installing Debian packages:$missing"
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
$sudo apt-get update -qq
# shellcheck disable=SC2086 # one word for each package
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
