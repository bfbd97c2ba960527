# OpenSSH's -R as a peer. Arguments are further options for ssh.
set -eu
cd "$BENCH_DIR"
host=${BENCH_TUNNEL%:*} port=${BENCH_TUNNEL##*:}

if [ "$BENCH_SIDE" = server ]; then
	ssh-keygen -q -t ed25519 -N '' -f host
	ssh-keygen -q -t ed25519 -N '' -f user
	echo "[$host]:$port $(cat host.pub)" >known_hosts
	# Run as root, sshd needs this empty directory, which its service would make.
	[ "$(id -u)" != 0 ] || mkdir -p /run/sshd
	exec "$(PATH=$PATH:/usr/sbin command -v sshd)" -D -e -f /dev/null -h "$PWD/host" \
		-o ListenAddress="$BENCH_TUNNEL" -o PidFile=none -o StrictModes=no \
		-o AuthorizedKeysFile="$PWD/user.pub" -o AuthenticationMethods=publickey \
		-o PermitListen="$BENCH_PUBLIC" -o ForceCommand=cat
fi

# sshd turns Nagle's algorithm off only for a connection with a session, so one
# is held open in place of -N. AES-GCM is the fastest cipher where AES is in hardware.
[ -p stdin ] || mkfifo stdin
exec ssh -F /dev/null -T -p "$port" -i user -c aes128-gcm@openssh.com "$@" \
	-o BatchMode=yes -o IdentitiesOnly=yes -o IdentityAgent=none -o UserKnownHostsFile=known_hosts \
	-o ExitOnForwardFailure=yes -R "$BENCH_PUBLIC:$BENCH_FILES" "$host" cat <>stdin
