#!/bin/sh
# Installs, upgrades and rolls back xAgent's services from a download catalog.
# It is one file that needs only sh, tar, curl or wget, and sha256sum or shasum.
set -eu

usage() {
	cat <<'END'
Usage: install.sh --catalog URL [options]
       install.sh --rollback NAME[,NAME] [options]

  --catalog URL         where versions.json is
  --connectors a,b@V    connectors, each at its latest version or at V; or none
                        (default: those installed, and the first time all)
  --server-version V    the server's version (default: the latest)
  --no-server           leave the server out
  --rollback NAMES      go back to the previous binary: server, ssh, ...
  --prefix P            default /usr/local for root, and otherwise ~/.local
  --systemd, --no-systemd
                        default: with systemd, if it runs and this is root
  --unit-dir D          default /etc/systemd/system
  --yes                 do not ask
END
}

die() {
	printf 'error: %s\n' "$*" >&2
	exit 1
}

has() { command -v "$1" >/dev/null 2>&1; }

words() { printf '%s' "$1" | tr -d '\r' | tr ',' ' '; }

read_options() {
	catalog='' connectors='' server=default server_version='' rollback='' prefix='' systemd='' yes=''
	unit_dir=/etc/systemd/system
	while [ $# -gt 0 ]; do
		option=${1%%=*} value=''
		case $1 in *=*) value=${1#*=} ;; esac
		case $option in
		--catalog | --connectors | --server-version | --rollback | --prefix | --unit-dir)
			if [ "$option" = "$1" ] && [ $# -gt 1 ]; then shift && value=$1; fi
			case $value in '' | --*) die "$option needs a value" ;; esac
			;;
		esac
		case $option in
		--catalog) catalog=$(printf '%s' "$value" | tr -d ' \r' | sed 's|/versions.json$||; s|/install.sh$||; s|/*$||') ;;
		--connectors) connectors=$(words "$value") ;;
		--server-version) server=yes server_version=$value ;;
		--no-server) server=no ;;
		--rollback) rollback=$(words "$value") ;;
		--prefix) prefix=$value ;;
		--unit-dir) unit_dir=$value ;;
		--systemd) systemd=yes ;;
		--no-systemd) systemd=no ;;
		--yes | -y) yes=yes ;;
		--help | -h) usage && exit 0 ;;
		*) usage >&2 && die "unknown option $1" ;;
		esac
		shift
	done
	if [ -z "$catalog$rollback" ]; then usage >&2 && die "--catalog is needed"; fi
	if [ "$(id -u)" = 0 ]; then
		prefix=${prefix:-/usr/local}
		if [ -d /run/systemd/system ]; then systemd=${systemd:-yes}; fi
	fi
	case ${prefix:=$HOME/.local} in
	/*) ;;
	\~/*) prefix=$HOME/${prefix#??} ;;
	*) prefix=$PWD/$prefix ;;
	esac
	prefix=${prefix%/}
	case $prefix in *[\"\'\\\$%\`]*) die "the prefix may not hold a quote, a backslash, \$ or %" ;; esac
	bin=$prefix/bin etc=$prefix/etc/xagent state=$prefix/var/xagent previous=$prefix/lib/xagent/previous
	case $systemd:$prefix/ in
	yes:/home/* | yes:/root/*) die "the units hide home folders: choose another --prefix, or pass --no-systemd" ;;
	esac
}

# BEGIN installer-services (make generate)
all_connectors='database ssh browser telegram feishu weixin'

# look_up NAME sets name, program, port, root, key_folder and loose_unit.
look_up() {
	key_folder=no loose_unit=no
	case $1 in
	database)
		name=database program=xagent-database-connector port=19094 root=database_connector
		;;
	ssh)
		name=ssh program=xagent-ssh-connector port=19095 root=ssh_connector key_folder=yes
		;;
	browser)
		name=browser program=xagent-browser-connector port=19093 root=browser_connector loose_unit=yes
		;;
	telegram)
		name=telegram program=xagent-telegram-connector port=19091 root=telegram_connector
		;;
	feishu)
		name=feishu program=xagent-feishu-connector port=19092 root=feishu_connector
		;;
	weixin | wechat)
		name=weixin program=xagent-weixin-connector port=19090 root=wechat_connector
		;;
	server | xagent-server)
		name=server program=xagent-server port=18888 root=server
		;;
	*) die "there is no service '$1'; the connectors are: $all_connectors" ;;
	esac
}
# END

# choose NAME[@VERSION] sets version and config, and all that look_up sets.
choose() {
	look_up "$(printf '%s' "${1%%@*}" | tr '[:upper:]' '[:lower:]')"
	config=$etc/$name/config.yml
	version=''
	case $1 in *@*) version=${1#*@} && version=${version#v} ;; esac
}

confirm() {
	[ -z "$yes" ] || return 0
	# Standard input may be this script itself.
	(: </dev/tty) 2>/dev/null || die "there is no terminal to ask on: pass --yes"
	printf 'Go on? [y/N] '
	read -r answer </dev/tty || answer=
	case $answer in [Yy]*) ;; *) die "nothing was changed" ;; esac
}

download() {
	if has curl; then
		curl -fsSL --connect-timeout 15 --speed-limit 1 --speed-time 60 --retry 2 -o "$2" -- "$catalog/$1"
	elif has wget; then
		wget -q -T 60 -O "$2" -- "$catalog/$1"
	else
		die "curl or wget is needed"
	fi || die "cannot download $1 from the catalog, so nothing was changed"
}

sha256() { if has sha256sum; then sha256sum; else shasum -a 256; fi <"$1" | cut -d' ' -f1; }

latest() { printf '%s\n' "$index" | sed -n 's/.*"'"$1"'":{[^}]*"latest":"\([^"]*\)".*/\1/p'; }

