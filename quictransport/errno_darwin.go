package quictransport

import "syscall"

// macOS has other words for a missing route and a silent router. It also fails a send
// while the interface's queue is full, where Linux waits or drops the packet.
func init() { passing = append(passing, syscall.EHOSTUNREACH, syscall.EHOSTDOWN, syscall.ENOBUFS) }
