#!/bin/sh
# Prints the manifests' secrets, newly generated:  secrets.sh | kubectl create --namespace xagent -f -
# Use create, which never replaces the keys that data is sealed with.
# `secrets.sh certificates` prints only the TLS certificates, which are safe to replace all together.
# XAGENT_DATABASE_URL names a PostgreSQL of your own, and XAGENT_NAMESPACE a namespace other than xagent.
set -eu
umask 077

case ${1:-all} in
all | certificates) ;;
*) echo "usage: secrets.sh [certificates]" >&2 && exit 2 ;;
esac
command -v openssl >/dev/null || { echo "secrets.sh needs openssl" >&2 && exit 1; }

# BEGIN shell-names (make generate)
connectors='database ssh browser telegram feishu weixin'
# END
services="server planner executor postgres $connectors"
namespace=${XAGENT_NAMESPACE:-xagent}
days=3650

# The authority's key lives only in this folder, so nobody can sign another certificate with it.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT PIPE TERM
cd "$work"

random() { od -An -N32 -tx1 /dev/urandom | tr -d ' \n'; }

entry() { printf '  %s: %s\n' "$1" "$(printf '%s' "$2" | base64 | tr -d '\n')"; }

file_entry() { printf '  %s: %s\n' "$1" "$(base64 <"$2" | tr -d '\n')"; }

# secret NAME TYPE begins a Secret.
secret() { printf -- '---\napiVersion: v1\nkind: Secret\nmetadata: {name: %s}\ntype: %s\ndata:\n' "$1" "$2"; }

# quietly shows what a command printed only if it fails.
quietly() { "$@" >log 2>&1 || { cat log >&2 && exit 1; }; }

# certify NAME SIGNING_OPTION... makes NAME.key and NAME.crt, with the extensions on standard input.
certify() {
	subject=$1
	shift
	cat >extensions
	printf '[req]\nprompt = no\ndistinguished_name = subject\n[subject]\nCN = xagent-%s\n' "$subject" >request.cnf
	quietly openssl ecparam -genkey -name prime256v1 -noout -out "$subject.key"
	quietly openssl req -new -config request.cnf -key "$subject.key" -out request
	quietly openssl x509 -req -sha256 -in request -days "$days" -set_serial "0x$(random | cut -c1-32)" \
		-extfile extensions -out "$subject.crt" "$@"
}

certify authority -signkey authority.key <<END
basicConstraints = critical, CA:TRUE, pathlen:0
keyUsage = critical, keyCertSign
subjectKeyIdentifier = hash
END
for name in $services; do
	host=xagent-$name
	long=$host.$namespace
	# The name localhost is for kubectl port-forward.
	certify "$name" -CA authority.crt -CAkey authority.key <<END
basicConstraints = critical, CA:FALSE
keyUsage = critical, digitalSignature
extendedKeyUsage = serverAuth
authorityKeyIdentifier = keyid
subjectAltName = DNS:$host, DNS:$long, DNS:$long.svc, DNS:$long.svc.cluster.local, DNS:localhost
END
done

for name in $services; do
	secret "xagent-tls-$name" kubernetes.io/tls
	file_entry tls.crt "$name.crt"
	file_entry tls.key "$name.key"
	file_entry ca.crt authority.crt
done
[ "${1:-all}" = all ] || exit 0

password=$(random)
verified='sslmode=verify-full&sslrootcert=/run/xagent-ca/ca.crt'
secret xagent Opaque
entry postgres-password "$password"
entry database-url "${XAGENT_DATABASE_URL:-postgres://xagent:$password@xagent-postgres:5432/xagent?$verified}"
for name in secret-key api-key rpc-token admin-password; do entry "$name" "$(random)"; done
secret xagent-connector-keys Opaque
for name in $connectors; do entry "$name" "$(random)"; done
