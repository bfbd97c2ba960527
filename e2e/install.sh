#!/bin/sh
# Installs from Debian the programs that the end-to-end tests and the benchmarks
# start, if any is missing. It starts no system service and enables none.
set -eu
PATH=$PATH:/usr/sbin:/sbin

missing=
for need in ip:iproute2 ss:iproute2 nft:nftables conntrack:conntrack nginx:nginx \
	tinyproxy:tinyproxy-bin dnsmasq:dnsmasq-base \
	chromium:chromium \
	ssh:openssh-client sshd:openssh-server systemd-analyze:systemd; do
	command -v "${need%:*}" >/dev/null || missing="$missing ${need#*:}"
done
# Debian keeps this one off the PATH.
command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || missing="$missing postgresql"
[ -n "$missing" ] || exit 0

if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
	echo "These Debian packages are missing:$missing" >&2
	echo "Run $0 as root on Debian or Ubuntu, or install the same programs another way." >&2
	exit 1
fi

# Debian's packages start their services unless this file says no.
policy=/usr/sbin/policy-rc.d
[ ! -e $policy ] || mv $policy $policy.agentteam
trap 'rm -f $policy; [ ! -e $policy.agentteam ] || mv $policy.agentteam $policy' EXIT
trap 'exit 1' HUP INT TERM
printf '#!/bin/sh\nexit 101\n' >$policy
chmod +x $policy

export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
# shellcheck disable=SC2086 # a list of names
apt-get install -qq --no-install-recommends $missing

# They also enable them for the next boot. Only those installed just now are undone.
for package in $missing; do
	case $package in
	nginx) service=nginx ;;
	openssh-server) service=ssh ;;
	postgresql) service=postgresql ;;
	*) continue ;;
	esac
	update-rc.d $service disable
done
