#!/bin/sh
# Runs $PROGRAM with $RESOLV_CONF as /etc/resolv.conf. The mount is in a
# namespace of its own, so nothing else on the machine sees it.
exec unshare --mount sh -c 'mount --bind "$RESOLV_CONF" /etc/resolv.conf && exec "$PROGRAM" "$@"' sh "$@"
