//go:build unix

package quictransport

import "syscall"

// clampSegments announces the segment size that every IPv4 path must carry.
func clampSegments(_, _ string, socket syscall.RawConn) error {
	return socket.Control(func(fd uintptr) {
		// Where the system declines, this is merely one more ordinary attempt.
		_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_MAXSEG, 536)
	})
}