read_catalog() {
	download versions.json "$work/versions.json"
	index=$(tr -d ' \t\r\n' <"$work/versions.json")
	case $(printf '%s\n' "$index" | sed -n 's/.*"format":\([0-9]*\).*/\1/p') in
	1) ;;
	'') die "the catalog's versions.json is not xAgent's" ;;
	*) die "the catalog has a newer format than this script reads: use the catalog's own install.sh" ;;
	esac
	case $(uname -s) in
	Linux) platform=linux ;;
	Darwin) platform=darwin ;;
	*) die "there are builds only for Linux and macOS" ;;
	esac
	case $(uname -m) in
	x86_64 | amd64) platform=${platform}_amd64 ;;
	aarch64 | arm64) platform=${platform}_arm64 ;;
	*) die "there are builds only for amd64 and arm64" ;;
	esac
}

# plan sets chosen to the NAME@VERSION of each service to install, the server last.
plan() {
	installed='' offered='' chosen=''
	for each in $all_connectors server; do
		choose "$each"
		[ ! -e "$bin/$program" ] || installed="$installed $name"
		[ -z "$(latest "$name")" ] || offered="$offered $name"
	done
	if [ -z "$connectors" ]; then
		offered=${installed:-$offered}
		connectors=${offered% server}
	fi
	case $server:$offered in default:*server | yes:*) connectors="$connectors server@$server_version" ;; esac
	for each in $connectors; do
		[ "$each" != none ] || continue
		choose "$each"
		case ${version:=$(latest "$name")} in
		'') die "the catalog has no $name" ;;
		*[!0-9A-Za-z.-]* | [!0-9]*) die "'$version' is not a version" ;;
		esac
		case $chosen in *" $name@"*) ;; *) chosen="$chosen $name@$version" ;; esac
	done
	[ -n "$chosen" ] || die "there is nothing to install"
}

# fetch leaves the chosen program, checked, in the work folder.
fetch() {
	folder=connector/$name/$version archive=${program}_${version}_$platform.tar.gz
	[ "$name" != server ] || folder=server/$version
	download "$folder/SHA256SUMS" "$work/sums"
	expected=$(tr -d '\r' <"$work/sums" | awk -v file="$archive" '$2 == file { print $1 }')
	[ -n "$expected" ] || die "the catalog has no $archive"
	download "$folder/$archive" "$work/archive"
	[ "$(sha256 "$work/archive")" = "$expected" ] ||
		die "the checksum of $archive is wrong, so nothing was changed"
	tar -xzOf "$work/archive" "$program" >"$work/$program"
	chmod 755 "$work/$program"
	"$work/$program" version >/dev/null || die "$program does not run here, so nothing was changed"
	if [ -e "$config" ]; then
		"$work/$program" check-config --config "$config" >/dev/null ||
			die "$program $version refuses $config, so nothing was changed"
	fi
}

