#!/bin/sh
# Stages the OpenCode of the runtime "builtin" in .tools/opencode/OS_ARCH, for each
# OS_ARCH that is named. It is the version that the end-to-end tests drive, from its
# makers' npm packages, which must have the digests in opencode.sums.
set -eu
cd "$(dirname "$0")/.."

version=$(sed -n 's/^opencode-ai@//p' e2e/runtimes.sh)
stage=.tools/opencode
mkdir -p $stage

# fetch PACKAGE prints the path of its verified tarball.
fetch() {
	tarball=$stage/$1-$version.tgz
	[ -f "$tarball" ] || npm pack --loglevel error --pack-destination $stage "$1@$version" >/dev/null
	line="$1@$version sha512-$(openssl dgst -sha512 -binary "$tarball" | openssl base64 -A)"
	if ! grep -qFx "$line" packaging/opencode.sums; then
		rm -f "$tarball"
		echo "packaging/opencode.sums lacks this line. Add it only if you have just changed the version: $line" >&2
		exit 1
	fi
	echo "$tarball"
}

licence=$(fetch opencode-ai)
for target; do
	# The baseline builds also run on processors without AVX2.
	tarball=$(fetch "opencode-$(echo "$target" | sed 's/_amd64/-x64-baseline/; s/_/-/')")
	rm -rf "${stage:?}/$target"
	mkdir "$stage/$target"
	tar -xzf "$tarball" -C "$stage/$target" --no-same-owner --strip-components 2 package/bin
	tar -xzOf "$licence" package/LICENSE >"$stage/$target/LICENSE"
	chmod 755 "$stage/$target"/opencode*
	chmod 644 "$stage/$target/LICENSE"
done
