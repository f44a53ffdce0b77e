#!/bin/sh
# Prints the manifests' secrets, newly generated:  secrets.sh | kubectl create --namespace xagent -f -
# Use create, which never replaces the keys that data is sealed with.
# XAGENT_DATABASE_URL names a PostgreSQL of your own.
set -eu

random() { od -An -N32 -tx1 /dev/urandom | tr -d ' \n'; }

entry() { printf '  %s: %s\n' "$1" "$(printf '%s' "$2" | base64 | tr -d '\n')"; }

secret() { printf -- '---\napiVersion: v1\nkind: Secret\nmetadata: {name: %s}\ndata:\n' "$1"; }

password=$(random)
secret xagent
entry postgres-password "$password"
entry database-url "${XAGENT_DATABASE_URL:-postgres://xagent:$password@xagent-postgres:5432/xagent?sslmode=disable}"
for name in secret-key api-key rpc-token admin-password; do entry "$name" "$(random)"; done
secret xagent-connector-keys
for name in database ssh browser telegram feishu weixin; do entry "$name" "$(random)"; done
