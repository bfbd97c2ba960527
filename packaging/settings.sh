# shellcheck shell=sh
# What the scripts that add to the release site must agree on. They source it at the checkout's top.

RELEASE_URL=${RELEASE_URL:-}
RELEASE_URL=${RELEASE_URL%/}

# The changelog names the version, and only a clean checkout of its tag is that version.
RELEASE_VERSION=$(awk '/^## / { print $2; exit }' CHANGELOG.md)
if [ -n "$(git status --porcelain)" ] || ! git tag --points-at HEAD | grep -qFx "v$RELEASE_VERSION"; then
	RELEASE_VERSION=$RELEASE_VERSION-dev.$(git rev-list --count HEAD)
fi

if [ -z "${RELEASE_KEY:-}" ]; then
	if [ -n "$RELEASE_URL" ]; then
		echo "A release with an address needs a key that you keep: set RELEASE_KEY. See docs/releasing.md." >&2
		exit 1
	fi
	RELEASE_KEY=.tools/trial-release-key.pem
	mkdir -p .tools
	[ -s $RELEASE_KEY ] || (umask 077 && openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out $RELEASE_KEY)
fi

sign() {
	go run ./cmd/release sign "$RELEASE_KEY" "$RELEASE_URL" dist/site "$RELEASE_VERSION"
	echo "dist/site has version $RELEASE_VERSION, signed with $RELEASE_KEY."
	[ -n "$RELEASE_URL" ] || echo "It has no address, so its installer and \"agentteam update\" need --from URL."
}