# activate FILE makes FILE the program, and keeps the one that was there. A running process is not disturbed.
activate() {
	if [ -e "$bin/$program" ]; then cp -p "$bin/$program" "$work/outgoing"; fi
	mv -f "$1" "$bin/$program"
	if [ -e "$work/outgoing" ]; then mv -f "$work/outgoing" "$previous/$program"; fi
	changed="$changed $name"
}

setting() { tr -d '\r"'\' <"$config" | awk -v key="$1:" 'tolower($1) == key { print $2; exit }'; }

address() {
	addr=$(setting addr) scheme=http
	case ${addr:=$port} in *:*) ;; *) addr=127.0.0.1:$addr ;; esac
	case $addr in :* | 0.0.0.0:*) addr=127.0.0.1:${addr#*:} ;; esac
	[ -z "$(setting tls_cert_file)" ] || scheme=https
	printf '%s://%s' "$scheme" "$addr"
}

new_config() {
	key=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')
	printf '%s:\n  addr: 127.0.0.1:%s\n  api_key: "%s"\n' "$root" "$port" "$key"
	if [ "$name" != server ]; then
		printf '  state_dir: "%s"\n' "$state/$name"
		return
	fi
	printf '  data_dir: "%s"\n  connectors:\n' "$state/$name"
	for listed in $all_connectors; do
		(
			choose "$listed"
			[ ! -e "$config" ] || printf '    - {url: "%s", api_key: "%s"}\n' "$(address)" "$(setting api_key)"
		)
	done
}

prepare_folders() {
	(
		umask 077
		mkdir -p "$etc/$name" "$state/$name"
		[ "$key_folder" = no ] || mkdir -p "$etc/$name/keys"
		if [ ! -e "$config" ]; then new_config >"$config.new" && mv "$config.new" "$config"; fi
	)
}

unit() {
	cat <<END
# Written by install.sh, which replaces it at an upgrade. Change it with: systemctl edit xagent-$name
[Unit]
Description=xAgent $name
Wants=network-online.target
After=network-online.target

[Service]
Type=exec
User=xagent-$name
Group=xagent-$name
EnvironmentFile=-$etc/$name/env
ExecStart="$bin/$program" start --config "$config"
WorkingDirectory=$state/$name
Restart=on-failure
RestartSec=2
KillMode=mixed
TimeoutStopSec=30
UMask=0077
ReadWritePaths="$state/$name"
ProtectSystem=strict
ProtectHome=yes
PrivateTmp=yes
PrivateDevices=yes
NoNewPrivileges=yes
CapabilityBoundingSet=
ProtectClock=yes
ProtectControlGroups=yes
ProtectHostname=yes
ProtectKernelLogs=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes
ProtectProc=invisible
LockPersonality=yes
RemoveIPC=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
RestrictAddressFamilies=AF_INET AF_INET6 AF_UNIX AF_NETLINK
SystemCallArchitectures=native
END
	# A program such as Chromium compiles code, and builds its own sandbox from namespaces and filters.
	[ "$loose_unit" = yes ] || cat <<END
MemoryDenyWriteExecute=yes
RestrictNamespaces=yes
SystemCallFilter=@system-service
SystemCallErrorNumber=EPERM
END
	printf '\n[Install]\nWantedBy=multi-user.target\n'
}

