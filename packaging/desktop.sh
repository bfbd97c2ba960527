#!/bin/sh
# Adds the desktop application for "mac" or "win" to the site that "make release" has
# built from this commit. It needs that system's code-signing certificate.
set -eu
cd "$(dirname "$0")/.."
# shellcheck source=packaging/settings.sh
. packaging/settings.sh

builder=26.18.1
system=${1:-}
case $system:${RELEASE_URL:+given} in
mac:given | win:given) ;;
*)
	echo "usage: RELEASE_URL=URL RELEASE_KEY=FILE packaging/desktop.sh mac|win" >&2
	exit 1
	;;
esac

rm -rf web/build/sidecar web/build/packages
for arch in amd64:x64 arm64:arm64; do
	sidecar=web/build/sidecar/$system-${arch#*:}
	mkdir -p "$sidecar"
	archive=dist/site/$RELEASE_VERSION/agentteam_$RELEASE_VERSION
	case $system in
	mac) tar -xzf "${archive}_darwin_${arch%:*}.tar.gz" -C "$sidecar" ;;
	win) unzip -q "${archive}_windows_${arch%:*}.zip" -d "$sidecar" ;;
	esac
done

(
	cd web
	npm run build:desktop
	npm run build:electron
	RELEASE_URL=$RELEASE_URL npx --yes "electron-builder@$builder" "--$system" --publish never \
		--config ../packaging/electron-builder.yaml --config.extraMetadata.version="$RELEASE_VERSION"
)

mkdir -p dist/site/desktop
cp web/build/packages/agentteam-desktop_* web/build/packages/latest*.yml dist/site/desktop
sign
