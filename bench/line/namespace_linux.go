package line

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

const threadNamespace = "/proc/thread-self/ns/net"

func newNamespace() (namespace *os.File, err error) {
	err = away(func() error {
		return os.NewSyscallError("unshare", unix.Unshare(unix.CLONE_NEWNET))
	}, func() error {
		namespace, err = os.Open(threadNamespace)
		return err
	})
	return namespace, err
}

func inNamespace(namespace *os.File, f func() error) error {
	return away(func() error { return enter(namespace) }, f)
}

// away runs f on a thread that leave has moved to another namespace. The
// thread is brought back rather than ended, since its end would count as the
// parent's death for the programs that it started.
func away(leave, f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	home, err := os.Open(threadNamespace)
	if err != nil {
		return err
	}
	defer home.Close()
	if err := leave(); err != nil {
		return err
	}
	defer func() {
		if err := enter(home); err != nil {
			panic(fmt.Sprintf("line: a thread is stuck in another namespace: %v", err))
		}
	}()
	return f()
}

func enter(namespace *os.File) error {
	return os.NewSyscallError("setns", unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET))
}

// openTUN makes the line's device in the calling thread's namespace.
func openTUN() (int, error) {
	request, err := unix.NewIfreq(Device)
	if err != nil {
		return -1, err
	}
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, fmt.Errorf("%w: open /dev/net/tun: %w", ErrUnavailable, err)
	}
	if err := unix.IoctlIfreq(fd, unix.TUNSETIFF, request); err != nil {
		_ = unix.Close(fd)
		return -1, fmt.Errorf("make a TUN device: %w", err)
	}
	return fd, nil
}
