package line

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// grain is the shortest sleep. On a fast line it lets one wake-up serve several packets.
	grain = 150 * time.Microsecond
	// idleWait bounds how long a silent relay takes to notice that it was stopped.
	idleWait = 50 * time.Millisecond
	// readBatch keeps a flood in one direction from holding up packets that are due.
	readBatch = 64
)

func (r *relay) start(desktop, server *Host) error {
	var devices []int
	closeDevices := func() {
		for _, fd := range devices {
			_ = unix.Close(fd)
		}
	}
	for _, host := range []*Host{desktop, server} {
		err := host.Do(func() error {
			fd, err := openTUN()
			if err == nil {
				devices = append(devices, fd)
			}
			return err
		})
		if err != nil {
			closeDevices()
			return err
		}
	}
	var stopped atomic.Bool
	var running sync.WaitGroup
	running.Go(func() { r.run(devices[0], devices[1], &stopped) })
	r.stop = sync.OnceFunc(func() {
		stopped.Store(true)
		running.Wait()
		closeDevices()
	})
	return nil
}

// run sleeps in ppoll on a thread of its own, because Go's timers are good to
// a millisecond only.
func (r *relay) run(desktop, server int, stopped *atomic.Bool) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	addProcs(1)
	defer addProcs(-1)
	// A real wire does not wait for a busy processor. Where real-time priority
	// is refused, the line still works and keeps time as well as the load allows.
	_ = unix.SchedSetAttr(0, &unix.SchedAttr{Policy: unix.SCHED_FIFO, Priority: 1, Flags: unix.SCHED_FLAG_RESET_ON_FORK}, 0)
	defer func() { _ = unix.SchedSetAttr(0, &unix.SchedAttr{Policy: unix.SCHED_NORMAL}, 0) }()

	up := wire{lane: r.up, from: desktop, to: server}
	down := wire{lane: r.down, from: server, to: desktop}
	readable := []unix.PollFd{{Fd: int32(desktop), Events: unix.POLLIN}, {Fd: int32(server), Events: unix.POLLIN}}
	epoch := time.Now()
	for !stopped.Load() {
		config := r.config.Load()
		up.receive(config, config.Up, time.Since(epoch))
		down.receive(config, config.Down, time.Since(epoch))
		next := min(up.deliver(time.Since(epoch)), down.deliver(time.Since(epoch)))
		timeout := unix.NsecToTimespec(int64(max(next-time.Since(epoch), grain)))
		_, _ = unix.Ppoll(readable, &timeout, nil) // EINTR only brings the next round forward
	}
}

var procs sync.Mutex

// addProcs keeps a slot of Go's scheduler for each relay, so that one that
// wakes does not queue behind this process's other goroutines.
func addProcs(n int) {
	procs.Lock()
	defer procs.Unlock()
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + n)
}

// wire holds the packets of one direction until they are due.
type wire struct {
	lane     *lane
	from, to int
	held     []*packet // oldest first
	spare    []*packet
}

type packet struct {
	due  time.Duration
	size int
	data [ethernetMTU]byte
}

func (w *wire) receive(config *Config, rate int64, now time.Duration) {
	for range readBatch {
		if len(w.spare) == 0 {
			w.spare = append(w.spare, new(packet))
		}
		p := w.spare[len(w.spare)-1]
		size, err := unix.Read(w.from, p.data[:])
		if err != nil {
			return
		}
		if due, ok := w.lane.admit(config, rate, p.data[:size], now); ok {
			p.due, p.size = due, size
			w.spare = w.spare[:len(w.spare)-1]
			w.held = append(w.held, p)
		}
	}
}

// deliver hands over what is due, and says when to come back.
func (w *wire) deliver(now time.Duration) time.Duration {
	for len(w.held) > 0 {
		p := w.held[0]
		if p.due > now {
			return min(p.due, now+idleWait)
		}
		_, _ = unix.Write(w.to, p.data[:p.size]) // a device that is down loses packets, as a real one does
		w.held = w.held[1:]
		w.spare = append(w.spare, p)
	}
	return now + idleWait
}
