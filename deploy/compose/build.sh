#!/usr/bin/env bash
# Builds the images dataprism:TAG and dataprism-reident:TAG. It pulls nothing.
set -euo pipefail
tag=${1:-local}
cd "$(dirname "$0")/../.."

context=$(mktemp -d)
trap 'rm -rf "$context"' EXIT
CGO_ENABLED=0 GOOS=linux go build -ldflags='-s -w' -o "$context/" ./cmd/...

# Sources and issuers with public certificates are trusted as this machine trusts them.
authorities=$context/ca-certificates.crt
for bundle in "${SSL_CERT_FILE:-}" /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/cert.pem; do
	if [[ -f $bundle ]]; then
		cat "$bundle" >"$authorities"
		break
	fi
done
if [[ ! -f $authorities ]]; then
	echo "No certificate authorities found: each https source and issuer will need ca_file." >&2
	: >"$authorities"
fi
chmod a+rX "$context"/*

for image in dataprism dataprism-reident; do
	docker build --quiet --file deploy/compose/Dockerfile --target "$image" --tag "$image:$tag" "$context" >/dev/null
done
