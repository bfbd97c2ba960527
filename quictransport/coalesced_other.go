//go:build !linux

package quictransport

import "net"

func coalesced(socket roamingSocket, _ int) net.PacketConn { return socket }
