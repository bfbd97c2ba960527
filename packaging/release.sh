#!/bin/sh
# Builds and signs the release site in dist/site. "make release" runs it, with the web
# app built and goreleaser on PATH. docs/releasing.md describes the variables.
set -eu
umask 022
cd "$(dirname "$0")/.."
# shellcheck source=packaging/settings.sh
. packaging/settings.sh

RELEASE_PUBLIC_KEY=$(go run ./cmd/release key "$RELEASE_KEY" "$RELEASE_URL")
RELEASE_MAINTAINER=$(git log -1 --format='%an <%ae>')
export RELEASE_PUBLIC_KEY RELEASE_MAINTAINER RELEASE_URL RELEASE_VERSION

packaging/opencode.sh linux_amd64 linux_arm64 darwin_amd64 darwin_arm64 windows_amd64 windows_arm64

rm -rf dist/manual
mkdir -p dist/manual
cp -R README.md CHANGELOG.md docs packaging/grafana.json dist/manual

# The licences of what is linked into the program or bundled into its web app.
{
	go env GOROOT
	for os in linux darwin windows; do
		GOOS=$os CGO_ENABLED=0 go list -deps -f '{{with .Module}}{{if not .Main}}{{.Dir}}{{end}}{{end}}' ./cmd/agentteam
	done
	npm --prefix web ls --omit dev --all --parseable | grep /node_modules/
} | sort -u | while read -r library; do
	find "$library/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) | sort | while read -r file; do
		printf '\n==== %s\n\n' "$(echo "$library" | sed "s|^$(go env GOMODCACHE)/||; s|.*/node_modules/||; s|^/.*|Go|")"
		cat "$file"
	done
done >dist/manual/third-party-licences.txt

# A snapshot needs no forge, and takes the version that it is given.
goreleaser release --config packaging/goreleaser.yaml --snapshot --clean --timeout 2h

rm -rf "dist/site/$RELEASE_VERSION"
mkdir -p "dist/site/$RELEASE_VERSION"
mv dist/build/*.tar.gz dist/build/*.zip dist/build/*.deb "dist/site/$RELEASE_VERSION"
sign
