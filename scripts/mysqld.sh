#!/bin/sh
# Prints the path of MySQL's mysqld: $MYSQLD, the one on the PATH, or MySQL 8.4 from conda-forge.
set -eu

# MariaDB installs a mysqld too.
is_mysql() { "$1" --version 2>/dev/null | grep -qv MariaDB; }

if [ -n "${MYSQLD:-}" ]; then
	if ! is_mysql "$MYSQLD"; then
		echo "MYSQLD is not MySQL's mysqld: $MYSQLD" >&2
		exit 1
	fi
	realpath "$(command -v "$MYSQLD")"
	exit
fi

# Under root the server runs as nobody, who may not be able to enter the checkout or a home folder.
prefix=/var/tmp/xagent-mysql-8.4-$(id -u)
if [ -e "$prefix" ] && [ -z "$(find "$prefix" -prune -user "$(id -u)")" ]; then
	echo "$prefix belongs to another user: remove it, or set MYSQLD" >&2
	exit 1
fi

for candidate in "$(PATH="$PATH:/usr/sbin" command -v mysqld || true)" "$prefix/bin/mysqld"; do
	if is_mysql "$candidate"; then
		echo "$candidate"
		exit
	fi
done

if ! command -v micromamba >/dev/null; then
	echo "MySQL was not found. Set MYSQLD to its mysqld, or install micromamba so that this can fetch it." >&2
	exit 1
fi
echo "Installing MySQL 8.4 in $prefix" >&2
micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge 'mysql-server=8.4' >&2
echo "$prefix/bin/mysqld"
