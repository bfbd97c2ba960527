package quictransport

import (
	"errors"
	"slices"
	"syscall"
)

// Windows has numbers of its own for sockets, which syscall's names do not match.
const (
	wsaAddressNotAvailable syscall.Errno = 10049
	wsaNetworkDown         syscall.Errno = 10050
	wsaNetworkUnreachable  syscall.Errno = 10051
	wsaConnectionReset     syscall.Errno = 10054
	wsaConnectionRefused   syscall.Errno = 10061
	wsaHostUnreachable     syscall.Errno = 10065
)

var (
	refusals = []syscall.Errno{syscall.ECONNREFUSED, syscall.ECONNRESET, wsaConnectionRefused, wsaConnectionReset}
	// passing are the failures of a send that cost only that packet.
	passing = []syscall.Errno{
		syscall.ENETUNREACH, syscall.EADDRNOTAVAIL, syscall.ENETDOWN,
		wsaNetworkUnreachable, wsaHostUnreachable, wsaAddressNotAvailable, wsaNetworkDown,
	}
)

func isAny(err error, among []syscall.Errno) bool {
	errno, ok := errors.AsType[syscall.Errno](err)
	return ok && slices.Contains(among, errno)
}
