#!/bin/sh
# Installs AgentTeam on Linux or macOS, into PREFIX/lib/agentteam with a link in PREFIX/bin.
# The braces keep a shell from running any of a copy that arrived only in part.
{
	set -eu
	umask 022

	# Publishing fills these in. The version is fixed, so a site cannot offer an older one.
	version='@VERSION@'
	key='@KEY@'
	address='@ADDRESS@'

	fail() {
		printf 'install.sh: %s\n' "$*" >&2
		exit 1
	}

	fetch() {
		curl --fail --silent --show-error --location --globoff --speed-limit 1 --speed-time 60 \
			--output "$work/$2" "$address/$1" || fail "cannot download $address/$1. Nothing is installed."
	}

	prefix=$HOME/.local
	while [ $# -gt 0 ]; do
		case $1:${2:+given} in
		--prefix:given) prefix=$2 ;;
		--from:given) address=$2 ;;
		*) fail "usage: install.sh [--prefix DIR] [--from URL]" ;;
		esac
		shift 2
	done
	case $prefix in /*) ;; *) prefix=$PWD/$prefix ;; esac
	address=${address%/}
	dir=$prefix/lib/agentteam
	link=$prefix/bin/agentteam

	case $version in @*) fail 'this is the template. Run the install.sh that "make release" writes.' ;; esac
	[ -n "$address" ] || fail "this release was built without an address: say where it is served, with --from URL."
	printf '%s\n' "$address" | grep -Eq '^(https://.|http://(127\.0\.0\.1|localhost|\[::1\])(:[0-9]+)?(/|$))' ||
		fail "the address must begin with https://; plain HTTP is for loopback only."
	for tool in curl openssl tar; do
		command -v $tool >/dev/null || fail "this needs $tool: install that first."
	done
	case $(uname -s) in
	Linux) os=linux ;;
	Darwin) os=darwin ;;
	*) fail "this is for Linux and macOS. On Windows, unpack the zip archive." ;;
	esac
	case $(uname -m) in
	x86_64 | amd64) arch=amd64 ;;
	aarch64 | arm64) arch=arm64 ;;
	*) fail "there is no build for $(uname -m): use \"make install\" in the source." ;;
	esac
	if { [ -e "$link" ] || [ -L "$link" ]; } && [ "$(readlink "$link")" != "$dir/agentteam" ]; then
		fail "$link was installed in another way: remove it, or choose another --prefix."
	fi
	mkdir -p "$prefix/bin" "$prefix/lib" || fail "cannot write to $prefix: choose another --prefix."

	# The program knows how to wait for agents, and how not to go back.
	if [ -x "$dir/agentteam" ]; then
		[ -L "$link" ] || ln -s "$dir/agentteam" "$link"
		exec "$dir/agentteam" update --from "$address"
	fi
	[ ! -e "$dir" ] || fail "$dir is in the way: remove it, or choose another --prefix."

	# It is beside the destination, so that one rename installs everything.
	work=$(mktemp -d "$prefix/lib/.agentteam-install.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	trap 'exit 1' HUP INT TERM

	fetch "$version/manifest.json" manifest
	fetch "$version/manifest.json.sig" signature
	printf '%s' "$key" | openssl base64 -d -A >"$work/key"
	openssl dgst -sha256 -keyform DER -verify "$work/key" -signature "$work/signature" "$work/manifest" >/dev/null 2>&1 ||
		fail "the manifest at $address is not signed with this installer's key. Nothing is installed."

	archive=$version/agentteam_${version}_${os}_$arch.tar.gz
	digest=$(awk -F'"' -v path="$archive" 'found && $2 == "sha256" { print $4 } { found = $2 == "path" && $4 == path }' "$work/manifest")
	[ -n "$digest" ] || fail "the manifest at $address lists no archive of version $version for $os/$arch. Nothing is installed."
	echo "Downloading AgentTeam $version for $os/$arch." >&2
	fetch "$archive" archive
	[ "$(openssl dgst -sha256 <"$work/archive" | sed 's/.* //')" = "$digest" ] ||
		fail "$address/$archive does not have the signed digest. Nothing is installed."

	tar -xzf "$work/archive" -C "$work" --no-same-owner
	"$work/agentteam/agentteam" --version >/dev/null || fail "version $version does not run on this computer. Nothing is installed."
	mv "$work/agentteam" "$prefix/lib/"
	[ -L "$link" ] || ln -s "$dir/agentteam" "$link"

	printf 'Installed AgentTeam %s as %s.\n' "$version" "$link"
	case :$PATH: in *:"$prefix/bin":*) ;; *) printf 'Add %s to your PATH.\n' "$prefix/bin" >&2 ;; esac
	command -v git >/dev/null || echo "Install git too: reviews and Memory need it." >&2
	echo 'To try it, run "agentteam up" in a project.' >&2
}
