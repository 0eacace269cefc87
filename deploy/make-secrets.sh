#!/usr/bin/env bash
# Writes what compose.yaml needs: .env, and in secrets/ a token and a self-signed certificate.
# Usage: make-secrets.sh [NAME]...   where each NAME is a further host name or IP address of the gateway.
set -euo pipefail
cd "$(dirname "$0")"

# PostgreSQL keeps its first password, so a new one would lock the gateway out.
if [[ -e .env || -e secrets ]]; then
    echo "$PWD already has .env or secrets/; nothing was changed" >&2
    exit 1
fi

names="DNS:localhost,IP:127.0.0.1"
for name in "$@"; do
    if [[ $name =~ ^[0-9.]+$ || $name == *:* ]]; then names+=",IP:$name"; else names+=",DNS:$name"; fi
done

umask 077
mkdir secrets
if ! complaint=$(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 825 -subj /CN=dmo \
    -addext "subjectAltName=$names" -keyout secrets/tls.key -out secrets/tls.crt 2>&1); then
    rm -r secrets
    echo "cannot make a certificate for $names: $complaint" >&2
    exit 1
fi
openssl rand -hex 32 >secrets/token
# The container's user must be able to read them. On the host, the folder keeps other users out.
chmod 644 secrets/*
printf 'RAY_AUTH_TOKEN=%s\nPOSTGRES_PASSWORD=%s\n' "$(openssl rand -hex 32)" "$(openssl rand -hex 32)" >.env
echo "Clients need $PWD/secrets/token and $PWD/secrets/tls.crt."