# install_unit lets the service's own user read its config, and write only its state.
install_unit() {
	user=xagent-$name
	id "$user" >/dev/null 2>&1 ||
		useradd --system --user-group --no-create-home --home-dir "$state/$name" --shell /usr/sbin/nologin "$user"
	chown "root:$user" "$etc/$name" "$config"
	chmod 750 "$etc/$name"
	chmod 640 "$config"
	chown -hR "$user:$user" "$state/$name"
	[ "$key_folder" = no ] || chown -hR "$user:$user" "$etc/$name/keys"
	unit >"$work/unit"
	if ! cmp -s "$work/unit" "$unit_dir/$user.service"; then
		[ -e "$unit_dir/$user.service" ] || to_enable="$to_enable $user.service"
		cp "$work/unit" "$unit_dir/$user.service"
		changed="$changed $name"
	fi
}

healthy() (
	# shellcheck disable=SC1090 # the admin's own variables, which may hold the address or the key
	if [ -r "$etc/$name/env" ]; then set -a && . "$etc/$name/env"; fi
	"$bin/$program" healthcheck --config "$config"
) >/dev/null 2>&1

restart_changed() {
	systemctl daemon-reload
	for each in $to_enable; do systemctl enable --quiet "$each"; done
	for each in $chosen; do
		choose "$each"
		case "$changed " in *" $name "*) ;; *) continue ;; esac
		systemctl restart "xagent-$name.service" && tries=60 || tries=0
		while [ "$tries" -gt 0 ] && ! healthy; do
			tries=$((tries - 1))
			sleep 1
		done
		[ "$tries" -gt 0 ] || unhealthy="$unhealthy $name"
	done
}

report() {
	for each in $chosen; do
		choose "$each"
		printf '\n%s\n  address: %s\n' "$("$bin/$program" version)" "$(address)"
		if [ "$name" != server ]; then
			key=$(setting api_key)
			printf '  key:     %s\n' "${key:-(not in the config file)}"
			if [ -e "$etc/server/config.yml" ] && ! grep -qF "$(address)" "$etc/server/config.yml"; then
				echo "  note:    the server's config does not list it; register it in the console"
			fi
		fi
		printf '  config:  %s\n' "$config"
		if [ "$systemd" != yes ]; then
			printf '  start:   "%s" start --config "%s"\n' "$bin/$program" "$config"
		elif [ "$name" = server ]; then
			echo "  log:     journalctl -u xagent-server (after a first start it has the setup link)"
		fi
	done
	if [ "$systemd" != yes ] && [ -n "$changed" ]; then printf '\nStart or restart:%s\n' "$changed"; fi
	for each in $unhealthy; do
		echo "error: $each is not healthy; see journalctl -u xagent-$each, or go back with --rollback $each" >&2
	done
	[ -z "$unhealthy" ]
}

# make_work_folder puts it on the binaries' file system, where programs may run and a move is atomic.
make_work_folder() {
	mkdir -p "$bin" "$etc" "$state" "$previous" ||
		die "cannot write to $prefix: run as root, or choose another --prefix"
	rm -rf "$work"
	work=$(mktemp -d "$bin/.xagent-install.XXXXXX")
}

install_services() {
	read_catalog
	plan
	echo "To install in $prefix:$chosen"
	[ "$systemd" != yes ] || echo "Each gets a user and a systemd unit, and is started."
	confirm
	make_work_folder
	for each in $chosen; do
		choose "$each"
		fetch
	done
	for each in $chosen; do
		choose "$each"
		cmp -s "$work/$program" "$bin/$program" || activate "$work/$program"
		prepare_folders
		[ "$systemd" != yes ] || install_unit
	done
}

roll_back() {
	chosen=$rollback
	for each in $chosen; do
		choose "$each"
		[ -e "$previous/$program" ] || die "there is no previous $program in $previous"
		echo "To go back to: $("$previous/$program" version)"
	done
	confirm
	make_work_folder
	for each in $chosen; do
		choose "$each"
		cp -p "$previous/$program" "$work/$program"
		activate "$work/$program"
	done
}

main() {
	set -f
	umask 022
	read_options "$@"
	changed='' to_enable='' unhealthy=''
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	trap 'exit 1' HUP INT TERM
	if [ -n "$rollback" ]; then roll_back; else install_services; fi
	[ "$systemd" != yes ] || restart_changed
	report
}

# Nothing runs before this last line, so a download that is cut short does nothing.
main "$@"
