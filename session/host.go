package session

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"
)

// watchHost returns a context that ends when the host wakes or its addresses change,
// which makes earlier failures meaningless, and a dial under way too. Calling
// changed ends the watch.
func watchHost(ctx context.Context) (here context.Context, changed func() bool) {
	before, clock := hostAddresses(), newSleepWatch()
	here, cancel := context.WithCancel(ctx)
	result := make(chan bool)
	go func() {
		moved := false
		for !moved && here.Err() == nil {
			select {
			case <-here.Done():
			case <-time.After(time.Second):
			}
			moved = clock.slept() || hostAddresses() != before
		}
		cancel()
		result <- moved
	}()
	return here, func() bool {
		cancel()
		return <-result
	}
}

var lastLook struct {
	sync.Mutex
	at        time.Time
	addresses string
}

// hostAddresses asks the system at most ten times a second, however many clients the process has.
func hostAddresses() string {
	lastLook.Lock()
	defer lastLook.Unlock()
	if time.Since(lastLook.at).Abs() >= 100*time.Millisecond {
		list, _ := net.InterfaceAddrs()
		lastLook.at, lastLook.addresses = time.Now(), fmt.Sprint(list)
	}
	return lastLook.addresses
}
