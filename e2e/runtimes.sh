#!/bin/sh
# Installs what is missing of Node, the MCP conformance suite, and the agent runtimes
# that the end-to-end tests drive, each at the version that its driver was written
# against. They go under $AGENTTEAM_TOOLS, or .tools in the repository, and the last line
# printed is the directory to put on PATH.
set -eu

node=24
packages="@anthropic-ai/claude-code@2.1.358
@openai/codex@0.177.4
opencode-ai@1.19.5
@moonshot-ai/kimi-code@2.11.1
@earendil-works/pi-coding-agent@1.11.0
@modelcontextprotocol/conformance@0.1.16"

tools=${AGENTTEAM_TOOLS:-$(cd "$(dirname "$0")/.." && pwd)/.tools}
prefix=$tools/runtimes
mkdir -p "$tools"

# Several test packages may ask at once.
if command -v flock >/dev/null; then
	exec 9>"$tools/runtimes.lock"
	flock 9
fi

PATH=$prefix/bin:$PATH
if [ ! -x "$prefix/bin/node" ] || [ "$(node -p 'parseInt(process.versions.node)')" -lt $node ]; then
	rm -rf "$prefix"
	if command -v micromamba >/dev/null; then
		micromamba create -q -y -p "$prefix" -c conda-forge "nodejs=$node" >&2
	elif [ "$(hash -r && node -p 'parseInt(process.versions.node)' 2>/dev/null || echo 0)" -ge $node ]; then
		mkdir -p "$prefix/bin"
		ln -s "$(hash -r && command -v node)" "$prefix/bin/node"
	else
		echo "The runtimes need Node $node or later. Put it, or micromamba, on PATH." >&2
		exit 1
	fi
fi

# The list names what a finished install left, so one that was cut short is done again.
installed=$(cat "$prefix/packages" 2>/dev/null || true)
missing=
for package in $packages; do
	echo "$installed" | grep -qFx "$package" || missing="$missing $package"
done
if [ -n "$missing" ]; then
	# shellcheck disable=SC2086 # a list of names
	npm install --global --prefix "$prefix" --no-audit --no-fund $missing >&2
	echo "$packages" >"$prefix/packages"
fi
echo "$prefix/bin"
