package memory

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/fsnotify/fsnotify"
)

// maxKqueued bounds the notes that are watched on macOS, where each takes a descriptor.
const maxKqueued = 1000

// watcher tells when a tree may have changed, so that an idle one costs nothing.
type watcher struct {
	events  *fsnotify.Watcher
	running sync.WaitGroup
	stirred chan struct{}
	// dirty is set by each change, and blind once the system will not report them all.
	dirty, blind atomic.Bool
}

func watch() *watcher {
	w := &watcher{stirred: make(chan struct{}, 1)}
	w.dirty.Store(true)
	var err error
	if w.events, err = fsnotify.NewWatcher(); err != nil {
		w.blind.Store(true)
		return w
	}
	w.running.Go(func() {
		for open := true; open; {
			var event fsnotify.Event
			select {
			case event, open = <-w.events.Events:
			case _, open = <-w.events.Errors: // Events were lost.
			}
			// Reading a file can look like a change of its attributes.
			if event.Op != fsnotify.Chmod {
				w.stir()
			}
		}
	})
	return w
}

func (w *watcher) stir() {
	w.dirty.Store(true)
	raise(w.stirred)
}

// add watches a directory, in a tree of that many notes.
func (w *watcher) add(dir string, notes int) {
	if !w.blind.Load() && (runtime.GOOS == "darwin" && notes > maxKqueued || w.events.Add(dir) != nil) {
		w.blind.Store(true)
		w.close()
	}
}

// changed reports whether the tree may have changed since it was last asked.
func (w *watcher) changed() bool { return w.dirty.Swap(false) || w.blind.Load() }

func (w *watcher) close() {
	if w.events != nil {
		_ = w.events.Close()
		w.running.Wait()
	}
}
