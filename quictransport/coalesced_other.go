//go:build !linux

package quictransport

import "net"

func coalesced(socket net.PacketConn) net.PacketConn { return socket }
