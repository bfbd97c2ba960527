package quictransport

import (
	"encoding/binary"
	"net"

	"golang.org/x/net/ipv4"
	"golang.org/x/sys/unix"
)

// coalesced asks the kernel to hand over a run of one sender's datagrams as one
// (UDP GRO), and cuts them apart again for quic-go, which does not. Passing each
// through the kernel alone is most of what a fast transfer costs. Each of the runs
// that one read can take is a buffer of 64 KiB.
func coalesced(socket roamingSocket, runs int) net.PacketConn {
	raw, err := socket.SyscallConn()
	if err != nil || raw.Control(func(fd uintptr) { err = unix.SetsockoptInt(int(fd), unix.IPPROTO_UDP, unix.UDP_GRO, 1) }) != nil || err != nil {
		return socket
	}
	s := &coalescedSocket{roamingSocket: socket, batches: ipv4.NewPacketConn(socket.UDPConn), runs: make([]ipv4.Message, runs)}
	for i := range s.runs {
		s.runs[i] = ipv4.Message{Buffers: [][]byte{make([]byte, 64<<10)}, OOB: make([]byte, 128)}
	}
	return s
}

type coalescedSocket struct {
	roamingSocket
	batches *ipv4.PacketConn
	runs    []ipv4.Message
	unread  []ipv4.Message
	offset  int // into unread[0]
}

// ReadBatch is how quic-go reads, from one goroutine.
func (s *coalescedSocket) ReadBatch(packets []ipv4.Message, flags int) (n int, err error) {
	if len(s.unread) == 0 {
		received, err := s.batches.ReadBatch(s.runs, flags)
		if err != nil {
			return 0, err
		}
		s.unread = s.runs[:received]
	}
	for ; n < len(packets) && len(s.unread) > 0; n++ {
		run, packet := &s.unread[0], &packets[n]
		end := min(run.N, s.offset+segmentSize(run))
		packet.N, packet.NN, packet.Addr = copy(packet.Buffers[0], run.Buffers[0][s.offset:end]), copy(packet.OOB, run.OOB[:run.NN]), run.Addr
		if s.offset = end; end == run.N {
			s.unread, s.offset = s.unread[1:], 0
		}
	}
	return n, nil
}

func segmentSize(run *ipv4.Message) int {
	for control := run.OOB[:run.NN]; len(control) > 0; {
		header, data, rest, err := unix.ParseOneSocketControlMessage(control)
		if err == nil && header.Level == unix.IPPROTO_UDP && header.Type == unix.UDP_GRO {
			return max(1, int(binary.NativeEndian.Uint32(data)))
		}
		control = rest
	}
	return run.N
}
