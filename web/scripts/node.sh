#!/bin/sh
# Prints the directory of a Node that can build the web app, or nothing if none can be had.
# Without one on PATH, it gets one from conda-forge.
set -eu
own=$(cd "$(dirname "$0")/../.." && pwd)/.tools/node

if node -e 'const [a, b] = process.versions.node.split("."); process.exit(a > 22 || (a == 22 && b >= 12) || (a == 20 && b >= 19) ? 0 : 1)' 2>/dev/null; then
	dirname "$(command -v node)"
elif [ -x "$own/bin/node" ] || { command -v micromamba >/dev/null && micromamba create -q -y -p "$own" -c conda-forge nodejs=24 >&2; }; then
	echo "$own/bin"
fi
