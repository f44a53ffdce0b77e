#!/bin/sh
# keys.sh VOLUMES [CONNECTOR...] generates the secrets that are missing, and new API keys for the named connectors.
# Each connector's volume gets only its own key, and the server's a copy of each.
set -eu
umask 077

cd "$1"
shift
# BEGIN shell-names (make generate)
connectors='database ssh browser telegram feishu weixin'
# END

random() { od -An -N32 -tx1 /dev/urandom | tr -d ' \n'; }

# hand_over gives files to the images' user.
hand_over() { [ "$(id -u)" != 0 ] || chown 65532:65532 "$@"; }

# put FILE TEXT replaces a file in one step, since a running connector watches its key.
put() {
	printf '%s\n' "$2" >"$1.new"
	hand_over "$1.new"
	mv -f "$1.new" "$1"
}

for name; do
	case " $connectors " in
	*" $name "*) put "$name/api.key" "$(random)" ;;
	*) echo "there is no connector '$name'; they are: $connectors" >&2 && exit 1 ;;
	esac
done

[ -s postgres/password ] || put postgres/password "$(random)"
[ -s server/database.url ] ||
	put server/database.url "postgres://xagent:$(cat postgres/password)@postgres:5432/xagent?sslmode=disable"
mkdir -p server/connectors
hand_over server server/connectors
for name in $connectors; do
	hand_over "$name"
	[ -s "$name/api.key" ] || put "$name/api.key" "$(random)"
	put "server/connectors/$name.key" "$(cat "$name/api.key")"
done
echo "The keys are in place."
